// Package app is the GitHub App's server. It wires together the parts under app/internal:
// the intake stores each webhook, a reconcile job evaluates the pull request and
// publishes the verdict, and run jobs carry out the reruns that a verdict needs.
package app

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/handoff-gate/handoff/app/internal/datadir"
	"github.com/handoff-gate/handoff/app/internal/intake"
	"github.com/handoff-gate/handoff/app/internal/metrics"
	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/signin"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/app/internal/sweep"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/receipt"
	"github.com/handoff-gate/handoff/internal/runner"
)

const (
	stopTimeout = 10 * time.Second
	// A client that needs longer than drainTimeout at a shutdown is cut off. Its webhook was never acknowledged.
	drainTimeout = 2 * time.Second
)

// A Server is the App, ready to serve.
type Server struct {
	settings config.Settings
	log      *slog.Logger
	// isWorker is set in a process that only runs checks.
	isWorker bool

	dir     datadir.Dir
	slot    *datadir.WorkSlot
	github  *github.App
	db      *store.DB
	queue   *queue.Queue
	runner  *runner.Runner // nil with no runners
	janitor *datadir.Janitor
	metrics *metrics.Metrics

	// A worker has none of these.
	webhooks   *intake.Handler
	dispatcher *intake.Dispatcher
	auth       *signin.Auth
	receiptKey receipt.Key
}

// Serve answers on the listener until ctx ends, then stops cleanly and releases the
// data folder. Interrupted work goes on at the next start. A worker needs no listener.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	if s.runner != nil && s.runner.Warning() != "" {
		s.log.Warn(s.runner.Warning())
	}
	s.reportLimits()
	tasks, running := errgroup.WithContext(ctx)
	inBackground := func(task func(context.Context)) {
		tasks.Go(func() error {
			task(running)
			return nil
		})
	}
	tasks.Go(func() error { return s.queue.Watch(running) })
	tasks.Go(func() error {
		<-running.Done()
		stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
		defer cancel()
		return s.queue.Stop(stopping)
	})
	inBackground(s.janitor.Run)
	if s.runsForOthers() {
		inBackground(s.keepAnnouncing)
	}
	if listener != nil {
		tasks.Go(func() error { return s.serveHTTP(running, listener) })
	}
	if s.isWorker {
		s.log.Info("working", "runners", s.settings.Runners, "data", s.settings.DataDir)
	} else {
		inBackground(s.dispatcher.Run)
		inBackground(s.newSweeper().Run)
	}
	return mayPass(errors.Join(tasks.Wait(), s.db.Close(), s.slot.Release()))
}

func (s *Server) newSweeper() *sweep.Sweeper {
	return sweep.New(s.settings, s.db, s.queue, s.github, s.log)
}

func (s *Server) serveHTTP(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           s.routes(ctx.Done()),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		IdleTimeout:       2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	s.log.Info("listening", "address", listener.Addr().String(), "data", s.settings.DataDir)
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if server.Shutdown(draining) != nil {
		_ = server.Close()
	}
	return nil
}
