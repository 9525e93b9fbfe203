package draft

import (
	"context"
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/agent/remote"
	"github.com/handoff-gate/handoff/internal/github"
)

// Post posts a handoff as a comment by the user.
// pull is a number, a URL, or empty for the pull request of the branch in dir.
func Post(ctx context.Context, dir, pull string, h *comments.Handoff) (url string, err error) {
	target, err := remote.Open(ctx, dir, pull)
	if err != nil {
		return "", err
	}
	if target.Head != h.Commit {
		commits, err := target.Client.Commits(ctx, target.Number)
		if err != nil {
			return "", fmt.Errorf("list the commits of %s: %w", target.Name(), err)
		}
		if !slices.ContainsFunc(commits, func(c github.Commit) bool { return c.SHA == h.Commit }) {
			return "", fmt.Errorf("%s does not have commit %.7s yet: push it to %s, then post again",
				target.Name(), h.Commit, target.Branch)
		}
	}
	// The commit shows that this is the right pull request, even if the checkout uses other names.
	posted := *h
	posted.Repository = target.Repo.String()
	posted.Branch = target.Branch
	return target.Comment(ctx, posted.Block())
}
