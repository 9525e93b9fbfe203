package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"
)

// Change is one changed path. Digest hashes the path, its modes and the bytes added and removed, but
// not where they are, so a clean rebase keeps it. For a file too large to diff, it hashes both versions.
type Change struct {
	Path           string
	Added, Deleted bool
	Digest         string
}

// Changes lists the paths that differ between two commits, sorted, however large the files
// are. A rename is a deletion and an addition. Callers share the list.
func (r *Repo) Changes(ctx context.Context, from, to string) ([]Change, error) {
	return cached(r, "changes", []string{from, to}, listSize, func() ([]Change, error) {
		// diff-tree lists all paths in memory before it prints one. Listing the links applies the limit on paths.
		for _, commit := range []string{from, to} {
			if _, err := r.linkEntries(ctx, commit); err != nil {
				return nil, err
			}
		}
		changes, err := withContent(ctx, r, []string{from, to}, func() ([]Change, error) {
			return r.diffChanges(ctx, from, to)
		})
		if errors.Is(err, ErrLimit) {
			changes, err = r.largeChanges(ctx, from, to)
		}
		slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
		return changes, err
	})
}

// diffChanges hashes the diff of the paths, or of every path if none is given.
func (r *Repo) diffChanges(ctx context.Context, from, to string, paths ...string) ([]Change, error) {
	args := []string{
		"-z", "--raw", "--unified=0", "--no-renames", "--full-index", "--ignore-submodules=none",
		"--submodule=short", "--no-indent-heuristic", from, to, "--",
	}
	var files []*fileDiff
	err := r.patchCommand(ctx, append(args, paths...)...).streamPatch(func(out *bufio.Reader) (err error) {
		limited := &io.LimitedReader{R: out, N: r.limits.diff + 1}
		files, err = readDiff(bufio.NewReaderSize(limited, 64<<10))
		if limited.N == 0 {
			return overLimit("the diff", r.limits.diff)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	changes := make([]Change, len(files))
	for i, file := range files {
		changes[i] = file.change()
	}
	return changes, nil
}

// largeChanges lists the changes of a diff that is over the limit, from the two trees alone.
// The smallest files are still diffed, so that a large file beside them does not change their digests.
func (r *Repo) largeChanges(ctx context.Context, from, to string) ([]Change, error) {
	const maxDiffed, batchSize = 10_000, 200
	pairs, err := r.changedEntries(ctx, from, to)
	if err != nil {
		return nil, err
	}
	changes := make([]Change, len(pairs))
	index := map[string]int{}
	var small []string
	var total int64
	for i, pair := range pairs {
		changes[i] = pair.change()
		total += pair.size()
		if total <= r.limits.diff && i < maxDiffed {
			small = append(small, pair.path)
			index[pair.path] = i
		}
	}
	for batch := range slices.Chunk(small, batchSize) {
		diffed, err := r.diffChanges(ctx, from, to, batch...)
		if err != nil && !errors.Is(err, ErrLimit) {
			return nil, err
		}
		for _, change := range diffed {
			if i, wanted := index[change.Path]; wanted {
				changes[i] = change
			}
		}
	}
	return changes, nil
}

// An entryPair is one path in two commits. The entry is zero where the commit has no such file.
type entryPair struct {
	path          string
	before, after entry
}

func (p entryPair) size() int64 { return p.before.size + p.after.size }

func (p entryPair) change() Change {
	return Change{
		Path:    p.path,
		Added:   p.before == entry{},
		Deleted: p.after == entry{},
		Digest:  hexDigest("%s\x00%s %s %s %s", p.path, p.before.mode, p.after.mode, p.before.id, p.after.id),
	}
}

// changedEntries lists the files that differ between two commits, smallest first.
func (r *Repo) changedEntries(ctx context.Context, from, to string) ([]entryPair, error) {
	before, err := r.entries(ctx, from, []string{"-r", "--long"})
	if err != nil {
		return nil, err
	}
	after, err := r.entries(ctx, to, []string{"-r", "--long"})
	if err != nil {
		return nil, err
	}
	remaining := map[string]entry{}
	for _, e := range before {
		remaining[e.path] = e
	}
	var pairs []entryPair
	for _, e := range after {
		if old := remaining[e.path]; old != e {
			pairs = append(pairs, entryPair{path: e.path, before: old, after: e})
		}
		delete(remaining, e.path)
	}
	for _, e := range remaining {
		pairs = append(pairs, entryPair{path: e.path, before: e})
	}
	slices.SortFunc(pairs, func(a, b entryPair) int {
		return cmp.Or(cmp.Compare(a.size(), b.size()), cmp.Compare(a.path, b.path))
	})
	return pairs, nil
}

type fileDiff struct {
	path, oldMode, newMode, status string
	added, removed                 hash.Hash
}

func (f *fileDiff) change() Change {
	digest := hexDigest("%s\x00%s %s %x %x", f.path, f.oldMode, f.newMode, f.removed.Sum(nil), f.added.Sum(nil))
	return Change{Path: f.path, Added: f.status == "A", Deleted: f.status == "D", Digest: digest}
}

func hexDigest(format string, args ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, format, args...)))
}

// readDiff reads the raw records, whose paths are exact, then the patches,
// which follow in the same order.
func readDiff(in *bufio.Reader) ([]*fileDiff, error) {
	var files, patches []*fileDiff
	for {
		record, err := in.ReadString(0)
		if errors.Is(err, io.EOF) && record == "" && files == nil {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		if record == "\x00" {
			return files, readPatches(in, patches)
		}
		path, err := in.ReadString(0)
		if err != nil {
			return nil, err
		}
		fields := strings.Fields(strings.Trim(record, ":\x00"))
		if len(fields) != 5 {
			return nil, fmt.Errorf("git diff-tree: unexpected record %q", record)
		}
		file := &fileDiff{
			path: path[:len(path)-1], oldMode: fields[0], newMode: fields[1], status: fields[4],
			added: sha256.New(), removed: sha256.New(),
		}
		files = append(files, file)
		patches = append(patches, file)
		if file.status == "T" { // a change of type is shown as a removal and an addition
			patches = append(patches, file)
		}
	}
}

func readPatches(in *bufio.Reader, patches []*fileDiff) error {
	var file *fileDiff
	var side io.Writer
	inHunk := false
	for {
		line, err := in.ReadSlice('\n')
		switch {
		case errors.Is(err, io.EOF) && len(line) == 0 && len(patches) == 0:
			return nil
		case len(line) == 0:
			return err
		case bytes.HasPrefix(line, []byte("diff --git ")) && len(patches) > 0:
			file = patches[0]
			patches = patches[1:]
			inHunk = false
			side = io.Discard
		case file == nil || bytes.HasPrefix(line, []byte("diff --git ")):
			return errors.New("git diff-tree: a patch belongs to no listed path")
		case line[0] == '@':
			inHunk = true
			side = io.Discard
		case inHunk && line[0] == '+':
			side = file.added
		case inHunk && line[0] == '-':
			side = file.removed
		case inHunk && line[0] == '\\': // "No newline at end of file" belongs to the line before
		default:
			side = io.Discard
		}
		_, _ = side.Write(line)
		for errors.Is(err, bufio.ErrBufferFull) {
			line, err = in.ReadSlice('\n')
			_, _ = side.Write(line)
		}
		if err != nil {
			return err
		}
	}
}
