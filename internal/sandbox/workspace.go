package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	// Objects are a git objects folder and those that it borrows from, shown read-only at ObjectsPaths.
	Objects []string
	// Home optionally seeds HOME, copy-on-write.
	Home string
	// Extra is a folder from KeepTree. Its files join the tree, copy-on-write and
	// untracked. Where both have a path, Tree's wins.
	Extra string
	// Env is added to the environment, before Command.Env.
	Env map[string]string
	// Files shows host files read-only, by their inside paths under /run/handoff.
	// On the host backend, a variable that holds such a path gets the real path instead.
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
	// InCopy keeps the workspace out of the JobFolder. SparesBuilds gives it copies of the job's build folders.
	InCopy, SparesBuilds bool
}

// ObjectsPaths says where commands see each of the Objects.
func (spec *Spec) ObjectsPaths() []string {
	paths := []string{ObjectsPath}
	for i := 1; i < len(spec.Objects); i++ {
		paths = append(paths, fmt.Sprint(borrowedPath, "/", i))
	}
	return paths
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
	seedBytes       int64     // the size of the copied seeds, which does not count towards Limits.Disk
	imageBash       string
	movedOut        bool  // by KeepTree or KeepHome
	loan            *loan // set if the tree is a job's folder
	needsRestore    bool
}

// A layer is a folder that commands can write to.
type layer struct {
	dir     string // holds "files" and an overlay's "work"
	seed    string // the initial content, if any
	extra   string // more of it, beneath the seed
	overlay bool   // "files" holds only what differs from the seed
	inPlace string // a folder that stands in for "files"
}

func (l layer) files() string { return cmp.Or(l.inPlace, filepath.Join(l.dir, "files")) }

// open gives access to the layer's files, even if a command took away the folder's permissions.
func (l layer) open() (*os.Root, error) {
	if err := os.Chmod(l.files(), 0o755); err != nil {
		return nil, err
	}
	return os.OpenRoot(l.files())
}

func (l layer) remove(name string) error {
	files, err := l.open()
	if err != nil {
		return err
	}
	defer files.Close()
	return removeAll(files, name)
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
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("open workspace: %w", errors.Join(err, Remove(dir)))
	}
	w := &Workspace{sandbox: s, spec: spec, root: root}
	if s.job != nil && !spec.InCopy {
		err = s.job.lend(ctx, w)
	} else {
		w.tree, err = w.newLayer(ctx, "tree", spec.Tree, spec.Extra)
	}
	if err == nil {
		err = s.backend.Prepare(ctx, w)
	}
	if err != nil {
		return nil, fmt.Errorf("open workspace: %w", errors.Join(err, w.Close()))
	}
	return w, nil
}

// normalize checks the spec, makes its paths absolute and copies what the caller might change.
func (spec *Spec) normalize() (err error) {
	if spec.Tree == "" {
		return errors.New("no tree given")
	}
	dirs := []*string{&spec.Tree, &spec.Home, &spec.Extra, &spec.Root}
	spec.Objects = slices.Clone(spec.Objects)
	for i := range spec.Objects {
		dirs = append(dirs, &spec.Objects[i])
	}
	for _, dir := range dirs {
		if *dir == "" {
			continue
		}
		*dir, err = realPath(*dir)
		if err != nil {
			return err
		}
	}
	files := map[string]string{}
	for inside, outside := range spec.Files {
		wellFormed := path.Clean(inside) == inside && !strings.Contains(inside, "\x00")
		taken := withinAny(inside, []string{ObjectsPath, borrowedPath, scriptPath, helperPath})
		if !wellFormed || taken || !strings.HasPrefix(inside, ownPath+"/") {
			return fmt.Errorf("%q is not a free path under %s", inside, ownPath)
		}
		files[inside], err = realPath(outside)
		if err != nil {
			return err
		}
		if info, err := os.Stat(outside); err != nil || !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", outside)
		}
	}
	spec.Files = files
	spec.Env = maps.Clone(spec.Env)
	spec.RootEnv = slices.Clone(spec.RootEnv)
	spec.Services, err = completeServices(spec.Services)
	return errors.Join(err, checkEnv(spec.Env), checkEnv(imageEnv(spec.RootEnv)))
}

func realPath(name string) (string, error) {
	abs, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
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

func (w *Workspace) newLayer(ctx context.Context, name, seed, extra string) (layer, error) {
	s := w.sandbox
	dir := filepath.Join(w.root.Name(), name)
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
	beneath.from, err = os.OpenRoot(extra)
	if err != nil {
		return l, err
	}
	defer beneath.from.Close()
	return l, beneath.copyMissing(ctx)
}

// AddFiles writes files into the tree, by their relative paths. Restore undoes those in .git.
func (w *Workspace) AddFiles(contents map[string]string) error {
	files, err := w.tree.open()
	if err != nil {
		return fmt.Errorf("add files to the workspace: %w", err)
	}
	defer files.Close()
	for name, content := range contents {
		if err := w.addFile(files, name, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// addFile writes a file and its folders, and gives them to the user who runs the commands.
func (w *Workspace) addFile(files *os.Root, name, content string, mode os.FileMode) error {
	err := errors.Join(files.MkdirAll(path.Dir(name), 0o755), files.WriteFile(name, []byte(content), mode))
	for owned := name; err == nil && w.sandbox.guest != nil && owned != "."; owned = path.Dir(owned) {
		err = files.Lchown(owned, guestID, guestID)
	}
	if err != nil {
		return fmt.Errorf("add %s to the workspace: %w", name, err)
	}
	return nil
}

// Close removes everything that the workspace holds.
func (w *Workspace) Close() error {
	if w.loan != nil {
		if err := w.loan.end(w); err != nil {
			return fmt.Errorf("put the job's files back: %w", errors.Join(err, w.root.Close()))
		}
	}
	if err := errors.Join(w.root.Close(), Remove(w.root.Name())); err != nil {
		return fmt.Errorf("remove workspace: %w", err)
	}
	return nil
}
