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
	"os"
	"path/filepath"
	"time"

	"github.com/handoff-gate/handoff/app/internal/signin"
	"github.com/handoff-gate/handoff/app/internal/store"
	pages "github.com/handoff-gate/handoff/app/internal/web"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/memo"
	"github.com/handoff-gate/handoff/internal/receipt"
	"github.com/handoff-gate/handoff/internal/verify"
)

const (
	greetTimeout = 5 * time.Second
	stopTimeout  = 10 * time.Second
	// maxSteps bounds the commands of one run, with room for its checkout.
	maxSteps = 64
	// handoffBytes is the memory for texts already read.
	handoffBytes  = 8 << 20
	enforcedBytes = 4 << 20
)

// A Server is the App, ready to serve.
type Server struct {
	settings   config.Settings
	log        *slog.Logger
	github     *github.App
	store      *store.Store
	runner     *verify.Runner
	answers    git.Answers
	receiptKey receipt.Key
	door       *signin.Door
	// enforced remembers for a while whether a branch requires the gate.
	enforced *memo.Memo[branch, enforcement]
	// handoffs remembers what each text was read as, by its hash.
	handoffs *memo.Memo[[sha256.Size]byte, *store.Revision]
}

// New checks the settings, the key and the sandbox, opens the data folder and
// takes up the work queued there. Its error says what to do. Call Serve next.
func New(ctx context.Context, settings config.Settings, log *slog.Logger) (_ *Server, err error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	if settings.DataDir, err = filepath.Abs(settings.DataDir); err != nil {
		return nil, err
	}
	s := &Server{settings: settings, log: log, answers: git.NewAnswers(), handoffs: memo.New[[sha256.Size]byte, *store.Revision](handoffBytes)}
	s.enforced = memo.New[branch, enforcement](enforcedBytes)
	if err := s.signIn(ctx); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(settings.DataDir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data folder: %w; set HANDOFF_DATA_DIR to a writable folder", err)
	}
	if s.store, err = store.OpenSQLite(ctx, settings.DataDir, log); err != nil {
		return nil, err
	}
	seed, err := s.store.Seed(ctx, "receipts")
	if err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	s.receiptKey = receipt.NewKey(seed)
	if seed, err = s.store.Seed(ctx, "sessions"); err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	s.door = signin.New(signin.Options{Settings: settings, Seed: seed, Log: log})
	s.runner, err = verify.NewRunner(ctx, verify.RunnerOptions{
		Dir: filepath.Join(settings.DataDir, "work"), Hide: []string{settings.DataDir, settings.PrivateKeyFile},
		Caches: filepath.Join(settings.DataDir, "caches"), SetupHosts: settings.SetupHosts, MaxProcesses: settings.MaxProcesses, MaxDisk: settings.MaxDisk,
	})
	if err == nil {
		err = s.store.Start(ctx, store.Jobs{Reconcile: s.reconcile, Run: s.run, Remove: s.removeFiles, Runners: settings.Runners, RunTimeout: maxSteps * settings.MaxTimeout})
	}
	if err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	return s, nil
}

// signIn reads the key and tries it. GitHub being out of reach does not stop the start; a refusal does.
func (s *Server) signIn(ctx context.Context) error {
	const remedy = "set HANDOFF_PRIVATE_KEY_FILE to a .pem file generated on the App's settings page"
	key, err := os.ReadFile(s.settings.PrivateKeyFile)
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		// The path is left out: it may be the key itself, pasted in the wrong place.
		return fmt.Errorf("read the private key: %w; %s", pathErr.Err, remedy)
	}
	if s.github, err = github.NewApp(s.settings.APIURL(), s.settings.AppID, key); err != nil {
		return fmt.Errorf("read the private key %s: %w; %s", s.settings.PrivateKeyFile, err, remedy)
	}
	ctx, cancel := context.WithTimeout(ctx, greetTimeout)
	defer cancel()
	switch _, err := s.github.Login(ctx); {
	case github.Status(err) == http.StatusUnauthorized:
		return fmt.Errorf("GitHub refuses this private key for App %d: check HANDOFF_APP_ID and this machine's clock, or %s", s.settings.AppID, remedy)
	case err != nil:
		s.log.Warn("GitHub does not answer yet; starting anyway", "error", err)
	}
	return nil
}

// Serve answers on the listener until ctx ends, then stops cleanly and releases
// the data folder. Interrupted work goes on at the next start.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	web := &http.Server{Handler: s.routes(ctx.Done()), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	if warning := s.runner.Warning(); warning != "" {
		s.log.Warn(warning)
	}
	s.log.Info("listening", "address", listener.Addr().String(), "data", s.settings.DataDir)

	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	// A client that is slow to finish is cut off; it was never acknowledged.
	drain, drained := context.WithTimeout(ctx, stopTimeout/5)
	defer drained()
	if web.Shutdown(drain) != nil {
		_ = web.Close()
	}
	return errors.Join(err, s.store.Stop(ctx), s.store.Close())
}

func (s *Server) routes(stopping <-chan struct{}) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /webhook", s.receive)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET "+publicKeyPath, s.servePublicKey)
	mux.HandleFunc("GET "+receiptsPath+"{id}", s.serveReceipt)
	s.door.Routes(mux)
	pages.Routes(mux, pages.Options{Store: s.store, Door: s.door, Log: s.log, Stopping: stopping})
	return mux
}
