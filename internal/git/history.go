package git

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Resolve gives the full SHA of the commit that rev names.
func (r *Repo) Resolve(ctx context.Context, rev string) (string, error) {
	if err := checkRevs(rev); err != nil {
		return "", err
	}
	sha, err := r.runCached(ctx, []string{rev}, "rev-parse", "--verify", "--quiet", rev+"^{commit}")
	if exitedWith1(err) || (err == nil && !isSHA(sha)) {
		return "", fmt.Errorf("revision %q: %w", rev, ErrNotFound)
	}
	return sha, err
}

// MergeBase gives the best common ancestor, or ErrNotFound if there is none.
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	if err := checkRevs(a, b); err != nil {
		return "", err
	}
	sha, err := r.runCached(ctx, []string{a, b}, "merge-base", a, b)
	if exitedWith1(err) {
		return "", fmt.Errorf("common ancestor of %s and %s: %w", a, b, ErrNotFound)
	}
	return sha, err
}

// IsAncestor reports whether a is b or one of its ancestors.
func (r *Repo) IsAncestor(ctx context.Context, a, b string) (bool, error) {
	if err := checkRevs(a, b); err != nil {
		return false, err
	}
	return cached(r, "is ancestor", []string{a, b}, small, func() (bool, error) {
		_, err := r.run(ctx, "merge-base", "--is-ancestor", a, b)
		if exitedWith1(err) {
			return false, nil
		}
		return err == nil, err
	})
}

// Commit is one commit. Its message has no final newline.
type Commit struct {
	SHA, AuthorName, AuthorEmail, Message string
	Parents                               []string
	// The times are in Unix seconds, and are whatever the commit's maker wrote.
	AuthoredAt, CommittedAt int64
}

// Commits lists base..head, oldest first.
func (r *Repo) Commits(ctx context.Context, base, head string) ([]Commit, error) {
	if err := checkRevs(base, head); err != nil {
		return nil, err
	}
	return r.log(ctx, []string{base, head}, "--reverse", "--topo-order", head, "^"+base)
}

// FirstParents lists head and its first parents, newest first, up to a limit.
func (r *Repo) FirstParents(ctx context.Context, head string, limit int) ([]Commit, error) {
	if err := checkRevs(head); err != nil {
		return nil, err
	}
	return r.log(ctx, []string{head}, "--first-parent", fmt.Sprint("--max-count=", limit), head)
}

// FirstParentsAmong keeps head and its first parents. Both lists come oldest first.
func FirstParentsAmong(commits []Commit, head string) (line []Commit) {
	for _, commit := range slices.Backward(commits) {
		if commit.SHA == head && len(commit.Parents) > 0 {
			line = append(line, commit)
			head = commit.Parents[0]
		}
	}
	slices.Reverse(line)
	return line
}

func (r *Repo) log(ctx context.Context, revs []string, selection ...string) ([]Commit, error) {
	args := []string{"rev-list", "--encoding=UTF-8", "--format=%x00%H%x00%P%x00%an%x00%ae%x00%B%x00%at%x00%ct%x00"}
	out, err := r.runCached(ctx, revs, slices.Concat(args, selection, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	var commits []Commit
	// The first of each eight fields is rev-list's own heading.
	for f := strings.Split(out, "\x00"); len(f) >= 8; f = f[8:] {
		c := Commit{
			SHA: f[1], Parents: strings.Fields(f[2]),
			AuthorName: f[3], AuthorEmail: f[4], Message: strings.TrimRight(f[5], "\n"),
		}
		// A date that git cannot read is empty, and gives 0.
		c.AuthoredAt, _ = strconv.ParseInt(f[6], 10, 64)
		c.CommittedAt, _ = strconv.ParseInt(f[7], 10, 64)
		commits = append(commits, c)
	}
	return commits, nil
}
