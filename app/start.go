package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/handoff-gate/handoff/app/internal/datadir"
	"github.com/handoff-gate/handoff/app/internal/execute"
	"github.com/handoff-gate/handoff/app/internal/intake"
	"github.com/handoff-gate/handoff/app/internal/listing"
	"github.com/handoff-gate/handoff/app/internal/metrics"
	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/reconcile"
	"github.com/handoff-gate/handoff/app/internal/signin"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/receipt"
	"github.com/handoff-gate/handoff/internal/runner"
	"github.com/handoff-gate/handoff/internal/sandbox/limit"
)

const (
	loginTimeout = 5 * time.Second
	// maxSteps bounds the commands of one run, with room for its checkout.
	maxSteps = 64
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
	return start(ctx, &Server{settings: settings, log: log, isWorker: true})
}

func start(ctx context.Context, s *Server) (_ *Server, err error) {
	if err := s.settings.Validate(); err != nil {
		return nil, err
	}
	if s.settings.DataDir, err = filepath.Abs(s.settings.DataDir); err != nil {
		return nil, fmt.Errorf("find the data folder: %w", err)
	}
	s.dir = datadir.Dir(s.settings.DataDir)
	limit.Delegate() // before the first process that we start
	if s.github, err = connectToGitHub(ctx, s.settings, s.log); err != nil {
		return nil, err
	}
	if s.slot, err = s.dir.TakeSlot(s.settings.DatabaseURL != ""); err != nil {
		return nil, err
	}
	if s.db, err = openDatabase(ctx, s.settings); err != nil {
		return nil, errors.Join(mayPass(err), s.slot.Release())
	}
	if err := s.startJobs(ctx); err != nil {
		return nil, errors.Join(mayPass(err), s.db.Close(), s.slot.Release())
	}
	return s, nil
}

// openDatabase needs an absolute data folder.
func openDatabase(ctx context.Context, settings config.Settings) (*store.DB, error) {
	if settings.DatabaseURL != "" {
		return store.OpenPostgres(ctx, settings.DatabaseURL)
	}
	return store.OpenSQLite(ctx, datadir.Dir(settings.DataDir).Database())
}

// startRunner leaves s.runner nil in a server that runs no checks, which therefore needs no sandbox.
func (s *Server) startRunner(ctx context.Context) (err error) {
	settings := s.settings
	if settings.Runners == 0 {
		return nil
	}
	s.runner, err = runner.New(ctx, runner.Options{
		Slots:        settings.Runners,
		Dir:          s.slot.Dir,
		Hide:         []string{settings.DataDir, settings.PrivateKeyFile},
		Caches:       s.dir.Caches(),
		SetupHosts:   settings.SetupHosts,
		MaxProcesses: settings.MaxProcesses,
		MaxDisk:      settings.MaxDisk,
	})
	if s.runsForOthers() {
		s.announceToolchains(ctx)
	}
	return err
}

func (s *Server) startJobs(ctx context.Context) error {
	settings := s.settings
	if err := s.startRunner(ctx); err != nil {
		return err
	}
	s.queue = queue.New(s.db, s.log)
	s.metrics = metrics.New(metrics.Gauges{DB: s.db, GitHub: s.github, FreeBytes: s.dir.FreeBytes, Log: s.log})
	s.janitor = &datadir.Janitor{Settings: settings, DB: s.db, Runner: s.runner, Metrics: s.metrics, Log: s.log}
	mirrors := datadir.NewMirrors(s.dir, s.github)
	executor := &execute.Executor{
		Limits:  settings.Limits(),
		Dir:     s.dir,
		Mirrors: mirrors,
		GitHub:  s.github,
		Runner:  s.runner,
		Metrics: s.metrics,
		Log:     s.log,
	}
	handlers := queue.Handlers{
		Run:         executor.Run,
		ClaimQuiet:  s.runner.ClaimQuiet,
		Warm:        executor.Warm,
		RemoveFiles: s.janitor.RemoveFiles,
		PausedUntil: s.github.PausedUntil,
		Runners:     settings.Runners,
		RunTimeout:  maxSteps * settings.MaxTimeout,
	}
	if !s.isWorker {
		reconciler, err := s.setUpServer(ctx, mirrors)
		if err != nil {
			return err
		}
		handlers.Reconcile = reconciler.Reconcile
	}
	return s.queue.Start(ctx, handlers)
}

// setUpServer makes the parts that a worker does not need.
func (s *Server) setUpServer(ctx context.Context, mirrors *datadir.Mirrors) (*reconcile.Reconciler, error) {
	receiptSeed, receiptErr := s.db.Seed(ctx, "receipts")
	sessionSeed, sessionErr := s.db.Seed(ctx, "sessions")
	webhookSeed, webhookErr := s.db.Seed(ctx, "webhooks")
	if err := errors.Join(receiptErr, sessionErr, webhookErr); err != nil {
		return nil, err
	}
	if err := listing.AddMissing(ctx, s.db, s.log); err != nil {
		return nil, err
	}
	reader := gather.NewReader()
	s.receiptKey = receipt.NewKey(receiptSeed)
	s.auth = signin.New(signin.Options{Settings: s.settings, DB: s.db, GitHub: s.github, Seed: sessionSeed, Log: s.log})
	s.webhooks, s.dispatcher = intake.New(intake.Options{
		Settings: s.settings,
		DB:       s.db,
		Queue:    s.queue,
		GitHub:   s.github,
		Reader:   reader,
		Metrics:  s.metrics,
		Log:      s.log,
		Seed:     webhookSeed,
	})
	return &reconcile.Reconciler{
		Settings:      s.settings,
		DB:            s.db,
		Queue:         s.queue,
		GitHub:        s.github,
		Mirrors:       mirrors,
		Reader:        reader,
		Finder:        gather.NewFinder(),
		BranchRules:   reconcile.NewBranchRules(),
		ReceiptKey:    s.receiptKey,
		Metrics:       s.metrics,
		Log:           s.log,
		Toolchains:    s.toolchains,
		FlushWebhooks: s.dispatcher.Flush,
		ReadTexts:     s.dispatcher.ReadTexts,
		Conversations: gather.NewConversations(),
	}, nil
}

// connectToGitHub reads the key and tries it. It fails if GitHub refuses the key, but not if GitHub is down.
func connectToGitHub(ctx context.Context, settings config.Settings, log *slog.Logger) (*github.App, error) {
	const advice = "set HANDOFF_PRIVATE_KEY_FILE to a .pem file generated on the App's settings page"
	key, err := os.ReadFile(settings.PrivateKeyFile)
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		// The path is left out: it may be the key itself, pasted in the wrong place.
		return nil, fmt.Errorf("read the private key: %w; %s", pathErr.Err, advice)
	}
	app, err := github.NewApp(settings.APIURL(), settings.AppID, key)
	if err != nil {
		return nil, fmt.Errorf("read the private key %s: %w; %s", settings.PrivateKeyFile, err, advice)
	}
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	_, err = app.Login(ctx)
	if github.Status(err) == http.StatusUnauthorized {
		return nil, fmt.Errorf("GitHub refuses this private key for App %d: "+
			"check HANDOFF_APP_ID and this machine's clock, or %s", settings.AppID, advice)
	}
	if err != nil {
		log.Warn("GitHub does not answer yet; starting anyway", "error", err)
	}
	return app, nil
}
