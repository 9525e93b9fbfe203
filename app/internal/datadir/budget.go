package datadir

import (
	"context"
	"errors"
	"time"

	"github.com/handoff-gate/handoff/internal/lease"
	"github.com/handoff-gate/handoff/internal/sandbox/limit"
)

// usage is the bytes in use, by kind.
type usage map[string]int64

func (u usage) over(budget int64) int64 {
	return u["mirrors"] + u["caches"] + u["images"] + u["logs"] - budget
}

// A logDeleter deletes logs from before a time, until it has freed enough bytes.
type logDeleter func(ctx context.Context, before time.Time, enough int64) (freed int64, err error)

// keepBudget deletes folders and logs, in the order of their last use, until the rest fits the budget.
func (j *Janitor) keepBudget(ctx context.Context) (err error) {
	budget := j.Settings.DiskBudget
	folders := j.Folders()
	used := j.measure(ctx, folders)
	if j.Settings.DatabaseURL == "" {
		used["logs"], err = j.DB.LogBytes(ctx)
	}
	deleteLogs := func(before time.Time) {
		for _, deleteSome := range []logDeleter{j.DB.PastReports.DeleteLogs, j.DB.DeleteClosedLogs} {
			if used["logs"] > 0 && used.over(budget) > 0 {
				freed, deleteErr := deleteSome(ctx, before, used.over(budget))
				used["logs"] -= freed
				err = errors.Join(err, deleteErr)
			}
		}
	}
	for _, folder := range folders {
		deleteLogs(folder.Used)
		if used.over(budget) <= 0 || ctx.Err() != nil {
			break
		}
		deleted, evictErr := evict(folder)
		err = errors.Join(err, evictErr)
		if deleted {
			used[folder.Kind] -= j.sizes[folder.Folder]
			j.Log.Info("evicted to keep the disk budget", "folder", folder.Path, "bytes", j.sizes[folder.Folder])
		}
	}
	deleteLogs(time.Now())
	if used.over(budget) > 0 && ctx.Err() == nil {
		j.Log.Warn("what is in use exceeds HANDOFF_DISK_BUDGET", "bytes_over", used.over(budget))
	}
	for kind, bytes := range used {
		j.Metrics.DiskUsed.WithLabelValues(kind).Set(float64(bytes))
	}
	return err
}

func (j *Janitor) measure(ctx context.Context, folders []Folder) usage {
	used := usage{"mirrors": 0, "caches": 0, "images": 0}
	sizes := make(map[lease.Folder]int64, len(folders))
	for _, folder := range folders {
		size, known := j.sizes[folder.Folder]
		if !known {
			size = limit.Size(ctx, folder.Path)
		}
		sizes[folder.Folder] = size
		used[folder.Kind] += size
	}
	j.sizes = sizes
	return used
}
