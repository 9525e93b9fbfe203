package gather

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/git"
)

// ReadGit fetches the pull request, and adds git's facts and the actions that GitHub has recorded.
func (p *Pull) ReadGit(ctx context.Context, e *Evidence) error {
	memory := p.Memory
	repo, err := p.fetchHeadAndBase(ctx)
	if errors.Is(err, git.ErrLimit) {
		e.Facts.Unreadable = err.Error()
		return nil
	}
	if err != nil {
		return err
	}
	if err := p.fetchEarlierHeads(ctx, repo); err != nil {
		return err
	}
	scan := Scan{Range: memory.Scanned, Secrets: memory.Secrets}
	g := Git{Repo: repo, Base: memory.BaseTip, Heads: memory.Heads, Scan: &scan, Finder: p.Finder}
	g.PolicyChecks = e.Policy.Checks
	g.FromFork = p.Live.Fork != nil
	if g.Default, err = p.fetchDefaultBranch(ctx, repo); err != nil {
		return err
	}
	err = g.Gather(ctx, &e.Facts)
	memory.Scanned = scan.Range
	memory.Secrets = scan.Secrets
	if err != nil || e.Facts.Unreadable != "" {
		return err
	}
	e.Facts.Pull.Empty = len(e.Facts.Patch) == 0
	if err := p.readAmendments(ctx, e, g); err != nil {
		return err
	}
	return eventReader{Pull: p, evidence: e, repo: repo}.read(ctx)
}

// fetchHeadAndBase also sets Memory.BaseTip.
func (p *Pull) fetchHeadAndBase(ctx context.Context) (*git.Repo, error) {
	fetch := p.fetchBase
	if p.Live.Merged {
		fetch = p.fetchBaseBeforeMerge
	}
	repo, base, err := fetch(ctx)
	if err != nil {
		return nil, err
	}
	p.Memory.BaseTip = base
	p.Memory.BaseTipFor = p.position()
	p.Memory.BaseTipOf = p.target()
	return repo, nil
}

func (p *Pull) baseRef() string  { return "refs/heads/" + p.Live.BaseBranch }
func (p *Pull) position() string { return digest.Of(p.Live.Head, p.Live.Base, p.baseRef()) }
func (p *Pull) target() string   { return digest.Of(p.Live.Head, p.baseRef()) }

// fetchBase fetches the base branch by name, because the commit that GitHub reports for it can be old.
func (p *Pull) fetchBase(ctx context.Context) (*git.Repo, string, error) {
	base := p.Memory.BaseTip
	if p.position() != p.Memory.BaseTipFor || p.News.BranchMoved {
		base = p.baseRef()
	}
	repo, err := p.Fetch(ctx, p.Live.Head, base)
	if err == nil && base == p.baseRef() {
		base, err = repo.Resolve(ctx, base)
	}
	return repo, base, err
}

// fetchBaseBeforeMerge finds a tip of the base branch that does not hold the pull request yet, and so shows what it
// changed. The remembered one may be for an earlier head, or have been fetched a moment after the merge.
func (p *Pull) fetchBaseBeforeMerge(ctx context.Context) (repo *git.Repo, base string, err error) {
	tips := []string{p.Live.Base}
	if memory := p.Memory; memory.BaseTip != "" && cmp.Or(memory.BaseTipOf, p.target()) == p.target() {
		tips = []string{memory.BaseTip, p.Live.Base}
	}
	for _, base = range tips {
		if repo, err = p.Fetch(ctx, p.Live.Head, base); err != nil {
			return nil, "", err
		}
		if holdsHead, err := repo.IsAncestor(ctx, p.Live.Head, base); err != nil || !holdsHead {
			return repo, base, err
		}
	}
	if p.Live.MergeCommit == "" || p.Live.MergeCommit == p.Live.Head {
		return repo, base, nil
	}
	if _, err := p.Fetch(ctx, p.Live.MergeCommit); err != nil {
		return nil, "", err
	}
	line, err := repo.FirstParents(ctx, p.Live.MergeCommit, 2)
	if err != nil {
		return nil, "", err
	}
	return repo, line[len(line)-1].SHA, nil
}

// fetchDefaultBranch returns its tip, or nothing if it is the base branch.
func (p *Pull) fetchDefaultBranch(ctx context.Context, repo *git.Repo) (string, error) {
	if p.Live.DefaultBranch == "" || p.Live.DefaultBranch == p.Live.BaseBranch {
		return "", nil
	}
	ref := "refs/heads/" + p.Live.DefaultBranch
	if tip, err := repo.Resolve(ctx, ref); err == nil && p.News.Level != MajorNews {
		return tip, nil
	}
	if _, err := p.Fetch(ctx, ref); err != nil {
		return "", err
	}
	return repo.Resolve(ctx, ref)
}

// fetchEarlierHeads fetches the heads that a force-push has left behind,
// so that the verdict does not depend on which machine saw them.
func (p *Pull) fetchEarlierHeads(ctx context.Context, repo *git.Repo) error {
	memory := p.Memory
	for _, head := range memory.Heads {
		if slices.Contains(memory.LostHeads, head) {
			continue
		}
		if _, err := repo.Resolve(ctx, head); err == nil {
			continue
		}
		_, err := p.Fetch(ctx, head)
		if errors.Is(err, git.ErrNotFound) || errors.Is(err, git.ErrLimit) {
			memory.LostHeads = append(memory.LostHeads, head)
		} else if err != nil {
			return err
		}
	}
	return nil
}
