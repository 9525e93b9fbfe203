package intake

import (
	"reflect"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/command"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
)

var actionsThatChangeAPull = []string{
	"reopened", "synchronize", "edited", "auto_merge_enabled", "ready_for_review", "converted_to_draft",
}

// noteOf keeps what an event knows. It returns nil if the event cannot change a verdict.
func noteOf(reader gather.Reader, event *github.Event) *store.Note {
	if event.Button != "" {
		return &store.Note{Press: &command.Press{Button: event.Button, By: event.Sender}}
	}
	note := store.Note{Pushed: event.Branch != "", Group: event.Group}
	note.OpenedOrClosed = event.Name == "pull_request" && (event.Action == "opened" || event.Action == "closed")
	if event.Action == "rerequested" {
		note.Recheck = event.Commit
	}
	if event.NewHead != "" {
		note.Push = &gather.Push{Head: event.NewHead, By: event.Sender.ID}
	}
	if event.Text != nil {
		addText(&note, reader, event)
	}
	changesPull := event.Name == "pull_request" && slices.Contains(actionsThatChangeAPull, event.Action)
	if changesPull || event.Name == "pull_request_review" || event.Ships() || !reflect.ValueOf(note).IsZero() {
		return &note
	}
	return nil
}

// addText keeps both sides of an edit, because both may be gone when the pull request is read.
func addText(note *store.Note, reader gather.Reader, event *github.Event) {
	after := event.Text.Comment
	before := after
	switch {
	case event.Action == "deleted":
		after.Body = ""
	case event.Text.Before != nil:
		before.Body = *event.Text.Before
		before.UpdatedAt = before.CreatedAt
	default:
		before.Body = ""
	}
	var meanings [2]string
	for i, text := range []github.Comment{before, after} {
		if revision, found := reader.Read(text); found {
			isAfterEdit := i == 1 && event.Text.Before != nil
			revision.AddedLater = isAfterEdit && text.IsDescription()
			note.Revisions = append(note.Revisions, revision)
			meanings[i] = meaning(revision)
		}
	}
	if event.Retargeted {
		note.Retargeted = after.UpdatedAt.Unix()
	}
	if event.Action != "deleted" && event.Text.Before == nil {
		return
	}
	if len(comments.Commands(before.Body))+len(comments.Commands(after.Body)) > 0 {
		note.EditedCommand = after.ID
	}
	note.ThreadRewritten = !after.IsDescription() && (len(note.Revisions) > 0 || note.EditedCommand != 0)
	switch {
	case meanings[0] == meanings[1]:
	case event.Sender.ID != after.Author.ID:
		note.Edit = &checks.Edit{Place: after.ID, Editor: event.Sender.Login, At: after.UpdatedAt.Unix()}
	case after.IsDescription() && meanings[1] != "":
		note.Edit = &checks.Edit{Place: after.ID, Editor: after.Author.Login, At: after.UpdatedAt.Unix()}
	}
}

// meaning stands for what a handoff says. It ignores a report's summary, and the line that an invalid block is on.
func meaning(revision gather.Revision) string {
	h := revision.Handoff
	switch {
	case revision.Problem != nil:
		return revision.Problem.Cause
	case revision.Form == comments.FormReport:
		return digest.Of(h.Verification, h.Claims, h.Statements, h.Authority, h.Blockers)
	}
	return digest.Of(h)
}
