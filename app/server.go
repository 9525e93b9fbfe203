// Package app is the GitHub App. Its intake stores each webhook and answers.
// A reconcile job then reads the pull request, has checks.Decide judge it and
// publishes the verdict; a run job carries out the reruns that a verdict needs.
package app

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/handoff-gate/handoff/app/internal/signin"
	"github.com/handoff-gate/handoff/app/internal/store"
	pages "github.com/handoff-gate/handoff/app/internal/web"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/memo"
	"github.com/handoff-gate/handoff/internal/receipt"
	"github.com/handoff-gate/handoff/internal/runner"
)

const stopTimeout = 10 * time.Second

// A Server is the App, ready to serve.
type Server struct {
	settings config.Settings
	log      *slog.Logger
	// worker is set in a process that only runs checks.
	worker     bool
	seat       seat
	github     *github.App
	inlet      *github.Inlet
	store      *store.Store
	runner     *runner.Runner
	answers    git.Answers
	receiptKey receipt.Key
	door       *signin.Door
	metrics    *metrics
	// enforced remembers for a while whether a branch requires the gate.
	enforced *memo.Memo[branch, enforcement]
	// handoffs remembers what each text was read as, by its hash.
	handoffs *memo.Memo[[sha256.Size]byte, *store.Revision]
}

// Serve answers on the listener until ctx ends, then stops cleanly and releases the
// data folder. Interrupted work goes on at the next start. A worker needs no listener.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	if warning := s.runner.Warning(); warning != "" {
		s.log.Warn(warning)
	}
	duties, serving := errgroup.WithContext(ctx)
	duties.Go(func() error { return s.store.Watch(serving) })
	duties.Go(func() error {
		<-serving.Done()
		stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
		defer cancel()
		return s.store.Stop(stopping)
	})
	duties.Go(func() error { s.keepTidy(serving); return nil })
	if listener != nil {
		duties.Go(func() error { return s.answerOn(serving, listener) })
	}
	if s.worker {
		s.log.Info("working", "runners", s.settings.Runners, "data", s.settings.DataDir)
	} else {
		duties.Go(func() error { s.store.Dispatch(serving); return nil })
		duties.Go(func() error { s.keepSweeping(serving); return nil })
	}
	return errors.Join(duties.Wait(), s.store.Close(), s.seat.leave())
}

func (s *Server) answerOn(ctx context.Context, listener net.Listener) error {
	web := &http.Server{Handler: s.routes(ctx.Done()), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	s.log.Info("listening", "address", listener.Addr().String(), "data", s.settings.DataDir)
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	// A client that is slow to finish is cut off; it was never acknowledged.
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout/5)
	defer cancel()
	if web.Shutdown(drain) != nil {
		_ = web.Close()
	}
	return nil
}

func (s *Server) routes(stopping <-chan struct{}) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.Handle("GET /readyz", &readiness{Server: s, stopping: stopping})
	mux.Handle("GET /metrics", s.metrics.handler())
	if s.worker {
		return mux
	}
	mux.HandleFunc("POST /webhook", s.receive)
	mux.HandleFunc("GET "+publicKeyPath, s.servePublicKey)
	mux.HandleFunc("GET "+receiptsPath+"{id}", s.serveReceipt)
	s.door.Routes(mux)
	pages.Routes(mux, pages.Options{Store: s.store, Door: s.door, Log: s.log, Stopping: stopping})
	return mux
}
