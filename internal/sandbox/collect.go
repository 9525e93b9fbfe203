package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// NewFiles returns the matching regular files that the last Run wrote in the
// tree, outside .git, by relative path. More than limit bytes in all is an error.
func (w *Workspace) NewFiles(match func(path string) bool, limit int64) (map[string][]byte, error) {
	found := map[string][]byte{}
	if w.lastRun.IsZero() {
		return found, nil
	}
	files, err := w.tree.open()
	if err != nil {
		return nil, fmt.Errorf("read new files: %w", err)
	}
	defer files.Close()
	left := limit
	err = walk(files, ".", func(name string, info fs.FileInfo) (err error) {
		switch {
		case name == ".git":
			return fs.SkipDir
		case info.IsDir():
			return unlock(files, name, info)
		case !info.Mode().IsRegular() || !changeTime(info).After(w.lastRun) || !match(name):
			return nil
		}
		if left -= info.Size(); left < 0 {
			return fmt.Errorf("they hold more than %d bytes", limit)
		}
		if err = unlock(files, name, info); err == nil {
			found[name], err = files.ReadFile(name)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read new files: %w", err)
	}
	return found, nil
}

// markRun reads the filesystem's clock from a file just written, then waits for
// its next tick, so that no file can be on both sides of the start of a run.
func (w *Workspace) markRun(name string) error {
	w.lastRun = time.Time{}
	for {
		info, err := w.root.Stat(name)
		if err != nil {
			return err
		}
		switch now := changeTime(info); {
		case w.lastRun.IsZero():
			w.lastRun = now
		case !now.Equal(w.lastRun):
			return nil
		default:
			time.Sleep(time.Millisecond)
		}
		if err := w.root.Chtimes(name, time.Time{}, time.Now()); err != nil {
			return err
		}
	}
}

// KeepHome saves a workspace's HOME as a seed for Spec.Home. The folder dest
// must not exist; it appears whole or not at all. An unconfined workspace has no
// HOME of its own, and gives an empty seed.
func (s *Sandbox) KeepHome(w *Workspace, dest string) error {
	partial, err := os.MkdirTemp(filepath.Dir(dest), ".partial-")
	if err != nil {
		return fmt.Errorf("keep HOME: %w", err)
	}
	if !s.unconfined {
		err = w.home.flatten(partial)
	}
	if err == nil {
		err = os.Rename(partial, dest)
	}
	if err != nil {
		return fmt.Errorf("keep HOME: %w", errors.Join(err, removePath(partial)))
	}
	return nil
}

// flatten copies the layer, as a command sees it, into dest.
func (l layer) flatten(dest string) error {
	files, err := l.open()
	if err != nil {
		return err
	}
	defer files.Close()
	to, err := os.OpenRoot(dest)
	if err != nil {
		return err
	}
	defer to.Close()
	if err := unlockAll(files, "."); err != nil {
		return err
	}
	if err := (copier{from: files, to: to}).copyChildren(context.Background(), "."); err != nil || !l.overlay {
		return err
	}
	seed, err := os.OpenRoot(l.seed)
	if err != nil {
		return err
	}
	defer seed.Close()
	rest := copier{from: seed, to: to}
	return walk(seed, ".", func(name string, info fs.FileInfo) error {
		over, err := files.Lstat(name)
		if errors.Is(err, fs.ErrNotExist) {
			if err := rest.copy(context.Background(), name); err != nil {
				return err
			}
			return fs.SkipDir
		} else if err != nil {
			return err
		}
		if !info.IsDir() || !over.IsDir() {
			return fs.SkipDir
		}
		dir, err := files.Open(name)
		if err != nil {
			return err
		}
		defer dir.Close()
		if isOpaque(dir) {
			return fs.SkipDir
		}
		return nil
	})
}
