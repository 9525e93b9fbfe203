package store

import (
	"context"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/command"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
)

// A Note says that an event may have changed the verdict, and keeps what GitHub may no longer show.
type Note struct {
	// Sequence is the number of the request for a reconcile that brought it.
	Sequence int64 `json:"-"`
	// Revisions were in the event's text, and may have been edited or deleted since.
	Revisions []gather.Revision `json:"revisions,omitempty"`
	// Recheck is the commit on which someone pressed Re-run.
	Recheck string `json:"recheck,omitempty"`
	// Pushed is set when the base branch or the default branch moved.
	Pushed bool `json:"pushed,omitempty"`
	// Push is set when the pull request's own branch moved.
	Push *gather.Push `json:"push,omitempty"`
	// Retargeted is when the base branch was changed, in Unix seconds.
	Retargeted int64 `json:"retargeted,omitempty"`
	// Edit is set when another account changed a handoff. Only the webhook says who.
	Edit *checks.Edit `json:"edit,omitempty"`
	// EditedCommand is a comment that holds a slash command and was edited.
	EditedCommand int64              `json:"edited_command,omitempty"`
	Press         *command.Press     `json:"press,omitempty"`
	Group         *github.MergeGroup `json:"group,omitempty"`
	// OpenedOrClosed tells a merge that is news from an old one, on which someone has only commented.
	OpenedOrClosed bool `json:"opened_or_closed,omitempty"`
	// Rule is set when the sweep has found that the rules of the base branch have changed.
	Rule *BranchRule `json:"rule,omitempty"`
	// ThreadRewritten is set when a comment that matters was edited or deleted, or the sweep has found a difference.
	ThreadRewritten bool `json:"thread_rewritten,omitempty"`
	// Old is set when a repository's first sweep has found the pull request.
	Old bool `json:"old,omitempty"`
	// Unread is set if it stands for comments that the intake has not read. They are in Texts, which List leaves out.
	Unread bool   `json:"unread,omitempty"`
	Texts  []byte `json:"-"`
}

// ChangesPull reports whether someone has acted on the pull request itself.
func (n Note) ChangesPull() bool {
	hasText := len(n.Revisions) > 0 || n.Unread || n.ThreadRewritten
	return hasText || n.OpenedOrClosed || n.Push != nil || n.Press != nil || n.Recheck != ""
}

// A BranchRule says whether a branch requires the gate from this App.
type BranchRule struct {
	Branch       string `json:"branch"`
	RequiresGate bool   `json:"requires_gate"`
}

// Notes holds each note until a reconcile has used it.
type Notes struct{ conn }

// Add stores notes, oldest first, numbered up to lastSequence. Of notes that say the same, only the newest is kept.
func (t Notes) Add(ctx context.Context, key Key, notes []Note, lastSequence int64) error {
	stored := map[string]bool{}
	for i, note := range slices.Backward(notes) {
		hash := digest.Of(note, note.Texts)
		if stored[hash] {
			continue
		}
		stored[hash] = true
		sequence := lastSequence - int64(len(notes)-1-i)
		err := t.exec(ctx, "store a note",
			`INSERT INTO notes (`+keyColumns+`, digest, wake, note, texts) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (`+keyColumns+`, digest) DO UPDATE SET wake = $5`,
			key.args(hash, sequence, asJSON{note}, string(note.Texts))...)
		if err != nil {
			return err
		}
	}
	return nil
}

// List returns a pull request's notes, oldest first.
func (t Notes) List(ctx context.Context, key Key) ([]Note, error) { return t.After(ctx, key, 0) }

// After returns those with a higher sequence number.
func (t Notes) After(ctx context.Context, key Key, sequence int64) ([]Note, error) {
	fields := func(n *Note) []any { return []any{&n.Sequence, asJSON{n}} }
	return list(ctx, t.conn, "read the notes", fields,
		`SELECT wake, note FROM notes WHERE `+thisPull+` AND wake > $4 ORDER BY wake`, key.args(sequence)...)
}

// Texts returns the Texts of one note.
func (t Notes) Texts(ctx context.Context, key Key, sequence int64) ([]byte, error) {
	return get(ctx, t.conn, "read a note's comments", column[[]byte],
		`SELECT texts FROM notes WHERE `+thisPull+` AND wake = $4`, key.args(sequence)...)
}

// DeleteThrough deletes the notes up to and including a sequence number.
func (t Notes) DeleteThrough(ctx context.Context, key Key, sequence int64) error {
	return t.exec(ctx, "delete used notes", `DELETE FROM notes WHERE `+thisPull+` AND wake <= $4`, key.args(sequence)...)
}
