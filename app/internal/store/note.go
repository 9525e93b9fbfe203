package store

import (
	"encoding/json"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/github"
)

// A Note is what a webhook knew that GitHub may no longer show. An event that
// cannot change a verdict leaves none.
type Note struct {
	// Wake orders a pull request's notes.
	Wake int64 `json:"-"`
	// Revisions were in the event's text, and may have been edited or deleted since.
	Revisions []Revision `json:"revisions,omitempty"`
	// Recheck is the commit on which someone pressed Re-run.
	Recheck string `json:"recheck,omitempty"`
	// Pushed is set when the base branch or the default branch moved.
	Pushed bool `json:"pushed,omitempty"`
	// Retargeted is when the base branch was changed, in Unix seconds.
	Retargeted int64 `json:"retargeted,omitempty"`
	// Edit is set when another account changed a handoff: only the webhook says who.
	Edit *checks.Edit `json:"edit,omitempty"`
	// EditedCommand is a comment that holds a slash command and was edited.
	EditedCommand int64              `json:"edited_command,omitempty"`
	Press         *Press             `json:"press,omitempty"`
	Group         *github.MergeGroup `json:"group,omitempty"`
}

// encode gives a note as it is stored, and nothing for none.
func (n *Note) encode() string {
	if n == nil {
		return ""
	}
	text, _ := json.Marshal(n) // plain data cannot fail
	return string(text)
}
