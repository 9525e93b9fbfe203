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
	// Each git process opens every pack. With a hundred it takes twice as long.
	maxPacks = 16
)

// Mirror opens the bare repository in dir, and creates it if it is absent.
func Mirror(ctx context.Context, dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	r := &Repo{root: dir, gitDir: dir, common: dir, format: "sha1", fetches: true, limits: defaultLimits()}
	ready := filepath.Join(dir, readyFile)
	if exists(ready) {
		return r, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	err = r.write(ctx, func(*os.File) error {
		if exists(ready) {
			return nil
		}
		// The sandbox's user reads the objects, whatever our umask.
		_, err := r.run(ctx, "init", "--quiet", "--bare", "--template=", "--shared=0644", "--object-format=sha1")
		if err != nil {
			return err
		}
		return os.WriteFile(ready, nil, 0o644)
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// write runs change as the mirror's only writer.
func (r *Repo) write(ctx context.Context, change func(lock *os.File) error) error {
	lock, err := os.OpenFile(filepath.Join(r.gitDir, lockFile), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := waitForLock(ctx, lock); err != nil {
		return fmt.Errorf("lock the mirror: %w", err)
	}
	dirty := filepath.Join(r.gitDir, dirtyFile)
	if exists(dirty) {
		if err := r.removeLeftovers(); err != nil {
			return err
		}
	}
	if err := os.WriteFile(dirty, nil, 0o600); err != nil {
		return err
	}
	if err := change(lock); err != nil {
		_ = r.removeLeftovers() // frees the disk now; the next writer tries again
		return err
	}
	return os.Remove(dirty)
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
