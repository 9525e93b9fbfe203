package fakehub

import (
	"fmt"
	"slices"
	"time"
)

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
	defer r.hub.change()()
	if !p.canMerge() {
		return nil, ErrBlocked
	}
	g := &MergeGroup{repo: r, base: p.base, baseSHA: r.resolve(r.refPrefix + p.base), message: p.title, by: by, created: r.hub.now()}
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
	defer r.hub.change()()
	if _, err := r.git("", "update-ref", "-d", r.refPrefix+g.branch); err != nil {
		return err
	}
	r.queue = slices.DeleteFunc(r.queue, func(other *MergeGroup) bool { return other == g })
	r.emit("merge_group", g.by, object{"action": "destroyed", "reason": "dequeued", "merge_group": g.json()})
	return nil
}

// Gate returns the check run that decides whether the group can merge.
func (g *MergeGroup) Gate() (CheckRun, bool) {
	defer g.repo.hub.read()()
	if run := g.repo.newestCheckRun(g.head, GateName); run != nil {
		return *run, true
	}
	return CheckRun{}, false
}

func (g *MergeGroup) json() object {
	r := g.repo
	tree, _ := r.gitLine("", "rev-parse", g.head+"^{tree}") // the commit is known to exist
	author := object{"name": g.by.Login, "email": g.by.email()}
	return object{
		"head_sha": g.head, "head_ref": r.refPrefix + g.branch, "base_sha": g.baseSHA, "base_ref": r.refPrefix + g.base,
		"head_commit": object{
			"id": g.head, "tree_id": tree, "message": g.message, "timestamp": timestamp(g.created), "author": author, "committer": author,
		},
	}
}
