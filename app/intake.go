package app

import (
	"errors"
	"net/http"
	"reflect"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/github"
)

// receive answers 202 only once the event is stored, since GitHub does not send it again.
func (s *Server) receive(w http.ResponseWriter, r *http.Request) {
	event, err := s.inlet.Read(w, r)
	if err != nil {
		status := http.StatusBadRequest
		switch {
		case errors.Is(err, github.ErrSignature):
			status = http.StatusUnauthorized
		case errors.Is(err, github.ErrTooLarge):
			status = http.StatusRequestEntityTooLarge
		}
		s.metrics.webhooks[status].Inc()
		s.log.Warn("webhook refused", "status", status, "error", err)
		http.Error(w, err.Error(), status)
		return
	}
	switch {
	case event.Name == "installation" || event.Name == "installation_repositories":
		err = s.followInstallation(r.Context(), event)
	case s.matters(event):
		// Some bots edit their comment all day. An edit that touches no handoff or command is not worth a look.
		if note := s.noteOf(event); note != nil || !event.Edited {
			err = s.store.Receive(r.Context(), event, note)
		}
	}
	if err != nil {
		s.metrics.webhooks[http.StatusServiceUnavailable].Inc()
		s.log.Error("webhook not stored", "repository", event.Repo.String(), "pull", event.Number, "delivery", event.Delivery, "error", err)
		http.Error(w, "the event could not be stored", http.StatusServiceUnavailable)
		return
	}
	s.metrics.webhooks[http.StatusAccepted].Inc()
	w.WriteHeader(http.StatusAccepted)
}

// matters leaves out events that concern no pull request, and the echoes of our own writes.
func (s *Server) matters(event github.Event) bool {
	switch {
	case event.Installation == 0 || event.Repo.ID == 0 || !s.settings.Serves(event.Repo.Owner):
		return false
	case event.Commit != "" && event.AppID != s.github.ID:
		return event.Name == "check_run" && (event.Action == "created" || event.Action == "completed")
	case event.Commit != "":
		return event.Action == "rerequested" || event.Action == "requested_action" && event.Button != ""
	case event.Number != 0:
		return event.Sender.Login != s.github.KnownLogin() || event.Sender.Login == ""
	}
	return event.Branch != "" || event.Shipped || event.Group != nil
}

// noteOf keeps what the event knows, if it may change a verdict.
func (s *Server) noteOf(event github.Event) *store.Note {
	note := store.Note{Pushed: event.Branch != "", Group: event.Group}
	if event.Action == "rerequested" {
		note.Recheck = event.Commit
	}
	if event.Button != "" {
		note = store.Note{Press: &store.Press{Button: event.Button, By: event.Sender}}
	}
	if event.Comment != nil {
		s.noteText(&note, event)
	}
	moved := event.Name == "pull_request" && slices.Contains([]string{"opened", "reopened", "synchronize", "edited", "auto_merge_enabled"}, event.Action)
	if moved || event.Shipped || !reflect.ValueOf(note).IsZero() {
		return &note
	}
	return nil
}

// noteText keeps both sides of an edit, since neither may be there when we look.
func (s *Server) noteText(note *store.Note, event github.Event) {
	after, before := *event.Comment, *event.Comment
	before.Body, before.UpdatedAt = event.Before, after.CreatedAt
	if event.Action == "deleted" {
		before, after.Body = after, ""
	}
	was, is := s.revisionsIn(before), s.revisionsIn(after)
	note.Revisions = slices.Concat(was, is)
	if event.Retargeted {
		note.Retargeted = after.UpdatedAt.Unix()
	}
	if event.Action != "deleted" && !event.Edited {
		return
	}
	if len(comments.Commands(before.Body))+len(comments.Commands(after.Body)) > 0 {
		note.EditedCommand = after.ID
	}
	if event.Sender.ID != after.Author.ID && substance(was) != substance(is) {
		note.Edit = &checks.Edit{Place: after.ID, Editor: event.Sender.Login, At: after.UpdatedAt.Unix()}
	}
}

// substance is what a handoff says. In a report, mending a typo in the summary changes nothing.
func substance(revisions []store.Revision) string {
	if len(revisions) == 0 {
		return ""
	}
	if h := revisions[0].Handoff; h != nil && revisions[0].Form == comments.FormReport {
		return digest.Of(h.Verification, h.Claims, h.Authority, h.Blockers)
	}
	// Text added above an invalid block moves its line, and nothing else.
	if problem := revisions[0].Problem; problem != nil {
		return problem.Cause
	}
	return digest.Of(revisions[0].Handoff)
}
