package git

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

// An entry is a file, link, submodule or folder in a commit.
type entry struct {
	mode, kind, id, path string
	size                 int64 // of a blob, if asked for
}

func (e entry) isFolder() bool { return e.kind == "tree" }

// entries runs ls-tree, and stops it at the limit: a few small objects can
// describe billions of paths.
func (r *Repo) entries(ctx context.Context, commit string, flags []string, paths ...string) ([]entry, error) {
	if err := checkRevs(commit); err != nil {
		return nil, err
	}
	return withContent(ctx, r, []string{commit}, func() ([]entry, error) {
		return r.listTree(ctx, commit, flags, paths)
	})
}

func (r *Repo) listTree(ctx context.Context, commit string, flags, paths []string) ([]entry, error) {
	args := append([]string{"ls-tree", "-z", "--full-tree"}, flags...)
	args = append(append(args, commit, "--"), paths...)
	var list []entry
	err := r.command(ctx, args...).stream(func(out *bufio.Reader) error {
		for total := int64(0); ; {
			line, err := out.ReadSlice(0)
			total += int64(len(line))
			switch {
			case errors.Is(err, io.EOF) && len(line) == 0:
				return nil
			case errors.Is(err, bufio.ErrBufferFull):
				return overLimit("a path", int64(out.Size()))
			case err != nil:
				return err
			case total > r.limits.text:
				return overLimit("the list of paths", r.limits.text)
			case len(list) == r.limits.entries:
				return r.limits.tooManyEntries()
			}
			meta, path, _ := strings.Cut(string(line[:len(line)-1]), "\t")
			f := strings.Fields(meta)
			e := entry{mode: f[0], kind: f[1], id: f[2], path: path}
			if len(f) > 3 && e.kind == "blob" {
				if e.size, err = strconv.ParseInt(f[3], 10, 64); err != nil {
					return fmt.Errorf("the content of %q is missing from the repository", path)
				}
			}
			list = append(list, e)
		}
	})
	return list, err
}

// Files lists the commit's files, links and submodules.
func (r *Repo) Files(ctx context.Context, commit string) ([]string, error) {
	if paths, isRecent := r.recentFiles.get(commit); isRecent {
		return slices.Clone(paths), nil
	}
	paths, err := cached(r, "files", []string{commit}, pathsSize, func() ([]string, error) {
		list, err := r.entries(ctx, commit, []string{"-r", "-t"})
		return filesAmong(list), err
	})
	if err != nil {
		return nil, err
	}
	r.recentFiles.add(commit, paths)
	return slices.Clone(paths), nil
}

// FilesAt is Files for one file or folder.
func (r *Repo) FilesAt(ctx context.Context, commit, path string) ([]string, error) {
	list, err := r.entries(ctx, commit, []string{"-r"}, path)
	return filesAmong(list), err
}

func filesAmong(list []entry) (paths []string) {
	for _, e := range list {
		if !e.isFolder() {
			paths = append(paths, strings.Clone(e.path)) // or it would keep its whole line
		}
	}
	return paths
}

// ReadFile gives a file's bytes, or a link's target. ErrNotFound means that the
// commit was read and has no such file.
func (r *Repo) ReadFile(ctx context.Context, commit, path string, limit int64) ([]byte, error) {
	e, err := r.entryAt(ctx, commit, path)
	switch {
	case err != nil:
		return nil, err
	case e.kind != "blob":
		return nil, fmt.Errorf("file %q: %w", path, ErrNotFound)
	case e.size > limit:
		return nil, overLimit(strconv.Quote(path), limit)
	}
	return cached(r, "blob", []string{e.id}, length, func() ([]byte, error) {
		return r.command(ctx, "cat-file", "blob", e.id).output(e.size)
	})
}

// SHA256 gives the hex digest of a file's bytes, or "" for a folder or submodule.
func (r *Repo) SHA256(ctx context.Context, commit, path string) (string, error) {
	e, err := r.entryAt(ctx, commit, path)
	if err != nil || e.kind != "blob" {
		return "", err
	}
	digest := sha256.New()
	c := r.command(ctx, "cat-file", "blob", e.id)
	c.Stdout = digest
	if err := c.wrapError(c.Run()); err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", digest.Sum(nil)), nil
}

func (r *Repo) entryAt(ctx context.Context, commit, path string) (entry, error) {
	// ValidPath wants UTF-8, which git does not.
	if fs.ValidPath(strings.ToValidUTF8(path, "?")) && !strings.Contains(path, "\x00") {
		list, err := cached(r, "entry "+path, []string{commit}, small, func() ([]entry, error) {
			return r.entries(ctx, commit, []string{"--long"}, path)
		})
		if err != nil {
			return entry{}, err
		}
		if len(list) > 0 && list[0].path == path {
			return list[0], nil
		}
	}
	return entry{}, fmt.Errorf("file %q: %w", path, ErrNotFound)
}
