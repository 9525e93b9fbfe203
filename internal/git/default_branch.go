package git

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Ref is a branch, such as origin/main, and its commit.
type Ref struct{ Name, Commit string }

// defaultRefs are the refs that may hold the default branch, the likeliest first.
var defaultRefs = []string{
	"refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master",
	"refs/heads/main", "refs/heads/master", "refs/heads/trunk", "refs/heads/develop",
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

// ReadFromDefaultBranch gives the first of the paths that the likeliest branch with any of them has.
// It runs git once, since a hook asks before each step. ErrNotFound means that no branch has one.
func (r *Repo) ReadFromDefaultBranch(ctx context.Context, paths []string, limit int64) (content []byte, err error) {
	var names strings.Builder
	for _, ref := range defaultRefs {
		for _, path := range paths {
			names.WriteString(ref + ":" + path + "\n")
		}
	}
	c := r.command(ctx, "cat-file", "--batch=%(objectsize)")
	c.Stdin = strings.NewReader(names.String())
	out, err := c.output(limit * int64(len(defaultRefs)))
	if err != nil {
		return nil, err
	}
	for len(out) > 0 {
		var header []byte
		header, out, _ = bytes.Cut(out, []byte("\n"))
		if size, err := strconv.Atoi(string(header)); err == nil && size <= len(out) { // or else "NAME missing"
			return out[:size], nil
		}
	}
	return nil, fmt.Errorf("%s on a default branch: %w", strings.Join(paths, " or "), ErrNotFound)
}
