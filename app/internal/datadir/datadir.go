// Package datadir manages the data folder: who uses it, the git mirrors in it, and its size.
package datadir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/handoff-gate/handoff/app/internal/store"
)

// With less than minFreeBytes, a disk counts as full.
const minFreeBytes = 1 << 20

// ErrFull means that the disk has no space left.
var ErrFull = errors.New("the data folder's disk is full")

// A Dir is the absolute path of a data folder.
type Dir string

// Database is the path of the SQLite database.
func (d Dir) Database() string { return filepath.Join(string(d), "handoff.db") }

// Caches is the folder for the runner's caches and images.
func (d Dir) Caches() string { return filepath.Join(string(d), "caches") }

func (d Dir) mirrors() string { return filepath.Join(string(d), "mirrors") }

// mirror is a repository's mirror, or the folder with all the mirrors of an installation.
func (d Dir) mirror(scope store.Repository) string {
	path := filepath.Join(d.mirrors(), CacheName(scope))
	if scope.IsWholeInstallation() {
		return path
	}
	return path + ".git"
}

// CacheName is the relative path of a repository's or an installation's folder, among the caches and the mirrors.
func CacheName(scope store.Repository) string {
	name := strconv.FormatInt(scope.Installation, 10)
	if scope.IsWholeInstallation() {
		return name
	}
	return filepath.Join(name, strconv.FormatInt(scope.ID, 10))
}

// FreeBytes is the space left on the disk, if the system tells.
func (d Dir) FreeBytes() (free float64, known bool) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(string(d), &disk)
	return float64(disk.Bavail) * float64(disk.Bsize), err == nil && disk.Blocks > 0
}

// IsFull reports whether the disk is known to be full.
func (d Dir) IsFull() bool {
	free, known := d.FreeBytes()
	return known && free < minFreeBytes
}

// A WorkSlot is one process's own part of the data folder. Processes on PostgreSQL may share the rest.
type WorkSlot struct {
	// Dir is scratch space. The next process to take the slot clears it.
	Dir  string
	lock *flock.Flock
}

// TakeSlot takes the first free slot. If the folder is not shared, there is only one.
func (d Dir) TakeSlot(shared bool) (*WorkSlot, error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, fmt.Errorf("create the data folder: %w; set HANDOFF_DATA_DIR to a writable folder", err)
	}
	for number := 0; number == 0 || shared; number++ {
		if slot, err := d.trySlot(number); slot != nil || err != nil {
			return slot, err
		}
	}
	return nil, fmt.Errorf("another server is using %s: stop it, or set HANDOFF_DATA_DIR to another folder", d)
}

// trySlot returns nil if another process has the slot.
func (d Dir) trySlot(number int) (*WorkSlot, error) {
	suffix := ""
	if number > 0 {
		suffix = fmt.Sprint("-", number)
	}
	lock := flock.New(filepath.Join(string(d), "lock"+suffix))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	}
	if !locked {
		return nil, nil
	}
	return &WorkSlot{Dir: filepath.Join(string(d), "work"+suffix), lock: lock}, nil
}

// Check fails if the data folder has been removed, even if something has made a new one since.
func (s *WorkSlot) Check() error {
	held, _ := s.lock.Stat() // without either, they are not the same
	current, _ := os.Stat(s.lock.Path())
	if !os.SameFile(held, current) {
		return errors.New("the data folder is gone or has been replaced: restart the server")
	}
	return nil
}

// Release frees the slot.
func (s *WorkSlot) Release() error { return s.lock.Unlock() }
