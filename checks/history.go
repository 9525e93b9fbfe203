package checks

import (
	"cmp"
	"slices"
	"strings"
)

// history answers questions about the order of handoffs and commits, and what changed between them.
type history struct{ Facts }

// A turn is a series of consecutive handoffs from one sender, with all their revisions.
type turn struct {
	revisions []*Revision
	// last is the first revision of the turn's last handoff: a later edit does not move the turn's end.
	last *Revision
}

// turns includes withdrawn revisions, so that deleting a handoff moves no boundary.
func (h history) turns() []turn {
	var turns []turn
	for _, revision := range h.validRevisions() {
		if len(turns) == 0 || !turns[len(turns)-1].continuesWith(revision) {
			turns = append(turns, turn{last: revision})
		}
		t := &turns[len(turns)-1]
		t.revisions = append(t.revisions, revision)
		if t.last.Place != revision.Place {
			t.last = revision
		}
	}
	return turns
}

// validRevisions lists the revisions that hold a handoff, withdrawn or not.
func (h history) validRevisions() []*Revision {
	var valid []*Revision
	for i := range h.Thread {
		if h.Thread[i].Handoff != nil {
			valid = append(valid, &h.Thread[i])
		}
	}
	return valid
}

func (t turn) continuesWith(r *Revision) bool {
	sameSender := t.last.Sender.ID == r.Sender.ID && strings.EqualFold(t.last.Handoff.From, r.Handoff.From)
	return sameSender || t.last.Place == r.Place
}

func (t turn) isBy(writer string) bool {
	login := strings.TrimPrefix(writer, "@")
	return strings.EqualFold(writer, t.last.Handoff.From) || strings.EqualFold(login, t.last.Sender.Login)
}

// writtenAt is the state of the pull request when a revision was written, as far as git knows it.
func (h history) writtenAt(revision *Revision) Snapshot {
	if named, known := h.Earlier[revision.Handoff.Commit]; known && (named.Ours || len(named.Patch) == 0) {
		return named
	}
	if seen, known := h.Earlier[revision.Head]; known {
		return seen
	}
	return h.head()
}

// turnEnd is where a handoff ends its turn. Naming an old commit does not disown changes that came before the handoff.
func (h history) turnEnd(revision *Revision) Snapshot {
	written := h.writtenAt(revision)
	if seen, known := h.Earlier[revision.Follows]; known && h.precedes(written.Commit, seen.Commit) {
		return seen
	}
	return written
}

// describesHead reports whether the revision was written about the content that is now at the head.
func (h history) describesHead(revision *Revision) bool {
	name := cmp.Or(revision.Handoff.Commit, revision.Head)
	if name == "" {
		return true
	}
	then, known := h.Earlier[name]
	return known && patchDigest(then.Patch) == patchDigest(h.Patch)
}

// precedes orders two commits as heads or, if one never was the head, by the present history.
func (h history) precedes(a, b string) bool {
	if h.position(a) >= 0 && h.position(b) >= 0 {
		return h.position(a) < h.position(b)
	}
	index := func(sha string) int {
		return slices.IndexFunc(h.Commits, func(c Commit) bool { return c.SHA == sha })
	}
	return index(a) < index(b)
}

func (h history) head() Snapshot { return Snapshot{Commit: h.Pull.Head, Ours: true, Patch: h.Patch} }

// position orders a commit among the heads seen; -1 is one that was never seen as the head.
func (h history) position(commit string) int { return slices.Index(h.Heads, commit) }

// changedBetween returns what changed from one snapshot to another, and has not been reverted since.
func (h history) changedBetween(from, to Snapshot) []Change {
	end := h.position(to.Commit)
	backwards := end >= 0 && end < h.position(from.Commit)
	if backwards && to.Commit != h.Pull.Head {
		return nil
	}
	stillChanged := map[string]bool{}
	for _, change := range difference(from.Patch, h.Patch) {
		stillChanged[change.Path] = true
	}
	return filter(difference(from.Patch, to.Patch), func(c Change) bool { return stillChanged[c.Path] })
}

// difference returns what turns one patch into another. Reverting a change is a change too.
func difference(then, now []Change) []Change {
	changes := changedSince(then, now)
	kept := make(map[string]bool, len(now))
	for _, c := range now {
		kept[c.Path] = true
	}
	for _, c := range then {
		if !kept[c.Path] {
			revert := Change{Path: c.Path, Deleted: c.Added, Permissions: c.Permissions, Digest: "undone " + c.Digest}
			changes = append(changes, revert)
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
