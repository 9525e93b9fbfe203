package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

const maxPointerBytes = 1024

var lfsPointer = regexp.MustCompile(`^version https://(?:git-lfs|hawser)\.github\.com/spec/v1\s+` +
	`oid sha256:([0-9a-f]{64})\s+size (\d{1,18})\s*$`)

// An lfsObject is the content that a pointer stands for.
type lfsObject struct {
	OID  string `json:"oid"`
	Size int64  `json:"size"`
}

// in gives the object's place in a folder that Git LFS keeps.
func (o lfsObject) in(store string) string {
	return filepath.Join(store, "objects", o.OID[:2], o.OID[2:4], o.OID)
}

// An lfsFile is a pointer in a checkout.
type lfsFile struct {
	path string
	lfsObject
}

// LFSFiles says what became of a checkout's pointers.
type LFSFiles struct {
	Found int
	// Missing maps each path that is still a pointer to the cause.
	Missing map[string]error
}

// FillLFS replaces the Git LFS pointers in a checkout of r with their content.
// It downloads what r lacks, and keeps that where Git LFS would.
func (r *Repo) FillLFS(ctx context.Context, dir string) (LFSFiles, error) {
	work := &Repo{root: dir, gitDir: filepath.Join(dir, ".git"), limits: r.limits}
	files, err := work.lfsPointers(ctx)
	if err != nil || len(files) == 0 {
		return LFSFiles{}, err
	}
	result := LFSFiles{Found: len(files), Missing: map[string]error{}}
	stores := r.lfsStores(ctx)
	var filled []string
	fill := func(file lfsFile) bool {
		copies := []string{filepath.Join(r.root, file.path)} // the user's own working tree
		for _, store := range stores {
			copies = append(copies, file.in(store))
		}
		done := slices.ContainsFunc(copies, func(from string) bool { return file.copy(from, dir) == nil })
		if done {
			filled = append(filled, file.path)
		}
		return done
	}
	var absent []lfsFile
	var total int64
	for _, file := range files {
		total = min(total+file.Size, r.limits.lfs+1)
		if total > r.limits.lfs {
			result.Missing[file.path] = overLimit("the total of the Git LFS files", r.limits.lfs)
		} else if !fill(file) {
			absent = append(absent, file)
		}
	}
	failures := r.downloadLFS(ctx, absent, stores[0])
	for _, file := range absent {
		if !fill(file) {
			result.Missing[file.path] = cmp.Or(failures[file.lfsObject], errors.New("it could not be written"))
		}
	}
	// With no filter to turn them back into pointers, git would take these files for changed.
	c := work.command(ctx, "update-index", "--assume-unchanged", "-z", "--stdin")
	c.Stdin = strings.NewReader(strings.Join(filled, "\x00"))
	if err := c.wrapError(c.Run()); err != nil {
		return result, err
	}
	return result, makeReadable(work.gitDir)
}

// lfsPointers lists a checkout's pointers, the smallest content first.
// A pointer that .gitattributes does not give to Git LFS is an ordinary file.
func (r *Repo) lfsPointers(ctx context.Context) (files []lfsFile, err error) {
	c := r.command(ctx, "ls-files", "-z", "--", ":(attr:filter=lfs)")
	c.Env = append(c.Env, "GIT_LITERAL_PATHSPECS=0")
	paths, err := c.output(r.limits.text)
	if err != nil {
		return nil, err
	}
	for path := range strings.SplitSeq(string(paths), "\x00") {
		name := filepath.Join(r.root, path)
		if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxPointerBytes {
			continue
		}
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		if m := lfsPointer.FindStringSubmatch(string(text)); m != nil {
			size, _ := strconv.ParseInt(m[2], 10, 64) // the pattern allows nothing else
			files = append(files, lfsFile{path, lfsObject{OID: m[1], Size: size}})
		}
	}
	slices.SortStableFunc(files, func(a, b lfsFile) int { return cmp.Compare(a.Size, b.Size) })
	return files, nil
}

// lfsStores lists the folders that may hold objects. The first is the repository's own.
func (r *Repo) lfsStores(ctx context.Context) []string {
	stores := []string{filepath.Join(r.common, lfsFolder)}
	if r.fetches {
		return stores
	}
	if moved := r.setting(ctx, "lfs.storage"); filepath.IsAbs(moved) {
		stores = append(stores, moved)
	} else if moved != "" {
		stores = append(stores, filepath.Join(r.common, moved))
	}
	for _, borrowed := range r.ObjectsDirs()[1:] {
		stores = append(stores, filepath.Join(borrowed, "..", "lfs"))
	}
	if origin := strings.TrimPrefix(r.setting(ctx, "remote.origin.url"), "file://"); filepath.IsAbs(origin) {
		stores = append(stores, filepath.Join(origin, "lfs"), filepath.Join(origin, ".git", "lfs"))
	}
	return stores
}

// copy replaces the pointer in a checkout with another file, if that holds the right content.
func (f lfsFile) copy(from, checkout string) error {
	if info, err := os.Stat(from); err != nil || !info.Mode().IsRegular() || info.Size() != f.Size {
		return ErrNotFound
	}
	content, err := os.Open(from)
	if err != nil {
		return err
	}
	defer content.Close()
	to := filepath.Join(checkout, f.path)
	pointer, err := os.Lstat(to)
	if err != nil {
		return err
	}
	return f.save(content, to, pointer.Mode())
}

// save writes the object to a file, all at once and only if the content is the object's.
func (o lfsObject) save(content io.Reader, name string, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(name), ".tmp-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, hash), io.LimitReader(content, o.Size+1))
	if err := errors.Join(err, file.Chmod(mode), file.Close()); err != nil {
		return err
	}
	if size != o.Size || fmt.Sprintf("%x", hash.Sum(nil)) != o.OID {
		return errors.New("its content does not match its pointer")
	}
	return os.Rename(file.Name(), name)
}
