package git

import "context"

// RemoteDefault is origin's default branch as the clone recorded it, such as origin/main, or "".
func (r *Repo) RemoteDefault(ctx context.Context) string {
	name, err := r.run(ctx, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
	if err != nil {
		return ""
	}
	return name
}
