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

// A Link is one handoff in the chain, as it last stood.
type Link struct {
	Sender   string
	From, To string
	// Commit is the one that it names or was first seen at.
	Commit string
	URL    string
	// Status is empty for an invalid handoff.
	Status          comments.Status
	Edited, Deleted bool
	// At is when it was written, in Unix seconds. Said is nil for an invalid handoff.
	At   int64
	Said *comments.Handoff
	// Changed lists the paths that changed since the handoff before it, or since the base.
	Changed []string
}

func (j *judge) showChain() {
	for i, revision := range j.facts.Thread {
		link := Link{Sender: revision.Sender.Login, Commit: revision.Head, URL: revision.URL, Deleted: revision.Withdrawn, At: revision.At, Said: revision.Handoff}
		if h := revision.Handoff; h != nil {
			link.From, link.To, link.Commit, link.Status = h.From, h.To, cmp.Or(h.Commit, revision.Head), h.Status
		}
		if i == 0 || j.facts.Thread[i-1].Place != revision.Place {
			j.verdict.Chain = append(j.verdict.Chain, link)
			continue
		}
		last := &j.verdict.Chain[len(j.verdict.Chain)-1]
		if last.Deleted {
			*last = link
		}
		last.Edited = true
	}
	var before Snapshot
	for i := range j.verdict.Chain {
		link := &j.verdict.Chain[i]
		if then, known := j.facts.Earlier[link.Commit]; known && then.Commit != before.Commit {
			link.Changed, before = paths(difference(before.Patch, then.Patch)), then
		}
	}
}

// judgeState checks that the latest handoff is finished, and about what is at the head.
func (j *judge) judgeState(current *Revision) {
	h := current.Handoff
	if then := j.facts.Earlier[h.Commit]; h.Commit != "" && then.Ours && !j.describesHead(current) {
		since := paths(difference(then.Patch, j.facts.Patch))
		j.find(finding{
			code: staleHandoff, subject: patchDigest(then.Patch),
			title:   fmt.Sprintf("The handoff is stale: %s changed since", firstOf(since)),
			message: fmt.Sprintf("The handoff describes %s. Since then the pull request has changed %s.", code(words.Short(then.Commit)), listed(since)),
			fix:     "Run the checks at the head, and post a new handoff that names it.",
		})
	}
	if h.Status != comments.StatusDone {
		status := strings.ReplaceAll(string(h.Status), "_", " ")
		j.find(finding{
			code: unfinished, subject: status,
			title:   "The handoff says that the work is " + status,
			message: "The latest handoff's status is " + code(string(h.Status)) + ".",
			fix:     "Finish the work, and post a handoff with `status: done`.",
		})
	}
}

// judgeBlockers keeps a blocker open whatever becomes of the handoff that raised it.
func (j *judge) judgeBlockers() {
	var open []comments.Blocker
	for _, revision := range j.facts.Thread {
		if revision.Handoff == nil {
			continue
		}
		open = filter(open, func(b comments.Blocker) bool {
			return b.NeedsHuman || revision.Withdrawn || !containsFold(revision.Handoff.Resolved, b.ID) && !containsFold(revision.Handoff.Resolved, b.Blocker)
		})
		for _, raised := range revision.Handoff.Blockers {
			if containsFold([]string{"none", "n/a", "nothing", "no"}, strings.TrimSuffix(raised.Blocker, ".")) {
				continue
			}
			raised.ID = cmp.Or(raised.ID, "b-"+digest.Of(raised.Blocker)[:6])
			if i := slices.IndexFunc(open, func(b comments.Blocker) bool { return strings.EqualFold(b.ID, raised.ID) }); i < 0 {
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
			fix:     "Deal with it, then post a handoff that lists " + code(b.ID) + " under `resolved`.",
		}
		if b.NeedsHuman {
			f.title, f.fix = "A person must decide: "+brief(b.Blocker), "It needs a person, so only a maintainer's approval closes it."
		}
		j.find(f)
	}
}

// judgeEdits reports words put in a sender's mouth, until that sender has handed off anew.
func (j *judge) judgeEdits() {
	for _, edit := range j.facts.Edits {
		i := slices.IndexFunc(j.facts.Thread, func(r Revision) bool { return r.Place == edit.Place })
		if i < 0 {
			continue
		}
		edited := j.facts.Thread[i]
		if slices.ContainsFunc(j.facts.Thread, func(r Revision) bool {
			return r.Place > edit.Place && r.At > edit.At && r.Sender == edited.Sender && !r.Withdrawn
		}) {
			continue
		}
		j.find(finding{
			code: handoffEdited, subject: digest.Of(edit),
			title:   fmt.Sprintf("%s changed a handoff by %s", brief(edit.Editor), brief(edited.Sender.Login)),
			message: fmt.Sprintf("%s edited or deleted the handoff in %s, so it is no longer its sender's word.", code(edit.Editor), edited.Source),
			fix:     "Have the sender post a new handoff, or ask a maintainer to approve the change.",
		})
	}
}

// gates returns the commands that earlier handoffs demand of their receivers, once those have handed off.
func (j *judge) gates() (s suite) {
	turns := j.turns()
	for i := 0; i+1 < len(turns); i++ {
		for _, revision := range turns[i].revisions {
			for _, command := range revision.Handoff.Next.Gates {
				if !slices.ContainsFunc(s, func(t *trial) bool { return t.Run == command }) {
					t := newTrial(comments.Check{Run: command}, "the handoff in "+revision.Source)
					t.skipped = j.barred(t, turns[i+1].last)
					s = append(s, t)
				}
			}
		}
	}
	return s
}
