package gather

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/git"
)

const (
	// MaxRevisions is the longest thread that is judged.
	MaxRevisions = 500
	// maxFileBytes bounds the few files that are read whole.
	maxFileBytes = 1 << 20
)

// Git is a pull request's place in a repository that holds its commits.
type Git struct {
	Repo *git.Repo
	// Base is the tip of the base branch.
	Base string
	// Heads are the heads that the pull request has had, as far as they are known.
	Heads []string
	// Scan, if set, keeps the scan for secrets from one Gather to the next.
	Scan *Scan
}

// Gather adds what git knows to facts that have their head and thread. Input
// past a limit is not an error: it makes the facts unreadable.
func (g Git) Gather(ctx context.Context, facts *checks.Facts) error {
	if len(facts.Thread) > MaxRevisions {
		facts.Unreadable = fmt.Sprintf("it has more than %d revisions of handoffs", MaxRevisions)
		return nil
	}
	var err error
	if facts.Pull.MergeBase, err = g.Repo.MergeBase(ctx, g.Base, facts.Pull.Head); errors.Is(err, git.ErrNotFound) {
		facts.Unreadable = "it shares no history with its base"
		return nil
	}
	if err == nil {
		err = g.gather(ctx, facts)
	}
	if errors.Is(err, git.ErrLimit) {
		facts.Unreadable = err.Error()
		return nil
	}
	return err
}

func (g Git) gather(ctx context.Context, facts *checks.Facts) (err error) {
	pull := facts.Pull
	if facts.Commits, err = g.commits(ctx, pull.Head); err != nil {
		return err
	}
	if facts.Patch, err = g.patch(ctx, pull.MergeBase, pull.Head); err != nil {
		return err
	}
	if broken := facts.BrokenPolicy; broken != nil {
		if broken.Repaired, err = g.repairsPolicy(ctx, facts); err != nil {
			return err
		}
	}
	for _, gather := range []func(context.Context, *checks.Facts) error{g.gatherTests, g.gatherEarlier, g.gatherArtifacts, g.gatherSecrets} {
		if err := gather(ctx, facts); err != nil {
			return err
		}
	}
	return nil
}

func (g Git) commits(ctx context.Context, head string) ([]checks.Commit, error) {
	log, err := g.Repo.Commits(ctx, g.Base, head)
	commits := make([]checks.Commit, len(log))
	for i, c := range log {
		commits[i] = checks.Commit{SHA: c.SHA, AuthorName: c.AuthorName, AuthorEmail: c.AuthorEmail, Message: c.Message}
	}
	return commits, err
}

func (g Git) patch(ctx context.Context, from, to string) ([]checks.Change, error) {
	changes, err := g.Repo.Changes(ctx, from, to)
	if err != nil {
		return nil, err
	}
	patch := make([]checks.Change, len(changes))
	for i, c := range changes {
		patch[i] = checks.Change{Path: c.Path, Added: c.Added, Deleted: c.Deleted, Digest: c.Digest}
		if action.IsWorkflow(c.Path) {
			before, errBefore := g.fileOrNothing(ctx, from, c.Path)
			after, errAfter := g.fileOrNothing(ctx, to, c.Path)
			if err := errors.Join(errBefore, errAfter); err != nil {
				return nil, err
			}
			patch[i].Permissions = action.PermissionsChanged(before, after)
		}
	}
	return patch, g.gatherRenames(ctx, from, to, patch)
}

func (g Git) fileOrNothing(ctx context.Context, commit, path string) ([]byte, error) {
	data, err := g.Repo.ReadFile(ctx, commit, path, maxFileBytes)
	if errors.Is(err, git.ErrNotFound) {
		return nil, nil
	}
	return data, err
}

func (g Git) repairsPolicy(ctx context.Context, facts *checks.Facts) (bool, error) {
	if !slices.ContainsFunc(facts.Patch, func(c checks.Change) bool { return c.Path == config.PolicyPath }) {
		return false, nil
	}
	data, err := g.fileOrNothing(ctx, facts.Pull.Head, config.PolicyPath)
	_, broken := ReadPolicy(data)
	return broken == nil, err
}

// gatherEarlier finds the own patch at each commit that the thread refers to.
func (g Git) gatherEarlier(ctx context.Context, facts *checks.Facts) error {
	head := facts.Pull.Head
	facts.Earlier = map[string]checks.Snapshot{head: {Commit: head, Ours: true, Patch: facts.Patch}}
	for _, revision := range facts.Thread {
		names := []string{revision.Head, revision.Follows}
		if revision.Handoff != nil {
			names = append(names, revision.Handoff.Commit)
		}
		for _, name := range names {
			if _, known := facts.Earlier[name]; known || name == "" {
				continue
			}
			switch snapshot, err := g.snapshot(ctx, facts, name); {
			case err == nil:
				facts.Earlier[name] = snapshot
			case !errors.Is(err, git.ErrNotFound):
				return err
			}
		}
	}
	return nil
}

func (g Git) snapshot(ctx context.Context, facts *checks.Facts, name string) (checks.Snapshot, error) {
	if head := facts.Pull.Head; strings.HasPrefix(head, name) {
		return facts.Earlier[head], nil
	}
	commit, err := g.Repo.Resolve(ctx, name)
	if err == nil && !strings.HasPrefix(commit, name) {
		err = git.ErrNotFound // a tag that looks like a commit
	}
	if snapshot, known := facts.Earlier[commit]; known || err != nil {
		return snapshot, err
	}
	snapshot := checks.Snapshot{Commit: commit}
	from, err := g.Repo.MergeBase(ctx, g.Base, commit)
	if err != nil {
		return snapshot, err
	}
	if snapshot.Patch, err = g.patch(ctx, from, commit); err != nil {
		return snapshot, err
	}
	// A commit of the base is an ancestor of every head, and none of the pull request's work.
	for _, head := range append([]string{facts.Pull.Head}, g.Heads...) {
		if snapshot.Ours || from == commit {
			break
		}
		if snapshot.Ours, err = g.Repo.IsAncestor(ctx, commit, head); err != nil && !errors.Is(err, git.ErrNotFound) {
			return snapshot, err
		}
	}
	return snapshot, nil
}
