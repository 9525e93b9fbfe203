package draft

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/agent/brief"
	"github.com/handoff-gate/handoff/internal/agent/remote"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
)

// A Destination is the pull request that a draft is for. With neither Pull nor Post, there is none.
type Destination struct {
	// Pull is a number or a URL. Empty means the pull request of the branch.
	Pull string
	Post bool
	// App is the id of the App whose receipt to trust. Empty means to find it out.
	App string
}

// Run drafts a handoff and prints its block. It first reads the destination's thread, and posts there if asked.
func Run(ctx context.Context, out io.Writer, options Options, to Destination) (*comments.Handoff, error) {
	if err := options.validateWords(); err != nil {
		return nil, err
	}
	var pull *remote.Pull
	var unreachable error
	if to.Pull != "" || to.Post {
		pull, unreachable = remote.Open(ctx, options.Dir, to.Pull)
	}
	// An agent that cannot post can still put the printed block in its description.
	if unreachable != nil && (!to.Post || options.Base == "") {
		return nil, unreachable
	}
	if pull != nil {
		if err := options.readThread(ctx, pull, to); err != nil {
			return nil, err
		}
	}
	h, err := Make(ctx, options)
	if err != nil {
		return nil, err
	}
	if _, err := io.WriteString(out, h.Block()); err != nil || !to.Post {
		return h, err
	}
	if unreachable != nil {
		return nil, fmt.Errorf("the handoff was not posted: %w", unreachable)
	}
	url, err := post(ctx, pull, h)
	if err != nil {
		return nil, fmt.Errorf("the handoff was not posted: %w", err)
	}
	options.printf("posted %s", url)
	return h, nil
}

// readThread sets Thread, and Base if that is empty.
func (o *Options) readThread(ctx context.Context, pull *remote.Pull, to Destination) (err error) {
	if o.Base == "" {
		if o.Base, err = baseOf(ctx, o.Dir, pull); err != nil {
			return err
		}
	}
	standing, err := brief.ReadStanding(ctx, pull, to.App)
	switch {
	case err == nil:
		o.Thread = &Thread{pull, *standing}
	case to.Post: // a token may be able to comment, and not to read the checks
		o.printf("warning: the open blockers and the gates are not known: %v", err)
	default:
		return err
	}
	return nil
}

// baseOf finds the pull request's base in the checkout, without fetching.
func baseOf(ctx context.Context, dir string, pull *remote.Pull) (string, error) {
	repo, err := git.Open(ctx, dir)
	if errors.Is(err, git.ErrNotFound) {
		return "", errors.New("this folder is not in a git repository")
	} else if err != nil {
		return "", err
	}
	has := func(rev string) bool {
		_, err := repo.Resolve(ctx, rev)
		return err == nil
	}
	fetched := repo.RemoteFor(ctx, pull.Repo.String()) + "/" + pull.BaseBranch
	// GitHub's commit is older than the fetched branch if the base has moved since the last push.
	if isNewer, _ := repo.IsAncestor(ctx, pull.Base, fetched); isNewer {
		return fetched, nil
	}
	candidates := []string{pull.Base, fetched, "origin/" + pull.BaseBranch, pull.BaseBranch}
	if i := slices.IndexFunc(candidates, has); i >= 0 {
		return candidates[i], nil
	}
	return "", fmt.Errorf("this checkout does not have the base of %s, %s: fetch it, or pass --base",
		pull.Name(), brief.Data(pull.BaseBranch))
}

// post posts a handoff as a comment by the user.
func post(ctx context.Context, target *remote.Pull, h *comments.Handoff) (url string, err error) {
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
