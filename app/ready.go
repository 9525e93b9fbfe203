package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/handoff-gate/handoff/app/internal/datadir"
	"github.com/handoff-gate/handoff/app/internal/store"
)

const (
	// A probe's result is reused for probeLifetime, so that a flood of requests does not become a flood of writes.
	probeLifetime = 250 * time.Millisecond
	probeTimeout  = 3 * time.Second
)

// readiness answers /readyz.
type readiness struct {
	db       *store.DB
	dir      datadir.Dir
	slot     *datadir.WorkSlot
	onSQLite bool
	stopping <-chan struct{}

	mu       sync.Mutex
	probedAt time.Time
	probeErr error
}

func (r *readiness) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	if err := r.check(); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (r *readiness) check() error {
	select {
	case <-r.stopping:
		return errors.New("stopping")
	default:
	}
	if err := r.slot.Check(); err != nil {
		return err
	}
	// SQLite goes on writing to a file that has been deleted.
	if _, err := os.Stat(r.dir.Database()); err != nil && r.onSQLite {
		return errors.New("the database is gone from the data folder: restore a backup")
	}
	if r.dir.IsFull() {
		return datadir.ErrFull
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.probedAt) > probeLifetime {
		// Other requests share the result, so this request's context is not used.
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		defer cancel()
		r.probeErr = r.db.Probe(ctx)
		r.probedAt = time.Now()
	}
	if r.probeErr != nil {
		return fmt.Errorf("the database cannot store: %w", r.probeErr)
	}
	return nil
}
