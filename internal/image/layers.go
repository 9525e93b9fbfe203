package image

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

const (
	maxBytes   = 10 << 30
	maxEntries = 1_000_000

	whiteout = ".wh."         // before a name: delete it from the layers below
	opaque   = ".wh..wh..opq" // in a folder: delete all that the layers below put there
)

// budget is how much an image may hold, in all its layers.
type budget struct{ bytes, entries int64 }

type unpacker struct {
	root        *os.Root
	limit, used budget
	inLayer     map[string]bool // what this layer has written, and the folders above
}

// flatten applies the layers from the bottom up. mutate.Extract goes from the
// top down, which loses a hard link whose first name a later layer deletes.
func flatten(ctx context.Context, source v1.Image, dir string, limit budget) error {
	layers, err := source.Layers()
	if err != nil {
		return err
	}
	if err := errors.Join(os.Mkdir(dir, 0o755), os.Chmod(dir, 0o755)); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	u := unpacker{root: root, limit: limit}
	for i, layer := range layers {
		if err := u.apply(ctx, layer); err != nil {
			return fmt.Errorf("layer %d: %w", i+1, err)
		}
	}
	return nil
}

func (u *unpacker) apply(ctx context.Context, layer v1.Layer) error {
	stream, err := layer.Uncompressed()
	if err != nil {
		return err
	}
	defer stream.Close()
	u.inLayer = map[string]bool{".": true}
	archive := tar.NewReader(stream)
	for ctx.Err() == nil {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return readToEnd(stream)
		}
		if err != nil {
			return err
		}
		if header.Size < 0 || header.Size > u.limit.bytes-u.used.bytes || u.used.entries >= u.limit.entries {
			return fmt.Errorf("the image is over the limit of %d GiB or %d files", u.limit.bytes>>30, u.limit.entries)
		}
		u.used.bytes += header.Size
		u.used.entries++
		if err := u.add(header, archive); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// readToEnd is needed because a layer's digest is checked when its last byte is read.
func readToEnd(stream io.Reader) error {
	_, err := io.CopyN(io.Discard, stream, 16<<20)
	if errors.Is(err, io.EOF) {
		return nil
	}
	return cmp.Or(err, errors.New("data follows the end of the archive"))
}

func relative(name string) string { return path.Clean(strings.TrimLeft(name, "/")) }

func (u *unpacker) add(header *tar.Header, content io.Reader) error {
	name := relative(header.Name)
	if name == "." {
		return nil
	}
	parent := path.Dir(name)
	base := path.Base(name)
	if base == opaque {
		return u.clear(parent)
	}
	if hidden, ok := strings.CutPrefix(base, whiteout); ok {
		return u.hide(path.Join(parent, hidden))
	}
	if err := u.mkdirs(parent); err != nil {
		return err
	}
	if old, err := u.root.Lstat(name); err == nil && (!old.IsDir() || header.Typeflag != tar.TypeDir) {
		if err := u.root.RemoveAll(name); err != nil {
			return err
		}
		delete(u.inLayer, name)
	}
	if header.Typeflag == tar.TypeDir {
		return u.mkdirs(name)
	}
	u.inLayer[name] = true
	switch header.Typeflag {
	case tar.TypeReg, tar.TypeGNUSparse:
		return u.write(name, header, content)
	case tar.TypeSymlink:
		return u.root.Symlink(header.Linkname, name)
	case tar.TypeLink:
		return u.root.Link(relative(header.Linkname), name)
	}
	return nil // devices and pipes are left out
}

// mkdirs makes a folder and those above it, open to all whatever the umask.
func (u *unpacker) mkdirs(dir string) error {
	if u.inLayer[dir] {
		return nil
	}
	if err := u.mkdirs(path.Dir(dir)); err != nil {
		return err
	}
	u.inLayer[dir] = true
	err := u.root.Mkdir(dir, 0o755)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return u.root.Chmod(dir, 0o755)
}

func (u *unpacker) write(name string, header *tar.Header, content io.Reader) error {
	mode := fs.FileMode(0o644)
	if header.Mode&0o111 != 0 {
		mode = 0o755
	}
	file, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	// Python's compiled files are valid only while their sources keep their times.
	return errors.Join(err, file.Chmod(mode), file.Close(), u.root.Chtimes(name, header.ModTime, header.ModTime))
}

// hide deletes what the layers below have at name, and keeps this layer's own.
func (u *unpacker) hide(name string) error {
	if u.inLayer[name] {
		return u.clear(name)
	}
	return u.root.RemoveAll(name)
}

// clear hides all that is in dir, if it is a folder.
func (u *unpacker) clear(dir string) error {
	if info, _ := u.root.Lstat(dir); info == nil || !info.IsDir() {
		return nil
	}
	entries, err := fs.ReadDir(u.root.FS(), dir)
	for _, entry := range entries {
		err = errors.Join(err, u.hide(path.Join(dir, entry.Name())))
	}
	return err
}
