package sandbox

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/handoff-gate/handoff/internal/sandbox/limit"
)

// runLimited runs a confined job under Spec.Limits, and names the one that made it fail.
func (w *Workspace) runLimited(ctx context.Context, j job) (status int, hit string, err error) {
	if j.group, err = limit.New(w.spec.Limits); err != nil {
		return 0, "", err
	}
	defer func() { err = cmp.Or(err, j.group.Close()) }()

	disk, folders := w.spec.Limits.Disk, []string{w.tree.files(), w.home.files(), w.tmp.files()}
	running, end := context.WithCancel(ctx)
	filled := make(chan bool, 1)
	if disk == 0 {
		filled <- false
	} else {
		disk += w.copied
		go func() {
			filled <- limit.WatchDisk(running, disk, folders...)
			end()
		}()
	}
	status, err = w.runConfined(running, j)
	end()
	switch {
	case <-filled:
		return killedStatus, "disk", nil
	case err != nil || status == 0:
		return status, "", err
	}
	if hit = j.group.Hit(); hit == "" && limit.OverDisk(ctx, disk, folders...) {
		hit = "disk"
	}
	return status, hit, nil
}

// measureSeeds returns the space that a new workspace takes where it has no overlays.
func (w *Workspace) measureSeeds() (size int64, err error) {
	if w.sandbox.overlay || w.sandbox.unconfined || w.spec.Limits.Disk == 0 {
		return 0, nil
	}
	for _, top := range []string{w.tree.files(), w.home.files()} {
		err := filepath.Walk(top, func(name string, info fs.FileInfo, err error) error {
			if err == nil && name != top {
				size += max(info.Sys().(*syscall.Stat_t).Blocks, 1) * 512
			}
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	return size, nil
}
