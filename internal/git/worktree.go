package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Status is the state of a working tree. Paths are sorted, and relative to its top folder.
type Status struct {
	Branch    string // empty if HEAD is detached
	Head      string // empty before the first commit
	Staged    []string
	Unstaged  []string // conflicts too
	Untracked []string
}

// Dirty lists the tracked files that differ from Head, staged or not.
func (s Status) Dirty() []string {
	return sortedSet(slices.Concat(s.Staged, s.Unstaged))
}

func sortedSet(paths []string) []string {
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Status reads the working tree. A rename is listed under both names, and a
// submodule only if it is at another commit.
func (r *Repo) Status(ctx context.Context) (Status, error) {
	c, err := r.treeCommand(ctx, "status", "--porcelain", "-z", "--no-renames",
		"--untracked-files=all", "--ignore-submodules=dirty")
	if err != nil {
		return Status{}, err
	}
	out, err := c.output(r.limits.text)
	if err != nil {
		return Status{}, err
	}
	s := Status{Branch: r.Branch(ctx)}
	if s.Head, err = r.head(ctx); err != nil {
		return Status{}, err
	}
	for line := range strings.SplitSeq(string(out), "\x00") {
		if len(line) < len("XY p") {
			continue
		}
		code := line[:2]
		path := line[3:]
		switch {
		case code == "??":
			s.Untracked = append(s.Untracked, path)
		case code == "AA", code == "DD", strings.Contains(code, "U"):
			s.Unstaged = append(s.Unstaged, path)
		default:
			if code[0] != ' ' {
				s.Staged = append(s.Staged, path)
			}
			if code[1] != ' ' {
				s.Unstaged = append(s.Unstaged, path)
			}
		}
	}
	s.Staged = sortedSet(s.Staged)
	s.Unstaged = sortedSet(s.Unstaged)
	s.Untracked = sortedSet(s.Untracked)
	return s, nil
}

func (r *Repo) head(ctx context.Context) (string, error) {
	head, err := r.run(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
	if exitedWith1(err) {
		return "", nil
	}
	return head, err
}

// StagedDiff hands read the patch from HEAD to the index.
func (r *Repo) StagedDiff(ctx context.Context, read func(*bufio.Reader) error) error {
	from, err := r.head(ctx)
	if err == nil && from == "" {
		from, err = r.run(ctx, "hash-object", "-t", "tree", "--stdin")
	}
	if err != nil {
		return err
	}
	return r.treeDiff(ctx, read, "diff-index", "--cached", "--ita-invisible-in-index", from)
}

// UnstagedDiff hands read the patch from the index to the working tree.
func (r *Repo) UnstagedDiff(ctx context.Context, read func(*bufio.Reader) error) error {
	return r.treeDiff(ctx, read, "diff-files", "--ours")
}

// treeDiff takes plumbing commands, since `git diff` rewrites the index.
func (r *Repo) treeDiff(ctx context.Context, read func(*bufio.Reader) error, args ...string) error {
	c, err := r.treeCommand(ctx, append(args, "--patch", "--unified=3", "--inter-hunk-context=0", "--no-renames",
		"--no-color", "--no-ext-diff", "--no-textconv", "--diff-algorithm=myers",
		"--indent-heuristic", "--abbrev=12", "--ignore-submodules=dirty", "--")...)
	if err != nil {
		return err
	}
	return c.stream(func(out *bufio.Reader) error {
		if err := read(out); !errors.Is(err, io.EOF) {
			return err
		}
		return nil
	})
}

// treeCommand reads the working tree without the programs that the repository names as filters.
func (r *Repo) treeCommand(ctx context.Context, args ...string) (*command, error) {
	ignore, err := r.userIgnoreFile(ctx)
	if err != nil {
		return nil, err
	}
	settings := map[string]string{
		"core.excludesFile": ignore, "core.quotePath": "false", "core.untrackedCache": "false",
		"core.bigFileThreshold": "16m", "diff.suppressBlankEmpty": "false",
	}
	filters, err := r.run(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\..*\.(clean|process|required)$`)
	if err != nil && !exitedWith1(err) {
		return nil, err
	}
	for name := range strings.SplitSeq(filters, "\x00") {
		if name != "" {
			settings[name] = ""
		}
	}
	c := r.command(ctx, args...)
	c.configure(settings)
	return c, nil
}

// userIgnoreFile is the one thing that we take from the user's own configuration.
func (r *Repo) userIgnoreFile(ctx context.Context) (string, error) {
	c := r.command(ctx, "config", "-z", "--type=path", "--get", "core.excludesFile")
	c.inherit("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL")
	out, err := c.output(r.limits.text)
	if exitedWith1(err) {
		home := cmp.Or(os.Getenv("HOME"), os.DevNull)
		return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore"), nil
	}
	return strings.TrimSuffix(string(out), "\x00"), err
}

// Ignores reports whether git leaves a file out of commits. One that is tracked is never ignored.
func (r *Repo) Ignores(ctx context.Context, path string) (bool, error) {
	c, err := r.treeCommand(ctx, "check-ignore", "--quiet", "--", "./"+path)
	if err != nil {
		return false, err
	}
	c.Env = append(c.Env, "GIT_LITERAL_PATHSPECS=0") // check-ignore refuses that setting
	if _, err = c.output(r.limits.text); exitedWith1(err) {
		return false, nil
	}
	return err == nil, err
}
