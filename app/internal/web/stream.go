package web

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/page"
)

const (
	// The store is polled, since the run may be on another machine: often while output comes, else seldom.
	busyPoll = 250 * time.Millisecond
	// quietPoll is for a step that runs and prints nothing.
	quietPoll = 500 * time.Millisecond
	idlePoll  = 2 * time.Second
	// accessPoll is how often GitHub is asked whether the visitor can still read the repository.
	accessPoll = 30 * time.Second
	// streamLife makes the browser come back now and then, and show its session again.
	streamLife   = 15 * time.Minute
	writeTimeout = 30 * time.Second
)

// serveEvents sends the live logs from their start as "log" events, and "changed" once the page is out of date.
func (s *site) serveEvents(w http.ResponseWriter, r *http.Request, v visit) error {
	key, ok := v.key(r)
	if !ok {
		page.NotFound(w)
		return nil
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the events back
	ctx, cancel := context.WithTimeout(r.Context(), streamLife)
	defer cancel()
	if err := s.sendEvents(ctx, stream{w}, v, key, r.URL.Query().Get("version")); err != nil && ctx.Err() == nil {
		s.Log.Warn("live log interrupted", "repository", v.Repo.String(), "pull", key.Subject.Number(), "error", err)
	}
	return nil
}

func (s *site) sendEvents(ctx context.Context, out stream, v visit, key store.Key, shown string) error {
	access := time.NewTicker(accessPoll)
	defer access.Stop()
	seen := map[int64]int64{}
	painter := terminals{}
	pause := busyPoll
	for open := out.send("alive", nil); open; pause = min(pause+pause/8, idlePoll) {
		version, err := s.reportVersion(ctx, key)
		if err != nil {
			return err
		}
		if version != shown && shown != pastVersion {
			out.send("changed", nil)
			return nil
		}
		pieces, err := s.DB.LiveLogs.After(ctx, key, seen)
		if err != nil {
			return err
		}
		for _, piece := range pieces {
			seen[piece.Job] = piece.Position
			pause = busyPoll
			open = open && out.send("log", painter.paint(piece))
		}
		if painter.anyRunning() {
			pause = min(pause, quietPoll)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-s.Stopping:
			return nil
		case <-time.After(pause):
		case <-access.C:
			repo, readable, err := v.Repository(ctx, v.Repo.Owner, v.Repo.Name)
			if err != nil {
				return err
			}
			// The first pull request of a repository gives it its record only after the stream began.
			stored, err := s.DB.Pulls.RepositoryByID(ctx, repo.ID)
			if store.IgnoreNotFound(err) != nil {
				return err
			}
			if !readable || stored != v.stored {
				out.send("changed", nil)
				return nil
			}
			open = open && out.send("alive", nil)
		}
	}
	return nil
}

type stream struct{ http.ResponseWriter }

// send reports whether the browser is still there.
func (s stream) send(event string, data any) bool {
	line, _ := json.Marshal(data) // plain data cannot fail
	control := http.NewResponseController(s.ResponseWriter)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout)) // without one, streamLife still ends it
	_, err := fmt.Fprintf(s, "event: %s\ndata: %s\n\n", event, line)
	return err == nil && control.Flush() == nil
}
