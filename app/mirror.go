package app

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/lease"
)

// fetchTries is how often git may fail before the gate says so.
const fetchTries = 3

// openMirror keeps the janitors away from a mirror until ctx ends.
func (s *Server) openMirror(ctx context.Context, scope store.Repository) (*git.Repo, error) {
	if err := lease.Hold(ctx, s.mirrorDir(scope)); err != nil {
		return nil, err
	}
	return git.Mirror(ctx, s.mirrorDir(scope))
}

// mirror opens the repository's bare mirror and fetches the revisions that it lacks.
func (s *Server) mirror(ctx context.Context, pull *store.Pull, revisions ...string) (*git.Repo, error) {
	repo, err := s.openMirror(ctx, pull.Repository)
	if err != nil {
		return nil, err
	}
	repo.Remember(s.answers)
	client := s.github.Repository(pull.Installation, pull.Repo)
	token, err := client.FetchToken(ctx)
	if err != nil {
		return nil, err
	}
	if err := repo.Fetch(ctx, pull.CloneURL, token, revisions...); err != nil {
		client.ForgetTokens() // git does not say whether the token was the cause
		return nil, err
	}
	return repo, nil
}

// readGit adds git's facts. The base branch is fetched by name, since the commit that GitHub reports for it can lag.
func (r *reconciliation) readGit(ctx context.Context) error {
	record, baseRef := r.record, "refs/heads/"+r.live.BaseBranch
	position := digest.Of(r.live.Head, r.live.Base, baseRef)
	base := record.BaseTip
	if r.live.Merged {
		// The base now holds the pull request, so only its earlier tip gives the own patch.
		base = cmp.Or(base, r.live.Base)
	} else if position != record.BaseTipFor || slices.ContainsFunc(r.notes, func(n store.Note) bool { return n.Pushed || n.Recheck != "" }) {
		base = baseRef
	}
	repo, err := r.mirror(ctx, record, r.live.Head, base)
	if errors.Is(err, git.ErrLimit) {
		r.facts.Unreadable = err.Error()
		return nil
	}
	if err != nil {
		return err
	}
	if base == baseRef {
		if base, err = repo.Resolve(ctx, baseRef); err != nil {
			return err
		}
	}
	if err := r.fetchEarlierHeads(ctx, repo); err != nil {
		return err
	}
	record.BaseTip, record.BaseTipFor = base, position
	scan := gather.Scan{Range: record.Scanned, Secrets: record.Secrets}
	err = gather.Git{Repo: repo, Base: base, Heads: record.Heads, Scan: &scan}.Gather(ctx, &r.facts)
	record.Scanned, record.Secrets = scan.Range, scan.Secrets
	if err != nil || r.facts.Unreadable != "" {
		return err
	}
	return r.readEvents(ctx, repo)
}

// fetchEarlierHeads gives this machine's mirror the heads that a force-push has left
// behind, so that the verdict does not depend on which mirror saw them.
func (r *reconciliation) fetchEarlierHeads(ctx context.Context, repo *git.Repo) error {
	record := r.record
	for _, head := range record.Heads {
		if _, err := repo.Resolve(ctx, head); err == nil || slices.Contains(record.LostHeads, head) {
			continue
		}
		switch _, err := r.mirror(ctx, record, head); {
		case errors.Is(err, git.ErrNotFound) || errors.Is(err, git.ErrLimit):
			record.LostHeads = append(record.LostHeads, head)
		case err != nil:
			return err
		}
	}
	return nil
}
