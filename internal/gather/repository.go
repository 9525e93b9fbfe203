package gather

import (
	"cmp"
	"context"
	"errors"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/discover"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/memo"
	"github.com/handoff-gate/handoff/internal/workflow"
)

// A Finder finds the checks of a commit. The zero Finder caches nothing.
type Finder struct {
	cache *memo.Memo[string, discover.Found]
}

// NewFinder returns a Finder that remembers what it has found in each commit.
func NewFinder() Finder {
	const cacheBytes = 16 << 20
	return Finder{cache: memo.New[string, discover.Found](cacheBytes)}
}

// Find takes the full name of a commit.
func (f Finder) Find(ctx context.Context, repo *git.Repo, commit string) (discover.Found, error) {
	if found, ok := f.cache.Get(commit); ok {
		return found, nil
	}
	files, err := repo.Files(ctx, commit)
	if err != nil {
		return discover.Found{}, err
	}
	reader := fileReader{repo: repo}
	found := discover.In(files, reader.at(ctx, commit))
	if reader.err != nil {
		return discover.Found{}, reader.err
	}
	const entryBytes = 2 << 10
	f.cache.Put(commit, found, entryBytes*(1+len(found.Checks)+len(found.OnDemand)+len(found.Jobs)))
	return found, nil
}

// A fileReader serves code that does no I/O of its own, and keeps the first error.
type fileReader struct {
	repo *git.Repo
	err  error
}

// at gives nil for a file that is missing or too large.
func (r *fileReader) at(ctx context.Context, commit string) func(file string) []byte {
	return func(file string) []byte {
		content, err := r.repo.ReadFile(ctx, commit, file, maxFileBytes)
		if !errors.Is(err, git.ErrNotFound) && !errors.Is(err, git.ErrLimit) {
			r.err = cmp.Or(r.err, err)
		}
		return content
	}
}

// trees returns the merge base and the head. Each reads a file only once.
func (r *fileReader) trees(ctx context.Context, pull checks.Pull) (before, after *lang.Tree, err error) {
	var trees [2]*lang.Tree
	for i, commit := range []string{pull.MergeBase, pull.Head} {
		files, err := r.repo.Files(ctx, commit)
		if err != nil {
			return nil, nil, err
		}
		trees[i] = lang.NewTree(files, lang.ReadOnce(r.at(ctx, commit)))
	}
	return trees[0], trees[1], nil
}

// gatherRepository reads the default branch, so that no pull request chooses its own checks.
func (g Git) gatherRepository(ctx context.Context, facts *checks.Facts) error {
	defaultTip := cmp.Or(g.Default, g.Base)
	found, err := g.Finder.Find(ctx, g.Repo, defaultTip)
	if err != nil {
		return err
	}
	pull := discover.Pull{Pull: workflow.Pull{
		Branch: facts.Pull.Branch, BaseBranch: facts.Pull.BaseBranch, FromFork: g.FromFork,
	}}
	for _, change := range facts.Patch {
		pull.Paths = append(pull.Paths, change.Path)
		pull.Changed = append(pull.Changed, change.Path)
		pull.Changed = append(pull.Changed, facts.Aliases[change.Path]...)
	}
	from := facts.Pull.MergeBase
	// The branch below a stacked pull request may have changed the workflows too.
	if defaultTip != g.Base && len(found.Jobs) > 0 {
		if from, err = g.Repo.MergeBase(ctx, defaultTip, facts.Pull.Head); errors.Is(err, git.ErrNotFound) {
			from = defaultTip
		} else if err != nil {
			return err
		}
		changes, err := g.Repo.Changes(ctx, from, facts.Pull.Head)
		if err != nil {
			return err
		}
		for _, change := range changes {
			pull.Changed = append(pull.Changed, change.Path)
		}
	}
	reader := fileReader{repo: g.Repo}
	pull.Before = reader.at(ctx, from)
	pull.After = reader.at(ctx, facts.Pull.Head)
	facts.Repository = found.For(pull)
	return reader.err
}
