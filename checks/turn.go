package checks

import (
	"cmp"
	"slices"
	"strings"
)

// A turn is a run of consecutive handoffs from one sender, with all their revisions.
type turn struct {
	revisions []*Revision
	// last is the first revision of the turn's last handoff: a later edit does not move the turn's end.
	last *Revision
}

// turns includes withdrawn revisions, so that deleting a handoff moves no boundary.
func (j *judge) turns() []turn {
	var turns []turn
	for i := range j.facts.Thread {
		revision := &j.facts.Thread[i]
		if revision.Handoff == nil {
			continue
		}
		if len(turns) == 0 || !turns[len(turns)-1].continuesWith(revision) {
			turns = append(turns, turn{last: revision})
		}
		t := &turns[len(turns)-1]
		if t.revisions = append(t.revisions, revision); t.last.Place != revision.Place {
			t.last = revision
		}
	}
	return turns
}

func (t turn) continuesWith(r *Revision) bool {
	return t.last.Place == r.Place || t.last.Sender.ID == r.Sender.ID && strings.EqualFold(t.last.Handoff.From, r.Handoff.From)
}

func (t turn) isBy(writer string) bool {
	return strings.EqualFold(writer, t.last.Handoff.From) || strings.EqualFold(strings.TrimPrefix(writer, "@"), t.last.Sender.Login)
}

// point is the state of the pull request that a revision was written at, as far as git knows it.
func (j *judge) point(revision *Revision) Snapshot {
	if named, known := j.facts.Earlier[revision.Handoff.Commit]; known && (named.Ours || len(named.Patch) == 0) {
		return named
	}
	if seen, known := j.facts.Earlier[revision.Head]; known {
		return seen
	}
	return j.now()
}

// end is where a handoff ends its turn. Naming an old commit does not shed changes that we saw come before it.
func (j *judge) end(revision *Revision) Snapshot {
	point := j.point(revision)
	if seen, known := j.facts.Earlier[revision.Follows]; known && j.precedes(point.Commit, seen.Commit) {
		return seen
	}
	return point
}

// precedes orders two commits as heads or, if one never was the head, by the present history.
func (j *judge) precedes(a, b string) bool {
	if i, k := j.position(a), j.position(b); i >= 0 && k >= 0 {
		return i < k
	}
	index := func(sha string) int {
		return slices.IndexFunc(j.facts.Commits, func(c Commit) bool { return c.SHA == sha })
	}
	return index(a) < index(b)
}

func (j *judge) now() Snapshot {
	return Snapshot{Commit: j.facts.Pull.Head, Ours: true, Patch: j.facts.Patch}
}

// position orders a commit among the heads seen; -1 is one that was never seen as the head.
func (j *judge) position(commit string) int { return slices.Index(j.facts.Heads, commit) }

// changedBetween returns what changed from one point to another, and has not been put back since.
func (j *judge) changedBetween(from, to Snapshot) []Change {
	if end := j.position(to.Commit); end >= 0 && end < j.position(from.Commit) && to.Commit != j.facts.Pull.Head {
		return nil
	}
	standing := map[string]bool{}
	for _, change := range difference(from.Patch, j.facts.Patch) {
		standing[change.Path] = true
	}
	return filter(difference(from.Patch, to.Patch), func(c Change) bool { return standing[c.Path] })
}

// difference returns what turns one own patch into another. A change that was taken back is a change too.
func difference(then, now []Change) []Change {
	changes := changedSince(then, now)
	kept := make(map[string]bool, len(now))
	for _, c := range now {
		kept[c.Path] = true
	}
	for _, c := range then {
		if !kept[c.Path] {
			changes = append(changes, Change{Path: c.Path, Deleted: c.Added, Permissions: c.Permissions, Digest: "undone " + c.Digest})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	return changes
}

// changedSince returns the changes that an earlier patch does not have in the same form.
func changedSince(then, now []Change) []Change {
	old := make(map[string]bool, len(then))
	for _, c := range then {
		old[c.Digest] = true
	}
	return filter(now, func(c Change) bool { return !old[c.Digest] })
}
