package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// Spec describes a workspace.
type Spec struct {
	// Tree is a prepared checkout with .git. It is never modified, and may
	// serve several workspaces at once. Every file in it counts as tracked.
	Tree string
	// Objects is a git objects folder, shown read-only at ObjectsPath.
	Objects string
	// Home optionally seeds HOME, copy-on-write.
	Home string
	// Env is added to the environment last.
	Env map[string]string
}

// Workspace is a throwaway copy of a tree, with a HOME and a /tmp. Its methods
// must not be called concurrently.
type Workspace struct {
	sandbox         *Sandbox
	spec            Spec
	root            *os.Root
	tree, home, tmp layer
	lastRun         time.Time // by the filesystem's clock
}

// A layer is a folder that commands can write to.
type layer struct {
	dir     string // holds "files" and an overlay's "work"
	seed    string // the initial content, if any
	overlay bool   // "files" holds only what differs from the seed
}

func (l layer) files() string { return filepath.Join(l.dir, "files") }

// open gives access to the layer's files, even if a command locked the folder.
func (l layer) open() (*os.Root, error) {
	if err := os.Chmod(l.files(), 0o755); err != nil {
		return nil, err
	}
	return os.OpenRoot(l.files())
}

// Open makes a workspace. The caller must close it.
func (s *Sandbox) Open(ctx context.Context, spec Spec) (*Workspace, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := spec.normalize(); err != nil {
		return nil, fmt.Errorf("open workspace: %w", err)
	}
	dir, err := os.MkdirTemp(s.dir, scratchPrefix)
	if err != nil {
		return nil, fmt.Errorf("open workspace: %w", err)
	}
	w := &Workspace{sandbox: s, spec: spec}
	if err := w.populate(ctx, dir); err != nil {
		return nil, fmt.Errorf("open workspace: %w", errors.Join(err, removePath(dir)))
	}
	return w, nil
}

func (spec *Spec) normalize() error {
	if spec.Tree == "" {
		return errors.New("no tree given")
	}
	for _, dir := range []*string{&spec.Tree, &spec.Objects, &spec.Home} {
		if *dir == "" {
			continue
		}
		abs, err := filepath.Abs(*dir)
		if err != nil {
			return err
		}
		if *dir, err = filepath.EvalSymlinks(abs); err != nil {
			return err
		}
	}
	spec.Env = maps.Clone(spec.Env)
	for name, value := range spec.Env {
		// A NUL would end the argument and start a bubblewrap option.
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return fmt.Errorf("environment variable %q has an invalid name or a NUL in its value", name)
		}
	}
	return nil
}

func (w *Workspace) populate(ctx context.Context, dir string) (err error) {
	s := w.sandbox
	if w.tree, err = s.newLayer(ctx, filepath.Join(dir, "tree"), w.spec.Tree); err != nil {
		return err
	}
	if s.unconfined {
		err = w.relinkObjects()
	} else if w.home, err = s.newLayer(ctx, filepath.Join(dir, "home"), w.spec.Home); err == nil {
		w.tmp, err = s.newLayer(ctx, filepath.Join(dir, "tmp"), "")
	}
	if err != nil {
		return err
	}
	w.root, err = os.OpenRoot(dir)
	return err
}

func (s *Sandbox) newLayer(ctx context.Context, dir, seed string) (layer, error) {
	l := layer{dir: dir, seed: seed, overlay: s.overlay && seed != ""}
	if err := os.MkdirAll(l.files(), 0o755); err != nil {
		return l, err
	}
	if s.guest != nil {
		if err := os.Chown(l.files(), guestID, guestID); err != nil {
			return l, err
		}
	}
	if l.overlay {
		return l, os.Mkdir(filepath.Join(dir, "work"), 0o700)
	}
	if seed == "" {
		return l, nil
	}
	c, err := s.openCopier(l)
	if err != nil {
		return l, err
	}
	defer c.close()
	return l, c.copyChildren(ctx, ".")
}

// relinkObjects points an unconfined copy at the objects' real place.
func (w *Workspace) relinkObjects() error {
	const alternates = ".git/objects/info/alternates"
	if w.spec.Objects == "" {
		return nil
	}
	files, err := w.tree.open()
	if err != nil {
		return err
	}
	defer files.Close()
	if _, err := files.Lstat(path.Dir(alternates)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return files.WriteFile(alternates, []byte(w.spec.Objects+"\n"), 0o644)
}

// Close removes everything that the workspace holds.
func (w *Workspace) Close() error {
	if err := errors.Join(w.root.Close(), removePath(w.root.Name())); err != nil {
		return fmt.Errorf("remove workspace: %w", err)
	}
	return nil
}
