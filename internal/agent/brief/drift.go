package brief

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/words"
)

// drift lists where the handoff, the pull request and the checkout in dir disagree.
func (s *state) drift(ctx context.Context, dir string) []string {
	local, err := s.checkoutDrift(ctx, dir)
	if err != nil {
		local = append(local, "This checkout could not be compared: "+data(err.Error()))
	}
	return append(s.handoffDrift(), local...)
}

func (s *state) handoffDrift() (lines []string) {
	h := s.said
	p := s.pull
	if h.Commit != "" && !strings.HasPrefix(p.Head, strings.ToLower(h.Commit)) {
		lines = append(lines, fmt.Sprintf("The handoff describes the commit %s, but the pull request's head is %s.",
			short(h.Commit), short(p.Head)))
	}
	if h.Branch != "" && h.Branch != p.Branch {
		lines = append(lines, fmt.Sprintf("The handoff names the branch %s, but the pull request's is %s.",
			data(h.Branch), data(p.Branch)))
	}
	if h.Repository != "" && !s.isOwn(h.Repository) {
		lines = append(lines, fmt.Sprintf("The handoff names the repository %s.", data(h.Repository)))
	}
	return append(lines,
		after("The sender had uncommitted changes, which the pull request may lack: ", list(h.Worktree.Dirty)),
		after("The sender had untracked files, which the pull request may lack: ", list(h.Worktree.Untracked)))
}

// isOwn reports whether a name or address is that of the pull request's repository or its fork.
func (s *state) isOwn(name string) bool {
	name = "/" + strings.ToLower(strings.ReplaceAll(strings.TrimSuffix(strings.TrimRight(name, "/"), ".git"), ":", "/"))
	return slices.ContainsFunc([]*github.Repo{&s.pull.Repo, s.pull.Fork}, func(repo *github.Repo) bool {
		return repo != nil && strings.HasSuffix(name, "/"+strings.ToLower(repo.String()))
	})
}

func (s *state) checkoutDrift(ctx context.Context, dir string) (lines []string, err error) {
	p := s.pull
	checkout, err := git.Open(ctx, dir)
	if errors.Is(err, git.ErrNotFound) {
		return []string{fmt.Sprintf("This folder is not a git checkout. Clone %s, then run `gh pr checkout %d` in it.",
			plain(p.CloneURL), p.Number)}, nil
	}
	if err != nil {
		return nil, err
	}
	status, err := checkout.Status(ctx)
	if err != nil {
		return nil, err
	}
	remotes := p.Remotes(ctx, checkout)
	isOwn := func(r github.Repo) bool { return s.isOwn(r.String()) }
	if len(remotes) > 0 && !slices.ContainsFunc(remotes, isOwn) {
		lines = append(lines, fmt.Sprintf("This checkout is of another repository, %s.", data(remotes[0].String())))
	} else if len(remotes) == 0 && status.Head != p.Head {
		lines = append(lines, fmt.Sprintf("This checkout may be of another repository: none of its remotes is %s.",
			plain(p.CloneURL)))
	}
	if status.Branch == "" {
		lines = append(lines, fmt.Sprintf("This checkout is on no branch; the pull request's is %s.", data(p.Branch)))
	} else if status.Branch != p.Branch {
		lines = append(lines, fmt.Sprintf("This checkout is on the branch %s, not %s.", data(status.Branch), data(p.Branch)))
	}
	position, err := s.position(ctx, checkout, status.Head)
	return append(lines, position, after("Uncommitted changes here (dirty): ", list(status.Dirty())),
		after("Untracked files here: ", list(status.Untracked))), err
}

// position places the checkout's commit against the pull request's head, without fetching.
func (s *state) position(ctx context.Context, checkout *git.Repo, here string) (string, error) {
	head := s.pull.Head
	if here == head {
		return "", nil
	}
	if here == "" {
		return "This checkout has no commit yet.", nil
	}
	if _, err := checkout.Resolve(ctx, head); errors.Is(err, git.ErrNotFound) {
		return fmt.Sprintf("This checkout is at %s and does not have the pull request's head, %s. "+
			"Fetch `refs/pull/%d/head`.", short(here), short(head), s.pull.Number), nil
	}
	ahead, err := checkout.Commits(ctx, head, here)
	if err != nil {
		return "", err
	}
	behind, err := checkout.Commits(ctx, here, head)
	if err != nil {
		return "", err
	}
	distance := fmt.Sprintf("%s ahead of and %d behind", words.Count(len(ahead), "commit"), len(behind))
	if len(behind) == 0 {
		distance = words.Count(len(ahead), "commit") + " ahead of"
	} else if len(ahead) == 0 {
		distance = words.Count(len(behind), "commit") + " behind"
	}
	return fmt.Sprintf("This checkout is at %s, %s the pull request's head, %s.", short(here), distance, short(head)), nil
}
