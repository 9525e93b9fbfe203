// Package lease keeps a folder from being evicted while any process uses it,
// and remembers when it was last used. Both rest on a file beside the folder.
package lease

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/flock"
)

const (
	stampSuffix = ".used"
	goneSuffix  = ".gone"
)

// ErrHeld means that a folder is in use.
var ErrHeld = flock.ErrHeld

// Hold protects dir, which need not exist yet, until ctx ends.
func Hold(ctx context.Context, dir string) error {
	return flock.Retry(ctx, func() error {
		stamp, err := lock(dir, flock.Shared)
		if err == nil {
			touch(stamp)
			context.AfterFunc(ctx, func() {
				touch(stamp)
				unlock(stamp)
			})
		}
		return err
	})
}

// Evict removes dir, or gives ErrHeld. Nobody ever sees half of it, even after a crash.
func Evict(dir string) error {
	stamp, err := lock(dir, flock.Exclusive)
	if err != nil {
		return err
	}
	defer unlock(stamp)
	gone := dir + goneSuffix
	if err := os.RemoveAll(gone); err != nil {
		return err
	}
	if err := os.Rename(dir, gone); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(os.RemoveAll(gone), os.Remove(stamp.Name()))
}

// A Folder is one that can be evicted.
type Folder struct {
	Path string
	// Used is the zero time for what is left of an eviction that was cut short.
	Used time.Time
}

// List returns the folders in parent, if it exists.
func List(parent string) (folders []Folder) {
	entries, _ := os.ReadDir(parent)
	var paths []string
	for _, entry := range entries {
		paths = append(paths, filepath.Join(parent, strings.TrimSuffix(strings.TrimSuffix(entry.Name(), stampSuffix), goneSuffix)))
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		folder := Folder{Path: path}
		if info, err := os.Stat(path); err == nil {
			if stamp, err := os.Stat(path + stampSuffix); err == nil {
				info = stamp
			}
			folder.Used = info.ModTime()
		}
		if _, err := os.Stat(path + goneSuffix); err == nil {
			folder.Used = time.Time{}
		}
		folders = append(folders, folder)
	}
	return folders
}

func lock(dir string, mode flock.Mode) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return nil, err
	}
	stamp, err := os.OpenFile(dir+stampSuffix, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err = flock.Try(stamp, mode); err == nil && !inPlace(stamp) {
		err = ErrHeld
	}
	if err != nil {
		unlock(stamp)
		return nil, err
	}
	return stamp, nil
}

// inPlace is false if an eviction removed the stamp between its opening and its locking.
func inPlace(stamp *os.File) bool {
	opened, _ := stamp.Stat()
	named, err := os.Stat(stamp.Name())
	return err == nil && os.SameFile(opened, named)
}

func unlock(stamp *os.File) { _ = flock.Release(stamp) } // it ends with the process at the latest

func touch(stamp *os.File) {
	_ = os.Chtimes(stamp.Name(), time.Time{}, time.Now()) // an old stamp only brings the eviction forward
}
