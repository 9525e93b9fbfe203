package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/words"
)

// chain lists the handoffs in order, with one link for all revisions of a comment.
func (h history) chain() []Link {
	var chain []Link
	for i, revision := range h.Thread {
		link := Link{
			Sender: revision.Sender.Login, Commit: revision.Head, URL: revision.URL,
			Deleted: revision.Withdrawn, At: revision.At, Said: revision.Handoff,
		}
		if handoff := revision.Handoff; handoff != nil {
			link.From = handoff.From
			link.To = handoff.To
			link.Commit = cmp.Or(handoff.Commit, revision.Head)
			link.Status = handoff.Status
		}
		if i == 0 || h.Thread[i-1].Place != revision.Place {
			chain = append(chain, link)
			continue
		}
		last := &chain[len(chain)-1]
		if last.Deleted {
			*last = link
		}
		last.Edited = true
	}
	var before Snapshot
	for i, link := range chain {
		if then, known := h.Earlier[link.Commit]; known && then.Commit != before.Commit {
			chain[i].Changed = paths(difference(before.Patch, then.Patch))
			before = then
		}
	}
	return chain
}

// judgeState checks that the latest handoff is finished, and about what is at the head.
func judgeState(d *decision, current *Revision) {
	h := current.Handoff
	if then := d.facts.Earlier[h.Commit]; h.Commit != "" && then.Ours && !d.history.onlyAmendedSince(then) {
		since := paths(difference(then.Patch, d.facts.Patch))
		d.add(finding{
			code: staleHandoff, subject: patchDigest(then.Patch),
			title: fmt.Sprintf("The handoff is stale: %s changed since", firstOf(since)),
			message: fmt.Sprintf("The handoff describes %s. Since then the pull request has changed %s.",
				code(words.Short(then.Commit)), listed(since)),
			fix: "Run the checks at the head, and write a new handoff that names it, or has no `commit`.",
		})
	}
	if h.Status != comments.StatusDone {
		status := strings.ReplaceAll(string(h.Status), "_", " ")
		d.add(finding{
			code: unfinished, subject: status,
			title:   "The handoff says that the work is " + status,
			message: "The latest handoff's status is " + code(string(h.Status)) + ".",
			fix:     "Finish the work, and write a handoff with `status: done`.",
		})
	}
}

// judgeBlockers keeps a blocker open whatever becomes of the handoff that raised it.
func judgeBlockers(d *decision) {
	var open []comments.Blocker
	for _, revision := range d.history.validRevisions() {
		open = filter(open, func(b comments.Blocker) bool { return !revision.resolves(b) })
		for _, raised := range revision.Handoff.Blockers {
			if containsFold([]string{"none", "n/a", "nothing", "no"}, strings.TrimSuffix(raised.Blocker, ".")) {
				continue
			}
			raised.ID = cmp.Or(raised.ID, "b-"+digest.Of(raised.Blocker)[:6])
			if revision.Place != 0 && d.history.descriptionResolves(raised, revision) {
				continue
			}
			i := slices.IndexFunc(open, func(b comments.Blocker) bool { return strings.EqualFold(b.ID, raised.ID) })
			if i < 0 {
				open = append(open, raised)
			} else if !open[i].NeedsHuman {
				open[i] = raised
			}
		}
	}
	for _, b := range open {
		f := finding{
			code: openBlocker, subject: digest.Of(b),
			title:   "A blocker is open: " + brief(b.Blocker),
			message: fmt.Sprintf("The blocker %s is open: %s.", code(b.ID), code(b.Blocker)),
			fix:     "Deal with it, then write a handoff that lists " + code(b.ID) + " under `resolved`.",
		}
		if b.NeedsHuman {
			f.title = "A person must decide: " + brief(b.Blocker)
			f.fix = "It needs a person, so only a maintainer's approval closes it."
			f.needsPerson = true
		}
		d.add(f)
	}
}

func (r *Revision) resolves(b comments.Blocker) bool {
	if r.Handoff == nil || r.Withdrawn || b.NeedsHuman {
		return false
	}
	return containsFold(r.Handoff.Resolved, b.ID) || containsFold(r.Handoff.Resolved, b.Blocker)
}

// descriptionResolves reports whether the description, although it comes first, was rewritten to resolve a blocker.
func (h history) descriptionResolves(b comments.Blocker, raisedIn *Revision) bool {
	for i := range h.Thread {
		if rewrittenAfter(h.Thread, i, raisedIn) && h.Thread[i].resolves(b) {
			return true
		}
	}
	return false
}

// judgeEdits reports a handoff that another account changed, until its sender posts a new one or rewrites it.
func judgeEdits(d *decision) {
	for _, edit := range d.facts.Edits {
		i := slices.IndexFunc(d.facts.Thread, func(r Revision) bool { return r.Place == edit.Place })
		if i < 0 {
			continue
		}
		edited := d.facts.Thread[i]
		isBySender := func(e Edit) bool { return e.Editor == edited.Sender.Login }
		rewrites := func(e Edit) bool { return e.Place == edit.Place && e.At > edit.At && isBySender(e) }
		replaces := func(r Revision) bool {
			return r.Place > edit.Place && r.At > edit.At && r.Sender == edited.Sender && !r.Withdrawn
		}
		isReplaced := slices.ContainsFunc(d.facts.Thread, replaces) || slices.ContainsFunc(d.facts.Edits, rewrites)
		if isBySender(edit) || isReplaced {
			continue
		}
		d.add(finding{
			code: handoffEdited, subject: digest.Of(edit), needsPerson: d.onlyEditsDescription() && edit.Place != 0,
			title: fmt.Sprintf("%s changed a handoff by %s", brief(edit.Editor), brief(edited.Sender.Login)),
			message: fmt.Sprintf("%s edited or deleted the handoff in %s, so it is no longer its sender's word.",
				code(edit.Editor), edited.Source),
			fix: "Its sender must write a new handoff, or a maintainer must approve the change.",
		})
	}
}
