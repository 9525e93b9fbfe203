package fakehub

import (
	"errors"
	"fmt"
	"time"
)

// GateName is the check that every repository requires, pinned to the App.
const GateName = "handoff"

// ErrBlocked is the answer to a merge that the required check does not allow.
var ErrBlocked = errors.New("the required check has not passed")

// Gate returns the check run that decides whether the pull request can merge.
func (p *Pull) Gate() (CheckRun, bool) { return p.CheckRun(GateName) }

// CanMerge reports whether the pull request is open and its required check is satisfied.
func (p *Pull) CanMerge() bool {
	defer p.repo.hub.read()()
	return p.canMerge()
}

func (p *Pull) canMerge() bool {
	gate := p.repo.newestCheckRun(p.head, GateName)
	return p.closed.IsZero() && gate != nil && gate.Passes()
}

// Merge makes a merge commit on the base branch, or returns ErrBlocked.
// A file that both sides changed counts as a conflict.
func (p *Pull) Merge(by *User) error {
	r := p.repo
	defer r.hub.change()()
	if !p.canMerge() {
		return ErrBlocked
	}
	ref := r.refPrefix + p.base
	before := r.resolve(ref)
	tree, err := r.mergeTrees(before, p.head)
	if err != nil {
		return err
	}
	after, err := r.gitLine(fmt.Sprintf("Merge pull request #%d", p.Number),
		"-c", "user.name="+by.Login, "-c", "user.email="+by.email(), "commit-tree", "-p", before, "-p", p.head, tree)
	if err != nil {
		return err
	}
	if _, err := r.git("", "update-ref", ref, after); err != nil {
		return err
	}
	p.mergedBy, p.mergeSHA, p.closed, p.updated = by, after, time.Now(), time.Now()
	p.emit("closed", by, nil)
	return r.branchMoved(p.base, before, after, by, false)
}

func (r *Repo) mergeTrees(ours, theirs string) (string, error) {
	base, err := r.gitLine("", "merge-base", ours, theirs)
	if err != nil {
		return "", err
	}
	if _, err := r.git("", "read-tree", "--empty"); err != nil {
		return "", err
	}
	if _, err := r.git("", "read-tree", "-m", "-i", "--aggressive", base, ours, theirs); err != nil {
		return "", err
	}
	return r.gitLine("", "write-tree")
}
