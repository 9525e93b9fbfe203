package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// maxKeptDepth bounds the folders that are open at once.
const maxKeptDepth = 200

// KeepHome saves a workspace's HOME, with its seed, for Spec.Home. The folder
// dest must not exist; it appears whole or not at all. The files are moved, so
// the workspace runs no more commands. On the host backend a workspace has no HOME of
// its own, and gives an empty seed.
func (s *Sandbox) KeepHome(w *Workspace, dest string) error {
	if err := w.keep(w.home, w.home.seed, "", dest); err != nil {
		return fmt.Errorf("keep HOME: %w", err)
	}
	return nil
}

// KeepTree saves a workspace's untracked files, with those of its Spec.Extra,
// for Spec.Extra. Call it after Restore. As with KeepHome, dest must not exist
// and the workspace runs no more commands; one workspace can serve both.
func (s *Sandbox) KeepTree(w *Workspace, dest string) error {
	if err := w.keep(w.tree, w.tree.extra, w.tree.seed, dest); err != nil {
		return fmt.Errorf("keep the tree's new files: %w", err)
	}
	return nil
}

func (w *Workspace) keep(l layer, seed, tracked, dest string) error {
	partial, err := os.MkdirTemp(filepath.Dir(dest), ".partial-")
	if err != nil {
		return err
	}
	w.movedOut = true
	if l.dir != "" {
		err = l.moveTo(partial, seed, tracked)
	}
	if err == nil {
		err = os.Rename(partial, dest)
	}
	if err != nil {
		return errors.Join(err, Remove(partial))
	}
	return nil
}

func (l layer) moveTo(dest, seed, tracked string) (err error) {
	var k keeper
	defer k.close()
	k.written, err = l.open()
	if err != nil {
		return err
	}
	if !l.overlay {
		seed = "" // the copy holds all of it
	}
	for root, name := range map[**os.Root]string{&k.dest: dest, &k.seed: seed, &k.tracked: tracked} {
		if name == "" {
			continue
		}
		*root, err = os.OpenRoot(name)
		if err != nil {
			return err
		}
	}
	return k.merge(0)
}

// A keeper merges one folder into dest. Only dest is never nil.
type keeper struct {
	written *os.Root // what commands wrote: moved, so that no inode stays shared with them
	seed    *os.Root // what lay beneath: never written to, so hard-linked
	tracked *os.Root // what to leave out
	dest    *os.Root
}

func (k *keeper) close() {
	for _, root := range []*os.Root{k.written, k.seed, k.tracked, k.dest} {
		if root != nil {
			_ = root.Close()
		}
	}
}

func (k *keeper) merge(depth int) error {
	if depth > maxKeptDepth {
		return fmt.Errorf("folders are nested more than %d deep", maxKeptDepth)
	}
	to, err := k.dest.Open(".")
	if err != nil {
		return err
	}
	defer to.Close()
	seen := map[string]bool{}
	if depth == 0 && k.tracked != nil {
		seen[".git"] = true
	}
	for _, source := range []*os.Root{k.written, k.seed} {
		if source == nil {
			continue
		}
		from, err := source.Open(".")
		if err != nil {
			return err
		}
		defer from.Close()
		names, err := from.Readdirnames(0)
		if err != nil {
			return err
		}
		opaque := source == k.written && isOpaque(from)
		for _, name := range names {
			if seen[name] {
				continue
			}
			seen[name] = true
			info, err := source.Lstat(name)
			if err != nil {
				return err
			}
			if info.IsDir() {
				err = k.subfolder(source, info, opaque, depth)
			} else if lookUp(k.tracked, name) == nil {
				err = k.file(source, info, int(from.Fd()), int(to.Fd()))
			}
			if err != nil {
				return err
			}
		}
		if opaque {
			break
		}
	}
	return nil
}

// lookUp returns nil if there is no such entry.
func lookUp(dir *os.Root, name string) fs.FileInfo {
	if dir == nil {
		return nil
	}
	info, _ := dir.Lstat(name)
	return info
}

func (k *keeper) subfolder(source *os.Root, info fs.FileInfo, hidesSeed bool, depth int) error {
	name := info.Name()
	tracked := lookUp(k.tracked, name)
	if tracked != nil && !tracked.IsDir() {
		return nil
	}
	mode := (info.Mode().Perm() & 0o755) | 0o700
	if err := errors.Join(makeAccessible(source, name, info), k.dest.Mkdir(name, mode)); err != nil {
		return err
	}
	sub := *k
	if source != k.written {
		sub.written = nil
	}
	if hidesSeed {
		sub.seed = nil
	}
	var errs []error
	for _, root := range []**os.Root{&sub.written, &sub.seed, &sub.tracked, &sub.dest} {
		parent := *root
		*root = nil
		if entry := lookUp(parent, name); entry != nil && entry.IsDir() {
			var err error
			*root, err = parent.OpenRoot(name)
			errs = append(errs, err)
		}
	}
	defer sub.close()
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if err := sub.merge(depth + 1); err != nil {
		return err
	}
	if tracked != nil {
		_ = k.dest.Remove(name) // only if it gained nothing
	}
	return nil
}

// file keeps a regular file or a link. Whiteouts, devices, pipes and sockets stay behind.
func (k *keeper) file(source *os.Root, info fs.FileInfo, from, to int) error {
	name := info.Name()
	mode := info.Mode()
	if !mode.IsRegular() && mode.Type() != fs.ModeSymlink {
		return nil
	}
	var err error
	if source == k.seed {
		err = unix.Linkat(from, name, to, name, 0)
	} else {
		safeMode := (mode & 0o755) | 0o400 // readable, not setuid, and not writable by others
		if mode.IsRegular() && mode != safeMode {
			if err := source.Chmod(name, safeMode); err != nil {
				return err
			}
		}
		err = unix.Renameat(from, name, to, name)
		if err == nil && os.Geteuid() == 0 {
			return k.dest.Lchown(name, 0, os.Getegid()) // it was the guest's
		}
	}
	if err != nil {
		// Another filesystem, or too many links.
		return copier{from: source, to: k.dest}.copy(context.Background(), name)
	}
	return nil
}
