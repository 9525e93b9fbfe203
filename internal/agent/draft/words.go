package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/shell"
)

// validateWords refuses what the sender cannot have meant, and gives Status its usual spelling.
func (o *Options) validateWords() error {
	lists := []struct {
		flag  string
		texts []string
	}{{"decision", o.Decisions}, {"blocker", o.Blockers}, {"resolved", o.Resolved}}
	for _, list := range lists {
		if slices.ContainsFunc(list.texts, func(text string) bool { return strings.TrimSpace(text) == "" }) {
			return fmt.Errorf("--%s: the text is empty", list.flag)
		}
	}
	for _, rule := range o.Forbidden {
		if err := action.ValidateStrict(rule); err != nil {
			return fmt.Errorf("--forbid: %w", err)
		}
	}
	if o.Status == "" {
		return nil
	}
	// The flag takes every spelling that a block does.
	read, err := comments.Read(comments.Handoff{Brief: "Status", Status: o.Status}.Block())
	if err != nil {
		return fmt.Errorf("--status must be %s, %s or %s",
			comments.StatusDone, comments.StatusInProgress, comments.StatusBlocked)
	}
	o.Status = read.Status
	return nil
}

// addWords adds what only the sender knows. The checks must be listed already.
func (d *drafter) addWords(h *comments.Handoff) {
	h.From = d.From
	h.To = d.To
	// Secrets go now: the block's quoting would hide one of several lines from a later scan.
	h.Brief = secret.Conceal(d.Brief)
	h.Objective = secret.Conceal(d.Objective)
	h.Next.Action = secret.Conceal(d.Next)
	if len(h.Verification) == 0 {
		h.Brief = cmp.Or(h.Brief, "No check was run.")
	}
	for _, text := range d.Decisions {
		h.Decisions = append(h.Decisions, comments.Decision{Decision: secret.Conceal(text)})
	}
	for _, text := range d.Blockers {
		h.Blockers = append(h.Blockers, comments.Blocker{Blocker: secret.Conceal(text)})
	}
	for _, id := range d.Resolved {
		h.Resolved = append(h.Resolved, secret.Conceal(id))
	}
	for _, rule := range d.Forbidden {
		d.forbid(h, secret.Conceal(rule))
	}
	h.Status = d.chooseStatus()
}

func (d *drafter) chooseStatus() comments.Status {
	switch {
	case d.Status == comments.StatusDone && d.cutShort:
		d.note("warning: the transcript's session did not finish, but the status is done because --status says so.")
		return d.Status
	case d.Status != "":
		return d.Status
	case len(d.Blockers) > 0:
		return comments.StatusBlocked
	case d.cutShort:
		d.note("warning: the transcript's session did not finish, so the status is in_progress. " +
			"If the work is complete, pass --status done.")
		return comments.StatusInProgress
	}
	return comments.StatusDone
}

// forbid puts a rule under `authority`, where it lasts. That also judges the past, so a rule
// that the work so far may break goes under `next`: it is meant for the receiver, not against the sender.
func (d *drafter) forbid(h *comments.Handoff, rule string) {
	actions := action.Parse(rule)
	if slices.ContainsFunc(actions, func(a action.Action) bool { return d.mayHaveDone(h, a) }) {
		h.Next.Forbidden = append(h.Next.Forbidden, rule)
		d.note("`%s` is forbidden only for the receiver's turn, because the work so far may have done it.", rule)
		return
	}
	h.Authority.Forbidden = append(h.Authority.Forbidden, rule)
	if !slices.ContainsFunc(actions, action.Action.Observable) {
		d.note("warning: Handoff shows the rule `%s` to the receiver, but cannot check it. "+
			"It checks actions such as edit:PATH, run:COMMAND and merge.", rule)
	}
}

func (d *drafter) mayHaveDone(h *comments.Handoff, a action.Action) bool {
	switch a.Kind {
	case action.Commit, action.Push, action.ForcePush, action.Retarget: // a checkout does not show them all
		return true
	case action.Run:
		recorded := slices.Clone(h.Verification)
		if d.Thread != nil {
			for _, earlier := range d.Thread.Handoffs {
				recorded = append(recorded, earlier.Verification...)
			}
		}
		return slices.ContainsFunc(recorded, func(c comments.Check) bool { return shell.Runs(c.Run, a.Arg) })
	}
	changes := slices.Clone(d.changes)
	for _, name := range d.status.Uncommitted() {
		changes = append(changes, git.Change{Path: name})
	}
	return slices.ContainsFunc(changes, func(c git.Change) bool {
		isWorkflow := strings.HasPrefix(c.Path, ".github/workflows/")
		return a.Restricts(action.Change{Path: c.Path, Deleted: c.Deleted, Permissions: isWorkflow})
	})
}
