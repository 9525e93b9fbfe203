package app

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/handoff-gate/handoff/app/internal/signin"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/memo"
	"github.com/handoff-gate/handoff/internal/receipt"
	"github.com/handoff-gate/handoff/internal/runner"
)

const (
	greetTimeout = 5 * time.Second
	// maxSteps bounds the commands of one run, with room for its checkout.
	maxSteps = 64
	// The memory for texts already read, and for branches' rules.
	handoffBytes, enforcedBytes = 8 << 20, 4 << 20
)

// New checks the settings, the key and the sandbox, opens the database and
// takes up the work queued there. Its error says what to do. Call Serve next.
func New(ctx context.Context, settings config.Settings, log *slog.Logger) (*Server, error) {
	return start(ctx, &Server{settings: settings, log: log})
}

// NewWorker is New for a process that only runs checks, for the servers on the same PostgreSQL.
func NewWorker(ctx context.Context, settings config.Settings, log *slog.Logger) (*Server, error) {
	switch {
	case settings.DatabaseURL == "":
		return nil, errors.New("a worker shares its servers' PostgreSQL: set HANDOFF_DATABASE_URL")
	case settings.Runners < 1:
		return nil, errors.New("HANDOFF_RUNNERS must be at least 1 for a worker")
	}
	settings.WebhookSecret = "unused: a worker takes no webhooks"
	return start(ctx, &Server{settings: settings, log: log, worker: true})
}

func start(ctx context.Context, s *Server) (_ *Server, err error) {
	if err := s.settings.Validate(); err != nil {
		return nil, err
	}
	if s.settings.DataDir, err = filepath.Abs(s.settings.DataDir); err != nil {
		return nil, err
	}
	s.metrics = newMetrics(s)
	s.answers, s.enforced = git.NewAnswers(), memo.New[branch, enforcement](enforcedBytes)
	s.handoffs = memo.New[[sha256.Size]byte, *store.Revision](handoffBytes)
	s.inlet = github.NewInlet(s.settings.WebhookSecret)
	if err := s.signIn(ctx); err != nil {
		return nil, err
	}
	if s.seat, err = takeSeat(s.settings.DataDir, s.settings.DatabaseURL == ""); err != nil {
		return nil, err
	}
	if s.store, err = openStore(ctx, s.settings, s.log); err != nil {
		return nil, errors.Join(err, s.seat.leave())
	}
	if err := s.startWork(ctx); err != nil {
		return nil, errors.Join(err, s.store.Close(), s.seat.leave())
	}
	return s, nil
}

func openStore(ctx context.Context, settings config.Settings, log *slog.Logger) (*store.Store, error) {
	if settings.DatabaseURL != "" {
		return store.OpenPostgres(ctx, settings.DatabaseURL, log)
	}
	return store.OpenSQLite(ctx, sqlitePath(settings), log)
}

func sqlitePath(settings config.Settings) string {
	return filepath.Join(settings.DataDir, "handoff.db")
}

func (s *Server) startWork(ctx context.Context) error {
	settings := s.settings
	seed, err := s.store.Seed(ctx, "receipts")
	if err != nil {
		return err
	}
	s.receiptKey = receipt.NewKey(seed)
	if seed, err = s.store.Seed(ctx, "sessions"); err != nil {
		return err
	}
	s.door = signin.New(signin.Options{Settings: settings, Seed: seed, Log: s.log})
	if s.runner, err = runner.New(ctx, runner.Options{
		Dir: s.seat.work, Hide: []string{settings.DataDir, settings.PrivateKeyFile}, Caches: filepath.Join(settings.DataDir, "caches"),
		SetupHosts: settings.SetupHosts, MaxProcesses: settings.MaxProcesses, MaxDisk: settings.MaxDisk,
	}); err != nil {
		return err
	}
	jobs := store.Jobs{Run: s.run, Remove: s.removeFiles, PausedUntil: s.github.PausedUntil, Runners: settings.Runners, RunTimeout: maxSteps * settings.MaxTimeout}
	if !s.worker {
		jobs.Reconcile = s.reconcile
	}
	return s.store.Start(ctx, jobs)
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
