package git

import "context"

// RemoteURLOf gives one remote's URL without credentials, or "" if there is no such remote.
func (r *Repo) RemoteURLOf(ctx context.Context, name string) string {
	url, err := r.run(ctx, "config", "--get", "remote."+name+".url")
	if err != nil {
		return ""
	}
	return urlSecrets.ReplaceAllString(url, "$1")
}
