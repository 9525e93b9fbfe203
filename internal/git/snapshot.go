package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/digest"
)

// maxSnapshotBytes bounds the uncommitted files that a snapshot copies into the repository.
const maxSnapshotBytes = 100 << 20

// Uncommitted lists the files that differ from Head, tracked or not.
func (s Status) Uncommitted() []string { return slices.Concat(s.Dirty(), s.Untracked) }

// Fingerprint changes whenever the working tree does. It reads no file.
func (r *Repo) Fingerprint(status Status) string {
	parts := []string{status.Head}
	for _, name := range status.Uncommitted() {
		parts = append(parts, name)
		if info, err := os.Lstat(filepath.Join(r.root, name)); err == nil {
			parts = append(parts, fmt.Sprint(info.Mode(), info.Size(), info.ModTime().UnixNano()))
		}
	}
	return digest.Of(parts)
}

// Snapshot commits the working tree on top of parent, or returns parent if that has the same files.
// The same files give the same commit. Like `git stash create`, it adds objects and changes no ref and no index.
func (r *Repo) Snapshot(ctx context.Context, status Status, parent string) (string, error) {
	if err := checkRevs(parent); err != nil {
		return "", err
	}
	tree, err := r.writeWorkingTree(ctx, status)
	if err != nil {
		return "", err
	}
	parentTree, err := r.run(ctx, "rev-parse", "--verify", parent+"^{tree}")
	if err != nil || tree == parentTree {
		return parent, err
	}
	return r.commitTree(ctx, tree, parent, "Record the working tree")
}

// EmptyCommit adds a commit with no files and no parent, as a base for a repository's first work.
// It is always the same.
func (r *Repo) EmptyCommit(ctx context.Context) (string, error) {
	tree, err := r.writeWorkingTree(ctx, Status{})
	if err != nil {
		return "", err
	}
	const signature = "Handoff <handoff@localhost> 946684800 +0000"
	c := r.command(ctx, "hash-object", "-t", "commit", "-w", "--stdin")
	c.Stdin = strings.NewReader(fmt.Sprintf("tree %s\nauthor %[2]s\ncommitter %[2]s\n\nStart\n", tree, signature))
	commit, err := c.output(r.limits.text)
	return strings.TrimSpace(string(commit)), err
}

func (r *Repo) writeWorkingTree(ctx context.Context, status Status) (tree string, err error) {
	var paths strings.Builder
	var size int64
	for _, name := range status.Uncommitted() {
		paths.WriteString(name + "\x00")
		if info, err := os.Lstat(filepath.Join(r.root, name)); err == nil {
			size += info.Size()
		}
	}
	if size > maxSnapshotBytes {
		return "", overLimit("the uncommitted work", maxSnapshotBytes)
	}
	dir, err := os.MkdirTemp("", "handoff-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	var out []byte
	for _, args := range [][]string{
		{"read-tree", cmp.Or(status.Head, "--empty")},
		{"update-index", "--add", "--remove", "--replace", "-z", "--stdin"},
		{"write-tree", "--missing-ok"}, // a partial clone lacks some
	} {
		c, err := r.treeCommand(ctx, args...)
		if err != nil {
			return "", err
		}
		c.Env = append(c.Env, "GIT_INDEX_FILE="+filepath.Join(dir, "index"))
		c.Stdin = strings.NewReader(paths.String())
		if out, err = c.output(r.limits.text); err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(string(out)), nil
}
