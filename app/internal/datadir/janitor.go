package datadir

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/app/internal/metrics"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/lease"
	"github.com/handoff-gate/handoff/internal/runner"
	"github.com/handoff-gate/handoff/internal/sandbox/limit"
)

const (
	cleanInterval  = 5 * time.Minute
	expiryInterval = time.Hour
	// An image that is still being unpacked after abandonedAfter was left by a process that died.
	abandonedAfter = 24 * time.Hour
)

// A Janitor keeps this machine's data folder within its budget, and the database within the retention.
type Janitor struct {
	Settings config.Settings
	DB       *store.DB
	// Runner is nil in a server that leaves all runs to workers.
	Runner  *runner.Runner
	Metrics *metrics.Metrics
	Log     *slog.Logger

	// sizes saves measuring again a folder that has not been used since.
	sizes map[lease.Folder]int64
}

// A Folder is a mirror, a repository's or a toolchain's caches, or an image. Each can be deleted and made again.
type Folder struct {
	lease.Folder
	Kind string
	// scope is zero for what repositories share.
	scope store.Repository
}

func (j *Janitor) dir() Dir { return Dir(j.Settings.DataDir) }

// Run cleans up now and then, until ctx ends.
func (j *Janitor) Run(ctx context.Context) {
	for ticks := time.Tick(cleanInterval); ; {
		if err := j.Clean(ctx); err != nil && ctx.Err() == nil {
			j.Log.Warn("cleanup failed", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// Clean cleans up once. It goes on after an error, because it is needed most when the disk is full.
func (j *Janitor) Clean(ctx context.Context) error {
	limit.RemoveLeftovers()
	due, err := j.DB.Tasks.Claim(ctx, "expire", expiryInterval)
	if due {
		err = j.DB.Expire(ctx, time.Now(), j.Settings.Retention)
	}
	return errors.Join(err, j.clearFreeSlots(), j.removeUnwanted(ctx), j.keepBudget(ctx))
}

// RemoveFiles deletes the mirrors, caches and checkouts of a repository or an installation.
func (j *Janitor) RemoveFiles(scope store.Repository) error {
	j.dropIdleCheckouts()
	caches := filepath.Join(j.caches().Repositories(), CacheName(scope))
	return errors.Join(os.RemoveAll(j.dir().mirror(scope)), os.RemoveAll(caches))
}

func (j *Janitor) caches() runner.Caches { return runner.Caches(j.dir().Caches()) }

func (j *Janitor) dropIdleCheckouts() {
	if j.Runner != nil {
		j.Runner.DropIdle()
	}
}

// clearFreeSlots deletes the work folders that no process is using.
func (j *Janitor) clearFreeSlots() error {
	entries, err := os.ReadDir(j.Settings.DataDir)
	for _, entry := range entries {
		number, parseErr := strconv.Atoi(strings.TrimPrefix(entry.Name(), "work-"))
		isNumbered := parseErr == nil && strings.HasPrefix(entry.Name(), "work-")
		if !isNumbered && entry.Name() != "work" {
			continue
		}
		if slot, _ := j.dir().trySlot(number); slot != nil {
			err = errors.Join(err, runner.RemoveScratch(slot.Dir), slot.Release())
		}
	}
	return err
}

// Folders lists what may be deleted, the least recently used first.
func (j *Janitor) Folders() []Folder {
	var all []Folder
	for kind, root := range map[string]string{"mirrors": j.dir().mirrors(), "caches": j.caches().Repositories()} {
		for _, installation := range lease.List(root) {
			for _, folder := range lease.List(installation.Path) {
				scope := store.Repository{Installation: idOf(installation), ID: idOf(folder)}
				all = append(all, Folder{Folder: folder, Kind: kind, scope: scope})
			}
		}
	}
	for _, folder := range lease.List(j.caches().Toolchains()) {
		all = append(all, Folder{Folder: folder, Kind: "caches"})
	}
	for _, folder := range lease.List(j.caches().Images()) {
		if strings.HasPrefix(filepath.Base(folder.Path), "partial-") {
			if time.Since(folder.Used) < abandonedAfter {
				continue
			}
			folder.Used = time.Time{}
		}
		all = append(all, Folder{Folder: folder, Kind: "images"})
	}
	slices.SortFunc(all, func(a, b Folder) int { return a.Used.Compare(b.Used) })
	return all
}

func idOf(folder lease.Folder) int64 {
	id, _ := strconv.ParseInt(strings.TrimSuffix(filepath.Base(folder.Path), ".git"), 10, 64)
	return id
}

// removeUnwanted deletes what an interrupted process left, and the files
// of removed repositories. The job that removes a repository runs on one machine only.
func (j *Janitor) removeUnwanted(ctx context.Context) error {
	statuses, err := j.DB.Installations.Statuses(ctx)
	for _, folder := range j.Folders() {
		installation := store.WholeInstallation(folder.scope.Installation)
		removed := statuses[folder.scope] == store.Removed || statuses[installation] == store.Removed
		if removed {
			j.dropIdleCheckouts()
		}
		if removed || folder.Used.IsZero() {
			_, evictErr := evict(folder)
			err = errors.Join(err, evictErr)
		}
	}
	return err
}

// evict deletes a folder, unless it is in use.
func evict(folder Folder) (deleted bool, err error) {
	err = lease.Evict(folder.Path)
	if errors.Is(err, lease.ErrHeld) {
		return false, nil
	}
	return err == nil, err
}
