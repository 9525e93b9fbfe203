package app

import (
	"errors"
	"net/http"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/github"
)

// receive answers 202 only once the event is stored, since GitHub does not send it again.
func (s *Server) receive(w http.ResponseWriter, r *http.Request) {
	event, err := github.ReadWebhook(w, r, []byte(s.settings.WebhookSecret))
	if err != nil {
		status := http.StatusBadRequest
		switch {
		case errors.Is(err, github.ErrSignature):
			status = http.StatusUnauthorized
		case errors.Is(err, github.ErrTooLarge):
			status = http.StatusRequestEntityTooLarge
		}
		s.log.Warn("webhook refused", "status", status, "error", err)
		http.Error(w, err.Error(), status)
		return
	}
	if s.matters(event) {
		if err := s.store.Receive(r.Context(), event, noteOf(event)); err != nil {
			s.log.Error("webhook not stored", "delivery", event.Delivery, "error", err)
			http.Error(w, "the event could not be stored", http.StatusServiceUnavailable)
			return
		}
	}
	w.WriteHeader(http.StatusAccepted)
}

// matters leaves out events that concern no pull request, and the echoes of our own writes.
func (s *Server) matters(event github.Event) bool {
	switch {
	case event.Installation == 0 || event.Repo.ID == 0:
		return false
	case event.Commit != "":
		return event.AppID == s.github.ID && event.Action == "rerequested"
	case event.Number != 0:
		return event.Sender.Login != s.github.KnownLogin() || event.Sender.Login == ""
	}
	return event.Branch != ""
}

// noteOf keeps what the event knows, if it may change a verdict.
func noteOf(event github.Event) *store.Note {
	note := &store.Note{Recheck: event.Commit, Pushed: event.Branch != ""}
	if comment := event.Comment; comment != nil {
		before := *comment
		before.Body = event.Before
		note.Revisions = revisionsIn([]github.Comment{before, *comment})
	}
	moved := event.Name == "pull_request" && slices.Contains([]string{"opened", "reopened", "synchronize", "edited"}, event.Action)
	if moved || note.Recheck != "" || note.Pushed || len(note.Revisions) > 0 {
		return note
	}
	return nil
}
