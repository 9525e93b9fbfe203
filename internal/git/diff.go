package git

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"
)

// Git holds both versions of a file in memory before it prints their diff.
const maxDiffMemory = 512 << 20

// Change is one changed path. Digest hashes the path, its modes and the bytes
// added and removed, but not where they are, so a clean rebase keeps it.
type Change struct {
	Path           string
	Added, Deleted bool
	Digest         string
}

// Changes lists the paths that differ between two commits, sorted. A rename is
// a deletion and an addition. Callers share the list.
func (r *Repo) Changes(ctx context.Context, from, to string) ([]Change, error) {
	const usualBytes = 200
	size := func(changes []Change) int { return len(changes) * usualBytes }
	return remembered(r, "changes", []string{from, to}, size, func() ([]Change, error) { return r.changes(ctx, from, to) })
}

func (r *Repo) changes(ctx context.Context, from, to string) ([]Change, error) {
	// diff-tree lists all paths in memory before it prints one, so count them first.
	for _, commit := range []string{from, to} {
		if _, err := remembered(r, "entries", []string{commit}, small, func() (int, error) {
			list, err := r.entries(ctx, commit, []string{"-r", "-t"})
			return len(list), err
		}); err != nil {
			return nil, err
		}
	}
	c := r.command(ctx, "diff-tree", "-r", "-z", "--raw", "--patch", "--unified=0", "--inter-hunk-context=0",
		"--text", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color", "--full-index",
		"--ignore-submodules=none", "--submodule=short", "--diff-algorithm=myers", "--no-indent-heuristic",
		from, to, "--")
	c.Env = append(c.Env, fmt.Sprint("GIT_ALLOC_LIMIT=", maxDiffMemory))
	var files []*fileDiff
	err := c.streamPatch(func(out *bufio.Reader) (err error) {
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
	for i, f := range files {
		changes[i] = f.change()
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, nil
}

type fileDiff struct {
	path, oldMode, newMode, status string
	added, removed                 hash.Hash
}

func (f *fileDiff) change() Change {
	digest := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s %s %x %x", f.path, f.oldMode, f.newMode, f.removed.Sum(nil), f.added.Sum(nil)))
	return Change{Path: f.path, Added: f.status == "A", Deleted: f.status == "D", Digest: fmt.Sprintf("%x", digest)}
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
		f := strings.Fields(strings.Trim(record, ":\x00"))
		if len(f) != 5 {
			return nil, fmt.Errorf("git diff-tree: unexpected record %q", record)
		}
		file := &fileDiff{path[:len(path)-1], f[0], f[1], f[4], sha256.New(), sha256.New()}
		files, patches = append(files, file), append(patches, file)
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
			file, patches, inHunk, side = patches[0], patches[1:], false, io.Discard
		case file == nil || bytes.HasPrefix(line, []byte("diff --git ")):
			return errors.New("git diff-tree: a patch belongs to no listed path")
		case line[0] == '@':
			inHunk, side = true, io.Discard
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
