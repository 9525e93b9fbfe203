package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	lockFile = "handoff-lock"
	// dirtyFile is there while git writes, so it outlives a write that was killed.
	dirtyFile = "handoff-dirty"
	readyFile = "handoff-ready"
	lfsFolder = "lfs"
	// Each git process opens every pack. With a hundred it takes twice as long.
	maxPacks = 16
)

// Mirror opens the bare repository in dir. It starts an empty one if that is absent or damaged.
func Mirror(ctx context.Context, dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	r := &Repo{root: dir, gitDir: dir, common: dir, format: "sha1", fetches: true, limits: defaultLimits()}
	r.mirror = &mirrorID{dir: dir, created: creationTime(dir)}
	if r.looksWhole() {
		return r, nil
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		_ = os.Remove(dir) // the next step says what is wrong
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	lock, err := r.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	r.mirror.created = creationTime(dir)
	if err = r.inspect(ctx); errors.Is(err, ErrDamaged) {
		err = r.create(ctx)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// create replaces all that the folder holds. Files from Git LFS stay, since each use checks their hash.
func (r *Repo) create(ctx context.Context) error {
	ready := filepath.Join(r.gitDir, readyFile)
	if err := os.RemoveAll(ready); err != nil { // first, so that those who have it open stop
		return err
	}
	r.mirror.created = 0
	entries, err := os.ReadDir(r.gitDir)
	for _, entry := range entries {
		if entry.Name() != lockFile && entry.Name() != lfsFolder {
			err = errors.Join(err, os.RemoveAll(filepath.Join(r.gitDir, entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	// The sandbox's user reads the objects, whatever our umask.
	_, err = r.run(ctx, "init", "--quiet", "--bare", "--template=", "--shared=0644", "--object-format=sha1")
	if err != nil {
		return err
	}
	if err := os.WriteFile(ready, nil, 0o644); err != nil {
		return err
	}
	r.mirror.created = creationTime(r.gitDir)
	return r.writeSeal()
}

func (r *Repo) openLock() (*os.File, error) {
	return os.OpenFile(filepath.Join(r.gitDir, lockFile), os.O_CREATE|os.O_RDWR, 0o600)
}

// lock makes the caller the mirror's only writer, until it closes the file.
func (r *Repo) lock(ctx context.Context) (*os.File, error) {
	lock, err := r.openLock()
	if err != nil {
		return nil, err
	}
	if err := waitForLock(ctx, lock); err != nil {
		return nil, errors.Join(fmt.Errorf("lock the mirror: %w", err), lock.Close())
	}
	return lock, nil
}

// write runs change as the mirror's only writer.
func (r *Repo) write(ctx context.Context, change func(lock *os.File) error) error {
	lock, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := r.inspect(ctx); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(r.gitDir, dirtyFile), nil, 0o600); err != nil {
		return err
	}
	err = change(lock)
	// After a failure, the leftovers go now, to free the disk. What stays unsealed is inspected in full.
	if err != nil && (r.removeLeftovers() != nil || errors.Is(err, ErrDamaged)) {
		return err
	}
	return errors.Join(err, r.writeSeal())
}

// removeLeftovers deletes the lock files and partial packs of a killed git.
func (r *Repo) removeLeftovers() error {
	return filepath.WalkDir(r.gitDir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		name := d.Name()
		temporary := strings.HasPrefix(name, "tmp_") || strings.HasPrefix(name, ".tmp-")
		partialPack := filepath.Dir(path) == r.packDir() && (temporary || strings.HasSuffix(name, ".keep"))
		if strings.HasSuffix(name, ".lock") || partialPack {
			return os.Remove(path)
		}
		return nil
	})
}

func (r *Repo) packDir() string { return filepath.Join(r.ObjectsDir(), "pack") }

// packs counts the mirror's packs, and their bytes with any still arriving.
func (r *Repo) packs() (count int, size int64) {
	files, _ := os.ReadDir(r.packDir())
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			size += info.Size()
		}
		if strings.HasSuffix(file.Name(), ".pack") {
			count++
		}
	}
	return count, size
}

// compact joins the small packs that fetches leave, one each, and leaves the large ones alone.
// It drops no object, since a running check may be using any of them.
func (r *Repo) compact(ctx context.Context, lock *os.File) error {
	if count, _ := r.packs(); count <= maxPacks {
		return nil
	}
	c := r.command(ctx, "repack", "--geometric=2", "-d", "-q", "-n", "--no-write-bitmap-index")
	c.ExtraFiles = []*os.File{lock}
	if err := c.wrapError(c.Run()); err != nil {
		return err
	}
	_, err := r.run(ctx, "pack-refs", "--all")
	return err
}

// waitForLock polls, because a blocked flock cannot be cancelled. It does not use
// gofrs/flock, which hides its file: git must inherit the lock, since git may outlive us.
func waitForLock(ctx context.Context, file *os.File) error {
	for {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
}
