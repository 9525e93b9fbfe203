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
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/sandbox/limit"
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
	// Extra is a folder from KeepTree. Its files join the tree, copy-on-write and
	// untracked. Where both have a path, Tree's wins.
	Extra string
	// Env is added to the environment, before Command.Env.
	Env map[string]string
	// Files shows host files read-only, by their inside paths under /run/handoff.
	// Unconfined, a variable that holds such a path gets the host's instead.
	Files map[string]string
	// Services are started before each command.
	Services []Service
	// Root is an unpacked image, shown read-only in place of the host's system
	// folders and toolchains. RootEnv is its NAME=value list.
	Root    string
	RootEnv []string
	// Limits bound each confined command, with its services. Disk counts all that
	// the workspace's commands wrote.
	Limits limit.Limits
}

// Workspace is a throwaway copy of a tree, with a HOME and a /tmp. Its methods
// must not be called concurrently.
type Workspace struct {
	sandbox         *Sandbox
	spec            Spec
	root            *os.Root
	tree, home, tmp layer
	lastRun         time.Time // by the filesystem's clock
	image           []mount   // Spec.Root, if any
	copied          int64     // bytes of seeds, which Limits.Disk leaves out
	imageBash       string
	spent           bool // its files were moved out
}

// A layer is a folder that commands can write to.
type layer struct {
	dir     string // holds "files" and an overlay's "work"
	seed    string // the initial content, if any
	extra   string // more of it, beneath the seed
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
	for _, dir := range []*string{&spec.Tree, &spec.Objects, &spec.Home, &spec.Extra, &spec.Root} {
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
	files := map[string]string{}
	for inside, host := range spec.Files {
		if path.Clean(inside) != inside || !strings.HasPrefix(inside, ownPath+"/") || strings.Contains(inside, "\x00") ||
			withinAny(inside, []string{ObjectsPath, scriptPath, helperPath}) {
			return fmt.Errorf("%q is not a free path under %s", inside, ownPath)
		}
		abs, err := filepath.Abs(host)
		if err != nil {
			return err
		}
		if info, err := os.Stat(abs); err != nil {
			return err
		} else if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", host)
		}
		files[inside] = resolve(abs)
	}
	spec.Files, spec.Env, spec.RootEnv = files, maps.Clone(spec.Env), slices.Clone(spec.RootEnv)
	var err error
	if spec.Services, err = completeServices(spec.Services); err != nil {
		return err
	}
	return errors.Join(checkEnv(spec.Env), checkEnv(imageEnv(spec.RootEnv)))
}

func checkEnv(env map[string]string) error {
	for name, value := range env {
		// A NUL would end the argument and start a bubblewrap option.
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return fmt.Errorf("environment variable %q has an invalid name or a NUL in its value", name)
		}
	}
	return nil
}

func (w *Workspace) populate(ctx context.Context, dir string) (err error) {
	s := w.sandbox
	if w.spec.Root != "" {
		if err := w.useImage(); err != nil {
			return err
		}
	}
	if w.tree, err = s.newLayer(ctx, filepath.Join(dir, "tree"), w.spec.Tree, w.spec.Extra); err != nil {
		return err
	}
	if s.unconfined {
		err = w.relinkObjects()
	} else if w.home, err = s.newLayer(ctx, filepath.Join(dir, "home"), w.spec.Home, ""); err == nil {
		w.tmp, err = s.newLayer(ctx, filepath.Join(dir, "tmp"), "", "")
	}
	if err != nil {
		return err
	}
	if w.copied, err = w.measureSeeds(); err != nil {
		return err
	}
	w.root, err = os.OpenRoot(dir)
	return err
}

func (s *Sandbox) newLayer(ctx context.Context, dir, seed, extra string) (layer, error) {
	l := layer{dir: dir, seed: seed, extra: extra, overlay: s.overlay && seed != ""}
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
	if err := c.copyChildren(ctx, "."); err != nil || extra == "" {
		return l, err
	}
	beneath := c
	if beneath.from, err = os.OpenRoot(extra); err != nil {
		return l, err
	}
	defer beneath.from.Close()
	return l, beneath.copyMissing(ctx)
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
