// Package sweep repairs what lost webhooks have left undone. It compares
// GitHub with the App's records, and queues a reconcile wherever they differ.
package sweep

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
)

const (
	installationsAtOnce = 8
	// The sweep leaves the last fifth of an installation's quota to verdicts.
	reservedShare = 5
)

// A Sweeper sweeps all installations.
type Sweeper struct {
	settings config.Settings
	db       *store.DB
	queue    *queue.Queue
	github   *github.App
	log      *slog.Logger

	slots chan struct{}
	// running holds the installations that are being swept. completed holds those swept to the end since the start.
	running, completed sync.Map
	workers            sync.WaitGroup
}

// New returns a Sweeper.
func New(settings config.Settings, db *store.DB, q *queue.Queue, app *github.App, log *slog.Logger) *Sweeper {
	slots := make(chan struct{}, installationsAtOnce)
	return &Sweeper{settings: settings, db: db, queue: q, github: app, log: log, slots: slots}
}

// Run sweeps at once, because webhooks are lost while a server is down, and then in each interval.
func (s *Sweeper) Run(ctx context.Context) {
	interval := s.settings.SweepInterval
	if interval == 0 {
		return
	}
	defer s.Wait()
	ticks := time.Tick(interval)
	for first := true; ; first = false {
		due, err := s.db.Tasks.Claim(ctx, "sweep", interval)
		if due || first {
			err = s.Start(ctx)
		}
		if err != nil && ctx.Err() == nil {
			s.log.Warn("sweep failed", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// Start begins one sweep. Each installation is swept in the background, so that a large one keeps no other waiting.
func (s *Sweeper) Start(ctx context.Context) error {
	return errors.Join(s.startInstallations(ctx), s.redeliver(ctx))
}

// Wait returns when no installation is being swept.
func (s *Sweeper) Wait() { s.workers.Wait() }

func (s *Sweeper) startInstallations(ctx context.Context) error {
	oldBefore, err := s.oldBefore(ctx)
	if err != nil {
		return err
	}
	// Our records are read first, so that an installation added after this is not taken for removed.
	repos, err := s.db.Pulls.Repositories(ctx)
	if err != nil {
		return err
	}
	known := map[int64][]store.KnownRepository{}
	for _, repo := range repos {
		known[repo.Installation] = append(known[repo.Installation], repo)
	}
	listed, err := s.github.Installations(ctx)
	if err != nil {
		return err
	}
	statuses, err := s.db.Installations.Statuses(ctx)
	if err != nil {
		return err
	}
	for _, installation := range listed {
		repos := known[installation.ID]
		delete(known, installation.ID)
		whole := store.WholeInstallation(installation.ID)
		owner := installation.Account.Login
		if statuses[whole] == store.Removed || (owner != "" && !s.settings.Serves(owner)) {
			continue
		}
		status := store.Active
		if installation.SuspendedAt != nil {
			status = store.Suspended
		}
		if status != statuses[whole] {
			err = errors.Join(err, s.setStatus(ctx, whole, status))
		}
		if status == store.Active {
			s.startInstallation(ctx, installation.ID, repos, statuses, oldBefore)
		}
	}
	for unlisted := range known {
		// A list can skip an entry while it changes, and a removal cannot be undone. So GitHub is asked again.
		if s.github.Uninstalled(ctx, unlisted) {
			err = errors.Join(err, s.setStatus(ctx, store.WholeInstallation(unlisted), store.Removed))
		}
	}
	return err
}

// oldBefore is when a pull request must last have changed to be old, if its repository is new to the sweep.
// One that changed lately, while the App was running, may only have lost its webhook.
func (s *Sweeper) oldBefore(ctx context.Context) (time.Time, error) {
	const task = "first sweep"
	const lately = time.Hour
	now := time.Now()
	first, err := s.db.Tasks.Progress(ctx, task)
	if err != nil {
		return now, err
	}
	if first.Unix() == 0 {
		return now.Add(lately), s.db.Tasks.SaveProgress(ctx, task, now) // all are old, even if GitHub's clock is ahead
	}
	if now.Sub(first) > lately {
		return now.Add(-lately), nil
	}
	return first.Truncate(time.Second), nil // GitHub's times are in whole seconds
}

func (s *Sweeper) setStatus(ctx context.Context, scope store.Repository, status store.Status) error {
	return s.db.Transact(ctx, func(tx *store.Tx) error { return s.queue.SetStatus(ctx, tx, scope, status) })
}

type statuses = map[store.Repository]store.Status

func (s *Sweeper) startInstallation(
	ctx context.Context, id int64, known []store.KnownRepository, statuses statuses, oldBefore time.Time,
) {
	if _, running := s.running.LoadOrStore(id, true); running {
		return
	}
	s.workers.Go(func() {
		defer s.running.Delete(id)
		s.slots <- struct{}{}
		defer func() { <-s.slots }()
		if err := s.sweepInstallation(ctx, id, known, statuses, oldBefore); err != nil && ctx.Err() == nil {
			s.log.Warn("sweep of an installation failed", "installation", id, "error", err)
		}
	})
}

// sweepInstallation goes on after an error in one repository, and returns the first error.
func (s *Sweeper) sweepInstallation(
	ctx context.Context, id int64, known []store.KnownRepository, statuses statuses, oldBefore time.Time,
) error {
	if pause, err := s.db.Installations.Pause(ctx, id); err != nil || pause > 0 || s.isShortOfQuota(id) {
		return err
	}
	ownLogin, err := s.github.Login(ctx)
	if err != nil {
		return err
	}
	watcher := s.github.Watcher(id)
	repos, err := watcher.Repositories(ctx)
	if err != nil {
		return err
	}
	swept, err := s.db.Installations.Swept(ctx, id)
	if err != nil {
		return err
	}
	err = s.removeUnlisted(ctx, known, repos)
	_, completedBefore := s.completed.Load(id)
	c := comparer{Sweeper: s, watcher: watcher, ownLogin: ownLogin, includeQuiet: !completedBefore}
	c.swept = swept
	c.oldBefore = oldBefore
	if i := slices.IndexFunc(repos, func(r github.WatchedRepo) bool { return r.Name == config.OwnerRepository }); i >= 0 {
		c.ownerRepo = &repos[i]
	}
	// The order is random, so that no repository is always last when the quota runs low.
	for _, i := range rand.Perm(len(repos)) {
		if ctx.Err() != nil || s.isShortOfQuota(id) {
			return err
		}
		repo := repos[i]
		scope := store.Repository{Installation: id, ID: repo.ID}
		if statuses[scope] != store.Active {
			err = cmp.Or(err, s.setStatus(ctx, scope, store.Active))
		}
		if !repo.Archived && s.settings.Serves(repo.Owner) {
			err = cmp.Or(err, c.compare(ctx, scope, repo))
		}
	}
	s.completed.Store(id, true)
	return err
}

func (s *Sweeper) isShortOfQuota(installation int64) bool {
	quota := s.github.Quota(installation)
	now := time.Now()
	isLow := now.Before(quota.ResetsAt) && quota.Remaining < quota.Limit/reservedShare
	return isLow || now.Before(quota.PausedUntil)
}

// removeUnlisted removes the repositories that have left their installation.
func (s *Sweeper) removeUnlisted(
	ctx context.Context, known []store.KnownRepository, listed []github.WatchedRepo,
) (err error) {
	isListed := make(map[int64]bool, len(listed))
	for _, repo := range listed {
		isListed[repo.ID] = true
	}
	for _, repo := range known {
		if isListed[repo.ID] {
			continue
		}
		if _, refusal := s.github.InstallationOn(ctx, repo.Repo); github.Status(refusal) == http.StatusNotFound {
			err = errors.Join(err, s.setStatus(ctx, repo.Repository, store.Removed))
		}
	}
	return err
}
