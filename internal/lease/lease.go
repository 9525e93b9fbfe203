// Package lease keeps a folder from being evicted while any process uses it,
// and remembers when it was last used. Both use a stamp file beside the folder.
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

	"github.com/gofrs/flock"
)

const (
	stampSuffix = ".used"
	goneSuffix  = ".gone"
	retryDelay  = 10 * time.Millisecond
)

// ErrHeld means that a folder is in use.
var ErrHeld = errors.New("it is in use")

// Hold protects dir, which need not exist yet, until ctx ends.
func Hold(ctx context.Context, dir string) error {
	stamp, err := lock(dir, (*flock.Flock).TryRLock)
	for errors.Is(err, ErrHeld) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(retryDelay):
			stamp, err = lock(dir, (*flock.Flock).TryRLock)
		}
	}
	if err != nil {
		return err
	}
	touch(stamp)
	context.AfterFunc(ctx, func() {
		defer stamp.Close()
		touch(stamp)
	})
	return nil
}

// Evict removes dir, or returns ErrHeld. Nobody ever sees half of it, even after a crash.
func Evict(dir string) error {
	stamp, err := lock(dir, (*flock.Flock).TryLock)
	if err != nil {
		return err
	}
	defer stamp.Close()
	gone := dir + goneSuffix
	if err := os.RemoveAll(gone); err != nil {
		return err
	}
	if err := os.Rename(dir, gone); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(os.RemoveAll(gone), os.Remove(stamp.Path()))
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
		name := strings.TrimSuffix(strings.TrimSuffix(entry.Name(), stampSuffix), goneSuffix)
		paths = append(paths, filepath.Join(parent, name))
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

// lock locks the stamp file beside dir, or returns ErrHeld.
func lock(dir string, try func(*flock.Flock) (bool, error)) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return nil, err
	}
	stamp := flock.New(dir+stampSuffix, flock.SetFlag(os.O_CREATE|os.O_RDWR))
	locked, err := try(stamp)
	if err != nil {
		return nil, err
	}
	// An eviction may have removed the stamp after we opened it and before we locked it.
	opened, _ := stamp.Stat()
	current, _ := os.Stat(stamp.Path())
	if !locked || !os.SameFile(opened, current) {
		_ = stamp.Close()
		return nil, ErrHeld
	}
	return stamp, nil
}

func touch(stamp *flock.Flock) {
	_ = os.Chtimes(stamp.Path(), time.Time{}, time.Now()) // an old stamp only makes the eviction come sooner
}
