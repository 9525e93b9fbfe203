package fakehub

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// GateName is the check that a new repository requires on its default branch, pinned to the App.
const GateName = "handoff"

// ErrBlocked is the answer to a merge that the required check does not allow.
var ErrBlocked = errors.New("the required check has not passed")

// Gate returns the check run that decides whether the pull request can merge.
func (p *Pull) Gate() (CheckRun, bool) { return p.CheckRun(GateName) }

// CanMerge reports whether the pull request is open, and its base's rules let it merge without a bypass.
func (p *Pull) CanMerge() bool {
	defer p.repo.hub.lockToRead()()
	return p.canMerge(nil)
}

func (p *Pull) canMerge(by *User) bool { return p.closed.IsZero() && p.repo.allows(p.base, p.head, by) }

func (p *Pull) mergeableState(viewer *User) string {
	if !p.repo.quirks.ShowsBypass {
		viewer = nil
	}
	hasNotPassed := func(run *CheckRun) bool {
		return run.HeadSHA == p.head && !p.repo.satisfies(p.head, requirement{name: run.Name, app: run.AppID})
	}
	switch {
	case p.draft:
		return "draft"
	case !p.canMerge(viewer):
		return "blocked"
	case slices.ContainsFunc(p.repo.checkRuns, hasNotPassed):
		return "unstable"
	}
	return "clean"
}

// Merge makes a merge commit on the base branch, or returns ErrBlocked.
// A file that both sides changed counts as a conflict.
func (p *Pull) Merge(by *User) error {
	defer p.repo.hub.lockToWrite()()
	if !p.canMerge(by) {
		return ErrBlocked
	}
	return p.merge(by)
}

// MergeAnyway is Merge for someone whom the gate does not stop.
func (p *Pull) MergeAnyway(by *User) error {
	defer p.repo.hub.lockToWrite()()
	return p.merge(by)
}

func (p *Pull) merge(by *User) error {
	r := p.repo
	before := r.resolve(r.refPrefix + p.base)
	after, err := p.mergeOnto(before, by, false)
	if err != nil {
		return err
	}
	p.mergedBy = by
	p.mergeSHA = after
	p.closed = r.hub.now()
	p.record("merged", by, after)
	p.emitUpdate("closed", by, nil)
	return r.moveBranch(p.base, before, after, by, false)
}

// EnableAutoMerge turns auto-merge on. The stand-in still merges only through Merge.
func (p *Pull) EnableAutoMerge(by *User) {
	defer p.repo.hub.lockToWrite()()
	p.autoMergeBy = by
	p.record("auto_merge_enabled", by, "")
	p.emitUpdate("auto_merge_enabled", by, nil)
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

// MergeGroup is a pull request in the merge queue, merged onto those ahead of it.
type MergeGroup struct {
	repo          *Repo
	branch, head  string
	base, baseSHA string
	message       string
	by            *User
	created       time.Time
}

// Enqueue adds the pull request to the end of its base's merge queue, or returns ErrBlocked.
func (p *Pull) Enqueue(by *User, squash bool) (*MergeGroup, error) {
	r := p.repo
	defer r.hub.lockToWrite()()
	if !p.canMerge(nil) {
		return nil, ErrBlocked
	}
	g := &MergeGroup{repo: r, base: p.base, message: p.title, by: by, created: r.hub.now()}
	g.baseSHA = r.resolve(r.refPrefix + p.base)
	for _, ahead := range r.queue {
		if ahead.base == g.base {
			g.baseSHA = ahead.head
		}
	}
	g.branch = fmt.Sprintf("gh-readonly-queue/%s/pr-%d-%s", g.base, p.Number, g.baseSHA)
	var err error
	if g.head, err = p.mergeOnto(g.baseSHA, by, squash); err != nil {
		return nil, err
	}
	if err := r.moveBranch(g.branch, "", g.head, r.hub.user("github-merge-queue[bot]"), false); err != nil {
		return nil, err
	}
	r.queue = append(r.queue, g)
	p.record("added_to_merge_queue", by, "")
	p.emit("enqueued", by, nil)
	r.emit("merge_group", by, object{"action": "checks_requested", "merge_group": g.json()})
	return g, nil
}

// Dequeue destroys the group and its branch. The groups behind it stay as they are.
func (g *MergeGroup) Dequeue() error {
	r := g.repo
	defer r.hub.lockToWrite()()
	if _, err := r.git("", "update-ref", "-d", r.refPrefix+g.branch); err != nil {
		return err
	}
	r.queue = slices.DeleteFunc(r.queue, func(other *MergeGroup) bool { return other == g })
	r.emit("merge_group", g.by, object{"action": "destroyed", "reason": "dequeued", "merge_group": g.json()})
	return nil
}

// Gate returns the check run that decides whether the group can merge.
func (g *MergeGroup) Gate() (CheckRun, bool) {
	defer g.repo.hub.lockToRead()()
	return g.repo.newestCheckRun(g.head, GateName)
}

func (g *MergeGroup) json() object {
	r := g.repo
	tree, _ := r.gitLine("", "rev-parse", g.head+"^{tree}") // the commit is known to exist
	author := object{"name": g.by.Login, "email": g.by.email()}
	return object{
		"head_sha": g.head, "head_ref": r.refPrefix + g.branch, "base_sha": g.baseSHA, "base_ref": r.refPrefix + g.base,
		"head_commit": object{
			"id": g.head, "tree_id": tree, "message": g.message, "timestamp": timestamp(g.created),
			"author": author, "committer": author,
		},
	}
}
