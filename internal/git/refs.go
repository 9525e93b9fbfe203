package git

import (
	"context"
	"slices"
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

// A Ref is a branch, such as origin/main, and its commit.
type Ref struct{ Name, Commit string }

// defaultRefs are the refs that may hold the default branch, the likeliest first.
var defaultRefs = []string{
	"refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master",
	"refs/heads/main", "refs/heads/master", "refs/heads/trunk",
}

// DefaultBranches lists the branches that may be the default one, the likeliest first. It asks no remote.
func (r *Repo) DefaultBranches(ctx context.Context) (refs []Ref, err error) {
	const format = "--format=%(refname) %(objectname) %(if)%(symref)%(then)%(symref:short)%(else)%(refname:short)%(end)"
	out, err := r.run(ctx, append([]string{"for-each-ref", format}, defaultRefs...)...)
	for _, name := range defaultRefs {
		for line := range strings.Lines(out) {
			if fields := strings.Fields(line); len(fields) == 3 && fields[0] == name {
				refs = append(refs, Ref{Name: fields[2], Commit: fields[1]})
			}
		}
	}
	return slices.Compact(refs), err
}
