package app

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
)

const (
	// sweepsAtOnce is how many installations are swept side by side.
	sweepsAtOnce = 8
	// The sweep leaves the last fifth of an installation's quota to verdicts.
	reservedShare = 5
)

// A sweeper repairs what lost webhooks have left undone.
type sweeper struct {
	*Server
	turns chan struct{}
	// busy holds the installations being swept, and sweptWhole those swept to their end since the start.
	busy, sweptWhole sync.Map
	underWay         sync.WaitGroup
}

func (s *Server) newSweeper() *sweeper {
	return &sweeper{Server: s, turns: make(chan struct{}, sweepsAtOnce)}
}

// keepSweeping sweeps at once, since webhooks are lost while a server is down, and then in each interval.
func (s *Server) keepSweeping(ctx context.Context) {
	interval := s.settings.SweepInterval
	if interval == 0 {
		return
	}
	w := s.newSweeper()
	defer w.underWay.Wait()
	for first, tick := true, time.Tick(interval); ; first = false {
		due, err := s.store.Claim(ctx, "sweep", interval)
		if due || first {
			err = w.sweep(ctx)
		}
		if err != nil && ctx.Err() == nil {
			s.log.Warn("the sweep was not whole", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

// sweep starts on each installation, so that a large one keeps no other waiting.
func (w *sweeper) sweep(ctx context.Context) error {
	// Read first: what is added after this is not taken for gone.
	known, err := w.store.Repositories(ctx)
	if err != nil {
		return err
	}
	listed, err := w.github.Installations(ctx)
	if err != nil {
		return errors.Join(err, w.redeliver(ctx))
	}
	withdrawn, err := w.store.Withdrawn(ctx)
	if err != nil {
		return err
	}
	unlisted := map[int64][]store.KnownRepository{}
	for _, repo := range known {
		unlisted[repo.Installation] = append(unlisted[repo.Installation], repo)
	}
	for _, installation := range listed {
		repos, whole := unlisted[installation.ID], store.Repository{Installation: installation.ID}
		delete(unlisted, installation.ID)
		removed, stopped := withdrawn[whole]
		switch suspended := installation.SuspendedAt != nil; {
		case removed || suspended && stopped || installation.Account.Login != "" && !w.settings.Serves(installation.Account.Login):
		case suspended:
			err = errors.Join(err, w.store.Suspend(ctx, installation.ID))
		case stopped:
			err = errors.Join(err, w.store.Restore(ctx, whole))
			fallthrough
		default:
			w.start(ctx, installation.ID, repos, withdrawn)
		}
	}
	for installation := range unlisted {
		// A list can skip an entry while it changes, and a removal cannot be undone, so ask again.
		if w.github.Uninstalled(ctx, installation) {
			err = errors.Join(err, w.store.Remove(ctx, store.Repository{Installation: installation}))
		}
	}
	return errors.Join(err, w.redeliver(ctx))
}

func (w *sweeper) start(ctx context.Context, installation int64, known []store.KnownRepository, withdrawn map[store.Repository]bool) {
	if _, busy := w.busy.LoadOrStore(installation, true); busy {
		return
	}
	w.underWay.Go(func() {
		defer w.busy.Delete(installation)
		w.turns <- struct{}{}
		defer func() { <-w.turns }()
		if err := w.sweepInstallation(ctx, installation, known, withdrawn); err != nil && ctx.Err() == nil {
			w.log.Warn("an installation was not swept whole", "installation", installation, "error", err)
		}
	})
}

func (w *sweeper) sweepInstallation(ctx context.Context, installation int64, known []store.KnownRepository, withdrawn map[store.Repository]bool) error {
	if pause, err := w.store.Pause(ctx, installation); err != nil || pause > 0 || w.mustYield(installation) {
		return err
	}
	self, err := w.github.Login(ctx)
	if err != nil {
		return err
	}
	watcher := w.github.Watcher(installation)
	repos, err := watcher.Repositories(ctx)
	if err != nil {
		return err
	}
	var firstErr error
	note := func(err error) {
		if firstErr == nil {
			firstErr = err
		}
	}
	note(w.dropUnlisted(ctx, known, repos))
	_, sweptWhole := w.sweptWhole.Load(installation)
	look := survey{Server: w.Server, watcher: watcher, self: self, thorough: !sweptWhole}
	if i := slices.IndexFunc(repos, func(r github.WatchedRepo) bool { return r.Name == config.OwnerRepository }); i >= 0 {
		look.owners = &repos[i]
	}
	// In any order, so that none is always last when the quota runs low.
	for _, i := range rand.Perm(len(repos)) {
		repo, scope := repos[i], store.Repository{Installation: installation, ID: repos[i].ID}
		if ctx.Err() != nil || w.mustYield(installation) {
			return firstErr
		}
		if withdrawn[scope] {
			note(w.store.Restore(ctx, scope))
		}
		if !repo.Archived && w.settings.Serves(repo.Owner) {
			note(look.compare(ctx, scope, repo))
		}
	}
	w.sweptWhole.Store(installation, true)
	return firstErr
}

func (w *sweeper) mustYield(installation int64) bool {
	quota, now := w.github.Quota(installation), time.Now()
	return now.Before(quota.PausedUntil) || now.Before(quota.ResetsAt) && quota.Remaining < quota.Limit/reservedShare
}

// dropUnlisted removes the repositories that have left their installation.
func (w *sweeper) dropUnlisted(ctx context.Context, known []store.KnownRepository, listed []github.WatchedRepo) (err error) {
	included := make(map[int64]bool, len(listed))
	for _, repo := range listed {
		included[repo.ID] = true
	}
	for _, repo := range known {
		if !included[repo.ID] {
			if _, refusal := w.github.InstallationOn(ctx, repo.Repo); github.Status(refusal) == http.StatusNotFound {
				err = errors.Join(err, w.store.Remove(ctx, repo.Repository))
			}
		}
	}
	return err
}
