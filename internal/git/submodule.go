package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Submodule is a commit that a tree pins, and what .gitmodules says of it. None of it is trusted.
type Submodule struct {
	Name, Path, URL, Commit string
}

// Submodules lists those that a checkout of commit and graft has a folder for.
func (r *Repo) Submodules(ctx context.Context, commit string, graft Graft) ([]Submodule, error) {
	own, err := r.submodulesAt(ctx, commit)
	if err != nil || len(graft.Paths) == 0 {
		return own, err
	}
	donor, err := r.submodulesAt(ctx, graft.From)
	covers := graft.covers()
	own = slices.DeleteFunc(own, func(s Submodule) bool { return covers(s.Path) })
	return append(own, slices.DeleteFunc(donor, func(s Submodule) bool { return !covers(s.Path) })...), err
}

// submodulesAt leaves out a pinned commit that .gitmodules does not name, as a recursive clone does.
func (r *Repo) submodulesAt(ctx context.Context, commit string) (found []Submodule, err error) {
	list, err := r.entries(ctx, commit, []string{"-r"})
	if err != nil {
		return nil, err
	}
	file := slices.IndexFunc(list, func(e entry) bool { return e.path == ".gitmodules" })
	if file < 0 {
		return nil, nil
	}
	blob := list[file].id
	list = slices.DeleteFunc(list, func(e entry) bool { return e.kind != "commit" })
	if len(list) == 0 {
		return nil, nil
	}
	const maxBytes = 1 << 20
	text, err := r.command(ctx, "cat-file", "blob", blob).output(maxBytes)
	if err != nil {
		return nil, err
	}
	// With --blob, git would fail on a byte order mark.
	c := r.command(ctx, "config", "--no-includes", "--file=-", "-z", "--list")
	c.Stdin = strings.NewReader(string(text))
	settings, err := c.output(r.limits.text)
	if err != nil {
		return nil, err
	}
	names := map[string]string{}
	urls := map[string]string{}
	for setting := range strings.SplitSeq(string(settings), "\x00") {
		key, value, _ := strings.Cut(setting, "\n")
		key, ours := strings.CutPrefix(key, "submodule.")
		if name, ok := strings.CutSuffix(key, ".path"); ours && ok {
			names[strings.TrimSuffix(value, "/")] = name
		} else if name, ok := strings.CutSuffix(key, ".url"); ours && ok {
			urls[name] = value
		}
	}
	for _, e := range list {
		if name, ok := names[e.path]; ok {
			found = append(found, Submodule{Name: name, Path: e.path, URL: urls[name], Commit: e.id})
		}
	}
	return found, nil
}

// OpenSubmodule finds the copy of a submodule, checked out or not, that a local repository has of its commit.
func (r *Repo) OpenSubmodule(ctx context.Context, s Submodule) (*Repo, error) {
	root := filepath.Join(r.root, s.Path)
	gitDirs := []string{filepath.Join(root, ".git")}
	if filepath.IsLocal(s.Name) {
		own, _ := r.run(ctx, "rev-parse", "--absolute-git-dir") // a linked worktree has modules of its own
		gitDirs = append(gitDirs, filepath.Join(own, "modules", s.Name), filepath.Join(r.common, "modules", s.Name))
	}
	for _, gitDir := range gitDirs {
		if !filepath.IsLocal(s.Path) || !exists(gitDir) {
			continue
		}
		top := root
		if !exists(top) {
			top = gitDir
		}
		if sub, err := identify(ctx, &Repo{root: top, gitDir: gitDir, limits: r.limits, ownTree: true}); err == nil {
			if _, err := sub.Resolve(ctx, s.Commit); err == nil {
				return sub, nil
			}
		}
	}
	return nil, errors.New("this repository lacks its commit; run git submodule update --init --recursive")
}

// CheckoutSubmodule fills the submodule's empty folder in the checkout at parent.
// Its .git borrows nothing, and holds that one commit.
func (r *Repo) CheckoutSubmodule(ctx context.Context, s Submodule, parent string) (err error) {
	if parent, err = filepath.EvalSymlinks(parent); err != nil {
		return err
	}
	dir := filepath.Join(parent, s.Path)
	resolved, _ := filepath.EvalSymlinks(dir)
	if old, err := os.ReadDir(dir); err != nil || len(old) > 0 || resolved != dir || !filepath.IsLocal(s.Path) {
		return fmt.Errorf("%q is not an empty folder of the checkout", s.Path)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(dir), os.Mkdir(dir, 0o755))
		}
	}()
	if err := r.Checkout(ctx, s.Commit, Graft{}, dir, r.ObjectsDir()); err != nil {
		return err
	}
	work := &Repo{root: dir, gitDir: filepath.Join(dir, ".git"), limits: r.limits}
	if err := writeFiles(work.gitDir, map[string]string{"shallow": s.Commit + "\n", "packed-refs": ""}); err != nil {
		return err
	}
	if _, err := work.run(ctx, "repack", "-a", "-q", "-n", "--window=0"); err != nil {
		return err
	}
	return errors.Join(os.Remove(filepath.Join(work.gitDir, alternates)), makeReadable(work.gitDir))
}
