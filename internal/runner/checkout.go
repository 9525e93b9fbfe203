package runner

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/sandbox"
)

const maxManifestBytes = 32 << 20

// A checkout is a tree that runs share. No command can write to it.
type checkout struct {
	key, dir string
	files    []string
	// objects and commit are set if it holds that commit and nothing else.
	objects, commit string
	// missingSubmodules names those that could not be fetched, each with its cause.
	missingSubmodules []string
}

// checkout holds a commit's tree until the run ends.
func (a *activeRun) checkout(ctx context.Context, commit string, graft checks.Graft) (*checkout, error) {
	repo := a.source.Repo
	key := digest.Of(repo.ObjectsDir(), commit, graft)
	tree, release, err := a.checkouts.get(ctx, key, func(dir string) (*checkout, bool, error) {
		tree := &checkout{key: key, dir: filepath.Join(dir, "tree")}
		if len(graft.Paths) > 0 || !a.reuseIdleCheckout(ctx, commit, tree.dir) {
			if err := repo.Checkout(ctx, commit, git.Graft(graft), tree.dir, sandbox.ObjectsPath); err != nil {
				return nil, false, err
			}
		}
		submodules := submoduleFiller{root: tree.dir}
		submodules.fill(ctx, repo, a.source.Submodules, commit, git.Graft(graft), "")
		tree.missingSubmodules = submodules.missing
		complete := submodules.missing == nil
		if !complete {
			tree.key = digest.Of(key, submodules.missing)
		}
		names, err := repo.Files(ctx, commit)
		tree.files = slices.Compact(slices.Sorted(slices.Values(append(names, graft.Paths...))))
		if len(graft.Paths) == 0 && !slices.Contains(names, ".gitmodules") {
			tree.objects = repo.ObjectsDir()
			tree.commit = commit
		}
		return tree, complete, err // if not, the next run tries the submodules again
	})
	if err == nil {
		a.cleanups = append(a.cleanups, release)
	}
	return tree, err
}

// reuseIdleCheckout turns an idle checkout of the repository into this commit's, which saves writing most files.
func (a *activeRun) reuseIdleCheckout(ctx context.Context, commit, dir string) bool {
	repo := a.source.Repo
	idle, discard, found := a.checkouts.take(func(c *checkout) bool { return c.objects == repo.ObjectsDir() })
	if !found {
		return false
	}
	defer discard()
	if err := repo.Move(ctx, idle.commit, commit, idle.dir, sandbox.ObjectsPath); err != nil {
		return false
	}
	return os.Rename(idle.dir, dir) == nil
}

// read follows no link out of the tree.
func (c *checkout) read(name string) []byte {
	file, err := os.OpenInRoot(c.dir, name)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxManifestBytes))
	return content
}
