package git

import (
	"context"
	"strings"
)

// IsBranchName follows the rules of git-check-ref-format(1).
func IsBranchName(name string) bool {
	reserved := name == "HEAD" || name == "@" || strings.HasPrefix(name, "-") || strings.HasSuffix(name, ".")
	if reserved || !fullRef.MatchString("refs/"+name) || strings.Contains(name, "..") || strings.Contains(name, "@{") {
		return false
	}
	const maxPartBytes = 255
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || len(part) > maxPartBytes || strings.HasPrefix(part, ".") || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return true
}

// BaseBranch is the name, without any remote's, of the branch that a base stands for.
// A base that names no branch, such as a commit or a tag, stands for the default branch. It is "" if there is none.
func (r *Repo) BaseBranch(ctx context.Context, base string) string {
	for _, rev := range []string{base, "refs/remotes/origin/HEAD", "main", "master", "origin/main", "origin/master"} {
		if checkRevs(rev) != nil {
			continue
		}
		ref, _ := r.run(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", rev)
		if name, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
			return name
		}
		if remoteAndName, ok := strings.CutPrefix(ref, "refs/remotes/"); ok {
			_, name, _ := strings.Cut(remoteAndName, "/")
			return name
		}
	}
	return ""
}
