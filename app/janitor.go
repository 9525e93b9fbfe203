package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/lease"
	"github.com/handoff-gate/handoff/internal/runner"
	"github.com/handoff-gate/handoff/internal/sandbox/limit"
)

const (
	tidyInterval, expiryInterval = 5 * time.Minute, time.Hour
	// An image that is still being unpacked after abandonedAfter was left by a process that died.
	abandonedAfter = 24 * time.Hour
)

// A janitor keeps this machine's data folder within its budget, and the database within the retention.
type janitor struct {
	*Server
	// sizes spares measuring again what has not been used since.
	sizes map[lease.Folder]int64
}

// A keptFolder is a mirror, a repository's caches or an image. Each can be made again.
type keptFolder struct {
	lease.Folder
	kind string
	// scope is zero for an image.
	scope store.Repository
}

func (s *Server) keepTidy(ctx context.Context) {
	j := &janitor{Server: s}
	for tick := time.Tick(tidyInterval); ; {
		if err := j.tidy(ctx); err != nil && ctx.Err() == nil {
			s.log.Warn("the janitor left something undone", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

// tidy goes on after an error, since a full disk is when it is needed most.
func (j *janitor) tidy(ctx context.Context) error {
	limit.RemoveLeftovers()
	due, err := j.store.Claim(ctx, "expire", expiryInterval)
	if due {
		err = j.store.Expire(ctx, time.Now(), j.settings.Retention)
	}
	return errors.Join(err, j.clearSeats(), j.removeUnwanted(ctx), j.keepBudget(ctx))
}

// clearSeats removes the work folders of the seats that no process holds.
func (j *janitor) clearSeats() error {
	entries, err := os.ReadDir(j.settings.DataDir)
	for _, entry := range entries {
		suffix, isWork := strings.CutPrefix(entry.Name(), "work")
		number, _ := strconv.Atoi(strings.TrimPrefix(suffix, "-"))
		if !isWork || number == 0 && suffix != "" {
			continue
		}
		if free, held := trySeat(j.settings.DataDir, number); held == nil {
			err = errors.Join(err, runner.RemoveScratch(free.work), free.leave())
		}
	}
	return err
}

// folders lists what can be evicted, the least recently used first.
func (j *janitor) folders() (all []keptFolder) {
	caches, images := j.runner.Kept()
	id := func(path string) int64 {
		n, _ := strconv.ParseInt(strings.TrimSuffix(filepath.Base(path), ".git"), 10, 64)
		return n
	}
	for kind, root := range map[string]string{"mirrors": filepath.Join(j.settings.DataDir, "mirrors"), "caches": caches} {
		for _, installation := range lease.List(root) {
			for _, folder := range lease.List(installation.Path) {
				all = append(all, keptFolder{folder, kind, store.Repository{Installation: id(installation.Path), ID: id(folder.Path)}})
			}
		}
	}
	for _, folder := range lease.List(images) {
		if strings.HasPrefix(filepath.Base(folder.Path), "partial-") {
			if time.Since(folder.Used) < abandonedAfter {
				continue
			}
			folder.Used = time.Time{}
		}
		all = append(all, keptFolder{Folder: folder, kind: "images"})
	}
	slices.SortFunc(all, func(a, b keptFolder) int { return a.Used.Compare(b.Used) })
	return all
}

// removeUnwanted removes the remains of what was cut short, and the files of removed repositories: their job ran on one machine only.
func (j *janitor) removeUnwanted(ctx context.Context) error {
	removed, err := j.store.Withdrawn(ctx)
	for _, folder := range j.folders() {
		gone := removed[folder.scope] || removed[store.Repository{Installation: folder.scope.Installation}]
		if gone {
			j.runner.DropIdle()
		}
		if gone || folder.Used.IsZero() {
			if failure := lease.Evict(folder.Path); !errors.Is(failure, lease.ErrHeld) {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}

// keepBudget evicts folders and logs together, in the order of their last use.
func (j *janitor) keepBudget(ctx context.Context) error {
	folders, used := j.folders(), map[string]int64{"mirrors": 0, "caches": 0, "images": 0}
	sizes := make(map[lease.Folder]int64, len(folders))
	for _, folder := range folders {
		size, known := j.sizes[folder.Folder]
		if !known {
			size = limit.Size(ctx, folder.Path)
		}
		sizes[folder.Folder] = size
		used[folder.kind] += size
	}
	j.sizes = sizes
	var err error
	if j.settings.DatabaseURL == "" {
		used["logs"], err = j.store.LogBytes(ctx)
	}
	excess := func() int64 {
		return used["mirrors"] + used["caches"] + used["images"] + used["logs"] - j.settings.DiskBudget
	}
	dropLogs := func(before time.Time) {
		for dropped := 1; dropped > 0 && used["logs"] > 0 && excess() > 0 && err == nil; {
			var freed int64
			dropped, freed, err = j.store.DropClosed(ctx, before, excess())
			used["logs"] -= freed
		}
	}
	var failures error
	for _, folder := range folders {
		if dropLogs(folder.Used); excess() <= 0 || ctx.Err() != nil {
			break
		}
		if failure := lease.Evict(folder.Path); failure == nil {
			used[folder.kind] -= sizes[folder.Folder]
			j.log.Info("evicted to keep the disk budget", "folder", folder.Path, "bytes", sizes[folder.Folder])
		} else if !errors.Is(failure, lease.ErrHeld) {
			failures = errors.Join(failures, failure)
		}
	}
	if dropLogs(time.Now()); excess() > 0 && ctx.Err() == nil {
		j.log.Warn("what is in use exceeds HANDOFF_DISK_BUDGET", "bytes_over", excess())
	}
	for kind, bytes := range used {
		j.metrics.kept.WithLabelValues(kind).Set(float64(bytes))
	}
	return errors.Join(err, failures)
}
