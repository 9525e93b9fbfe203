package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A copier copies between two folders without following links out of either.
type copier struct {
	from, to *os.Root
	forGuest bool // the copies belong to the guest user
	// newTime, if set, gives the copies another modification time than the originals'.
	newTime func() time.Time
}

// openCopier copies from a layer's seed to its files.
func (s *Sandbox) openCopier(l layer) (copier, error) {
	from, err := os.OpenRoot(l.seed)
	if err != nil {
		return copier{}, err
	}
	to, err := l.open()
	if err != nil {
		return copier{}, errors.Join(err, from.Close())
	}
	c := copier{from: from, to: to, forGuest: s.guest != nil}
	if l.inPlace != "" {
		c.newTime = sync.OnceValue(s.job.nextTime)
	}
	return c, nil
}

func (c copier) close() {
	_ = c.from.Close()
	_ = c.to.Close()
}

func (c copier) copyChildren(ctx context.Context, dir string) error {
	names, err := children(c.from, dir)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := c.copy(ctx, name); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// copyMissing copies what the destination lacks.
func (c copier) copyMissing(ctx context.Context) error {
	return walk(c.from, ".", func(name string, info fs.FileInfo) error {
		present, err := c.to.Lstat(name)
		if errors.Is(err, fs.ErrNotExist) {
			err = c.copy(ctx, name)
		} else if err == nil && present.IsDir() {
			return nil
		}
		return cmp.Or(err, fs.SkipDir)
	})
}

// copy copies a file, link or folder. It leaves out sockets, pipes and devices.
func (c copier) copy(ctx context.Context, name string) error {
	info, err := c.from.Lstat(name)
	if err != nil {
		return err
	}
	switch info.Mode().Type() {
	case fs.ModeDir:
		err = c.to.Mkdir(name, info.Mode().Perm()|0o700)
		if err == nil {
			err = c.copyChildren(ctx, name)
		}
	case fs.ModeSymlink:
		var target string
		target, err = c.from.Readlink(name)
		if err == nil {
			err = c.to.Symlink(target, name)
		}
	case 0: // a regular file
		err = c.copyFile(name, info)
	default:
		return nil
	}
	if err != nil || !c.forGuest {
		return err
	}
	return c.to.Lchown(name, guestID, guestID)
}

func (c copier) copyFile(name string, info fs.FileInfo) error {
	in, err := c.from.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := c.to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	err = errors.Join(err, out.Chmod(info.Mode().Perm()), out.Close())
	// Build tools and git's index rely on modification times.
	modified := info.ModTime()
	if c.newTime != nil {
		modified = c.newTime()
	}
	return errors.Join(err, c.to.Chtimes(name, time.Time{}, modified))
}

// children lists the paths in dir. Unlike io/fs, it takes names that are not UTF-8.
func children(root *os.Root, dir string) ([]string, error) {
	f, err := root.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(0)
	for i, name := range names {
		names[i] = path.Join(dir, name)
	}
	return names, err
}

// walk visits name and everything under it, folders first. Visit may return fs.SkipDir.
func walk(root *os.Root, name string, visit func(string, fs.FileInfo) error) error {
	info, err := root.Lstat(name)
	if err != nil {
		return err
	}
	err = visit(name, info)
	if errors.Is(err, fs.SkipDir) {
		return nil
	}
	if err != nil || !info.IsDir() {
		return err
	}
	names, err := children(root, name)
	if err != nil {
		return err
	}
	for _, child := range names {
		if err := walk(root, child, visit); err != nil {
			return err
		}
	}
	return nil
}

// makeAccessible gives the owner back the access that a command took away.
func makeAccessible(root *os.Root, name string, info fs.FileInfo) error {
	var need fs.FileMode
	switch {
	case info.IsDir():
		need = 0o700
	case info.Mode().IsRegular():
		need = 0o400
	}
	if info.Mode()&need == need {
		return nil
	}
	return root.Chmod(name, info.Mode().Perm()|need)
}

// removeAll also removes read-only and unreadable folders.
func removeAll(root *os.Root, name string) error {
	if root.RemoveAll(name) == nil {
		return nil
	}
	grant := func(name string, info fs.FileInfo) error { return makeAccessible(root, name, info) }
	if err := walk(root, name, grant); err != nil {
		return err
	}
	return root.RemoveAll(name)
}

// Remove deletes a scratch folder, whatever modes the commands left in it.
func Remove(name string) error {
	parent, err := os.OpenRoot(filepath.Dir(name))
	if err != nil {
		return err
	}
	defer parent.Close()
	return removeAll(parent, filepath.Base(name))
}

// diskUsage returns the space that the folders' contents take up. No command may be running in them.
func diskUsage(dirs ...string) (bytes int64, err error) {
	for _, top := range dirs {
		err := filepath.Walk(top, func(name string, info fs.FileInfo, err error) error {
			if err == nil && name != top {
				bytes += max(info.Sys().(*syscall.Stat_t).Blocks, 1) * 512
			}
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	return bytes, nil
}

// opaqueAttr marks an overlay's folder that was removed and made anew, and so
// hides the seed's folder of the same name.
const opaqueAttr = "user.overlay.opaque"

func isOpaque(dir *os.File) bool {
	value := make([]byte, 1)
	n, err := unix.Fgetxattr(int(dir.Fd()), opaqueAttr, value)
	return err == nil && n == 1 && value[0] == 'y'
}
