package sandbox

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"
)

// Restore puts tracked files and .git back, and keeps untracked files, HOME and
// /tmp. It returns the tracked paths that were removed or whose content, type or
// executable bit changed, sorted.
func (w *Workspace) Restore() (changed []string, err error) {
	c, err := w.sandbox.openCopier(w.tree)
	if err != nil {
		return nil, fmt.Errorf("restore workspace: %w", err)
	}
	defer c.close()
	r := restorer{copier: c, overlay: w.tree.overlay, inPlace: w.loan != nil}
	err = r.folder(".", !r.overlay)
	if err == nil {
		err = w.sandbox.backend.AfterRestore(w)
	}
	if err != nil {
		return nil, fmt.Errorf("restore workspace: %w", err)
	}
	w.needsRestore = false
	slices.Sort(r.changed)
	return r.changed, nil
}

type restorer struct {
	copier
	overlay bool
	// inPlace is set for a job's folder, whose files have the modes of its own umask.
	inPlace bool
	changed []string
}

// folder restores a folder's entries. If complete, the copy's folder holds all
// that a command saw there; otherwise, only an overlay's differences.
func (r *restorer) folder(dir string, complete bool) error {
	listed := r.to
	if complete {
		listed = r.from
	}
	names, err := children(listed, dir)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := r.entry(name, complete); err != nil {
			return err
		}
	}
	return nil
}

func (r *restorer) entry(name string, complete bool) error {
	want, err := r.from.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // untracked
	}
	if err != nil {
		return err
	}
	if path.Base(name) == ".git" { // a submodule has one too
		return r.putBack(name)
	}
	got, err := r.to.Lstat(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err != nil || got.Mode().Type() != want.Mode().Type() {
		return errors.Join(r.reportAll(name), r.putBack(name))
	}
	if want.IsDir() {
		return r.subfolder(name, want, got, complete)
	}
	same, err := r.sameFile(name, want, got)
	if err != nil {
		return err
	}
	if !same {
		r.changed = append(r.changed, name)
	} else if r.inPlace || (!r.overlay && want.Mode() == got.Mode()) {
		return nil
	}
	return r.putBack(name)
}

func (r *restorer) subfolder(name string, want, got fs.FileInfo, complete bool) error {
	if mode := want.Mode().Perm() | 0o700; got.Mode().Perm() != mode {
		if err := r.to.Chmod(name, mode); err != nil {
			return err
		}
	}
	if r.overlay {
		dir, err := r.to.Open(name)
		if err != nil {
			return err
		}
		if isOpaque(dir) {
			complete = true
			err = unix.Fremovexattr(int(dir.Fd()), opaqueAttr)
		}
		if err := errors.Join(err, dir.Close()); err != nil {
			return err
		}
	}
	return r.folder(name, complete)
}

// putBack drops the copy's version. In an overlay, that uncovers the original.
func (r *restorer) putBack(name string) error {
	if err := removeAll(r.to, name); err != nil || r.overlay {
		return err
	}
	return r.copy(context.Background(), name)
}

func (r *restorer) reportAll(name string) error {
	return walk(r.from, name, func(name string, info fs.FileInfo) error {
		if !info.IsDir() {
			r.changed = append(r.changed, name)
		}
		return nil
	})
}

// sameFile compares the content and the executable bit of two files or links.
func (c copier) sameFile(name string, want, got fs.FileInfo) (bool, error) {
	executableBitChanged := (want.Mode()^got.Mode())&0o100 != 0
	if want.Size() != got.Size() || executableBitChanged {
		return false, nil
	}
	if err := makeAccessible(c.to, name, got); err != nil {
		return false, err
	}
	before, err := fingerprint(c.from, name, want)
	if err != nil {
		return false, err
	}
	after, err := fingerprint(c.to, name, got)
	return bytes.Equal(before, after), err
}

func fingerprint(root *os.Root, name string, info fs.FileInfo) ([]byte, error) {
	if !info.Mode().IsRegular() {
		target, err := root.Readlink(name)
		return []byte(target), err
	}
	f, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return sum.Sum(nil), err
}
