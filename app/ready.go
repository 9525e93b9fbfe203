package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"syscall"
	"time"
)

const (
	// probeLife keeps a flood of questions from becoming a flood of writes.
	probeLife    = 250 * time.Millisecond
	probeTimeout = 3 * time.Second
	// With less than leastFree bytes, a disk counts as full.
	leastFree = 1 << 20
)

var errDiskFull = errors.New("the data folder's disk is full")

// readiness answers /readyz.
type readiness struct {
	*Server
	stopping <-chan struct{}

	mu      sync.Mutex
	probed  time.Time
	trouble error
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
	if r.diskFull() {
		return errDiskFull
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.probed) > probeLife {
		// Not the request's context: others share the answer.
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		defer cancel()
		if r.trouble = r.store.Probe(ctx); r.trouble != nil {
			r.trouble = fmt.Errorf("the database cannot store: %w", r.trouble)
		}
		r.probed = time.Now()
	}
	return r.trouble
}

// freeBytes is what the data folder's disk has left, if it says.
func (s *Server) freeBytes() (free float64, known bool) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(s.settings.DataDir, &disk)
	return float64(disk.Bavail) * float64(disk.Bsize), err == nil && disk.Blocks > 0
}

func (s *Server) diskFull() bool {
	free, known := s.freeBytes()
	return known && free < leastFree
}
