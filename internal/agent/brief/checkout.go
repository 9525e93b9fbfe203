package brief

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/words"
)

// A target is where the work is, which a checkout is compared with.
type target struct {
	// owner is "the pull request's" or "the handoff's", and tip is what its commit is called.
	owner, tip string
	// Either of branch and commit may be empty.
	branch, commit string
	// notCloned and notFetched say what to do without a checkout, or without the commit.
	notCloned, notFetched string
	// otherRepository says so if the checkout is of another repository.
	otherRepository func(*git.Repo, git.Status) string
}

// compare lists how the checkout in dir differs from the target.
func (t target) compare(ctx context.Context, dir string) []string {
	lines, err := t.differences(ctx, dir)
	if err != nil {
		return append(lines, "This checkout could not be compared: "+data(err.Error()))
	}
	return lines
}

func (t target) differences(ctx context.Context, dir string) ([]string, error) {
	checkout, err := git.Open(ctx, dir)
	if errors.Is(err, git.ErrNotFound) {
		return []string{"This folder is not a git checkout. " + t.notCloned}, nil
	}
	if err != nil {
		return nil, err
	}
	status, err := checkout.Status(ctx)
	if err != nil {
		return nil, err
	}
	position, err := t.position(ctx, checkout, status.Head)
	return []string{
		t.otherRepository(checkout, status),
		t.otherBranch(status.Branch),
		position,
		after("Uncommitted changes here (dirty): ", list(status.Dirty())),
		after("Untracked files here: ", list(status.Untracked)),
	}, err
}

func (t target) otherBranch(here string) string {
	switch {
	case t.branch == "" || t.branch == here:
		return ""
	case here == "":
		return fmt.Sprintf("This checkout is on no branch; %s is %s.", t.owner, data(t.branch))
	}
	return fmt.Sprintf("This checkout is on the branch %s, not %s.", data(here), data(t.branch))
}

// position places the checkout's commit against the target's, without fetching.
func (t target) position(ctx context.Context, checkout *git.Repo, here string) (string, error) {
	if strings.HasPrefix(here, strings.ToLower(t.commit)) {
		return "", nil
	}
	if here == "" {
		return "This checkout has no commit yet.", nil
	}
	name := fmt.Sprintf("%s %s, %s", t.owner, t.tip, short(t.commit))
	head, err := checkout.Resolve(ctx, t.commit)
	if errors.Is(err, git.ErrNotFound) {
		return fmt.Sprintf("This checkout is at %s and does not have %s. %s", short(here), name, t.notFetched), nil
	}
	if err != nil {
		return "", err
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
	return fmt.Sprintf("This checkout is at %s, %s %s.", short(here), distance, name), nil
}
