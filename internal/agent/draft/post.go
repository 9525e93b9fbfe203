package draft

import (
	"context"
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/agent/remote"
	"github.com/handoff-gate/handoff/internal/github"
)

// Post comments a handoff as the user. The pull request is a number, a URL, or empty for that of the branch in dir.
func Post(ctx context.Context, dir, pull string, h *comments.Handoff) (url string, err error) {
	target, err := remote.Open(ctx, dir, pull)
	if err != nil {
		return "", err
	}
	if target.Head != h.Commit {
		commits, err := target.Client.Commits(ctx, target.Number)
		if err != nil {
			return "", err
		}
		if !slices.ContainsFunc(commits, func(c github.Commit) bool { return c.SHA == h.Commit }) {
			return "", fmt.Errorf("%s#%d does not have commit %.7s yet: push it to %s, then post again", target.Repo, target.Number, h.Commit, target.Branch)
		}
	}
	// The commit shows that this is the right pull request. A checkout may know its repository and branch by other names.
	posted := *h
	posted.Repository, posted.Branch = target.Repo.String(), target.Branch
	return target.Comment(ctx, posted.Block())
}
