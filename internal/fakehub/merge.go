package fakehub

import (
	"errors"
	"fmt"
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
	before := r.resolve(r.refPrefix + p.base)
	after, err := p.mergeOnto(before, by, false)
	if err != nil {
		return err
	}
	p.mergedBy, p.mergeSHA, p.closed, p.updated = by, after, p.repo.hub.now(), p.repo.hub.now()
	p.record("merged", by, after)
	p.emit("closed", by, nil)
	return r.moveBranch(p.base, before, after, by, false)
}

// EnableAutoMerge turns auto-merge on. The stand-in still merges only through Merge.
func (p *Pull) EnableAutoMerge(by *User) {
	defer p.repo.hub.change()()
	p.autoMergeBy, p.updated = by, p.repo.hub.now()
	p.record("auto_merge_enabled", by, "")
	p.emit("auto_merge_enabled", by, nil)
}

// mergeOnto returns a new commit that adds the pull request to another. It moves no branch.
func (p *Pull) mergeOnto(onto string, by *User, squash bool) (string, error) {
	r := p.repo
	base, err := r.gitLine("", "merge-base", onto, p.head)
	if err != nil {
		return "", err
	}
	tree, err := r.mergeTrees(base, onto, p.head)
	if err != nil {
		return "", err
	}
	if squash {
		return r.commitTree(by, fmt.Sprintf("%s (#%d)", p.title, p.Number), tree, onto)
	}
	return r.commitTree(by, fmt.Sprintf("Merge pull request #%d", p.Number), tree, onto, p.head)
}

func (r *Repo) mergeTrees(base, ours, theirs string) (string, error) {
	if _, err := r.git("", "read-tree", "--empty"); err != nil {
		return "", err
	}
	if _, err := r.git("", "read-tree", "-m", "-i", "--aggressive", base, ours, theirs); err != nil {
		return "", err
	}
	return r.gitLine("", "write-tree")
}
