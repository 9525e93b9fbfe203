package wait

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/words"
)

const (
	// pushGrace is how long a commit is waited for if git has no record of its push, as after a push to a URL.
	pushGrace = 5 * time.Second
	// pushLag is how long one with such a record is waited for. Someone may since have pushed over it.
	pushLag = time.Minute
)

// A localCommit is one on the checkout's branch that is newer than the pull request's head. It is zero if none is.
type localCommit struct {
	sha string
	// replaces is the head that GitHub still shows.
	replaces string
	pushed   bool
}

func findLocalCommit(ctx context.Context, dir string, pull github.Pull) localCommit {
	checkout, err := git.Open(ctx, dir)
	if err != nil || checkout.Branch(ctx) != pull.Branch {
		return localCommit{}
	}
	// The branch's reflog also orders the commits that an amend or a rebase has replaced.
	reflog := checkout.EarlierHeads(ctx, "refs/heads/"+pull.Branch)
	isNewer := func(commit string) bool {
		if commit == "" || commit == pull.Head {
			return false
		}
		descends, _ := checkout.IsAncestor(ctx, pull.Head, commit) // a head that the checkout lacks is the newer one
		position := slices.Index(reflog, commit)
		return descends || (position >= 0 && position < slices.Index(reflog, pull.Head))
	}
	repo := cmp.Or(pull.Fork, &pull.Repo)
	remote := cmp.Or(checkout.RemoteFor(ctx, repo.String()), "origin")
	pushed, _ := checkout.Resolve(ctx, "refs/remotes/"+remote+"/"+pull.Branch) // empty if it was never pushed
	if isNewer(pushed) {
		return localCommit{sha: pushed, replaces: pull.Head, pushed: true}
	}
	if head, err := checkout.Resolve(ctx, "HEAD"); err == nil && isNewer(head) {
		return localCommit{sha: head, replaces: pull.Head}
	}
	return localCommit{}
}

// awaitPush reports whether GitHub has yet to show the checkout's push. It can take some seconds to.
func (w *waiter) awaitPush() (reading, bool) {
	mayCome := (w.local.pushed && time.Since(w.started) < pushLag) || w.isWithin(pushGrace)
	isBehind := w.pull.Open && w.local.replaces == w.pull.Head && mayCome
	return awaiting("your commit %s to become the head of %s, which is still at %s",
		words.Short(w.local.sha), w.pull.Name(), words.Short(w.pull.Head)), isBehind
}

// isWithin reports whether a short grace still lasts. Someone who reads the gate only once gets none.
func (w *waiter) isWithin(grace time.Duration) bool {
	return w.Timeout > 0 && time.Since(w.started) < grace
}

func (c localCommit) notes(head string) []string {
	if c.replaces != head {
		return nil
	}
	return []string{fmt.Sprintf("Your commit %s is not in the pull request. The verdict is for its head, %s.",
		words.Short(c.sha), words.Short(head))}
}
