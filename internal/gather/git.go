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
	"github.com/handoff-gate/handoff/internal/workflow"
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
	// Default is the tip of the default branch, if that is another branch.
	Default  string
	FromFork bool
	Finder   Finder
	// PolicyChecks are followed through the head's scripts, as the handoff's are.
	PolicyChecks []config.Check
	// Heads are the heads that the pull request has had, as far as they are known.
	Heads []string
	// Scan, if set, keeps the scan for secrets from one Gather to the next.
	Scan *Scan
}

// Gather adds what git knows to facts that have their head and thread. Input past a limit is not an
// error. If even the changed paths cannot be listed, the facts are unreadable. Any other part becomes a gap.
func (g Git) Gather(ctx context.Context, facts *checks.Facts) error {
	if len(facts.Thread) > MaxRevisions {
		facts.Unreadable = fmt.Sprintf("it has more than %d revisions of handoffs", MaxRevisions)
		return nil
	}
	var err error
	facts.Pull.MergeBase, err = g.Repo.MergeBase(ctx, g.Base, facts.Pull.Head)
	if errors.Is(err, git.ErrNotFound) {
		facts.Unreadable = "it shares no history with its base"
		return nil
	}
	if err != nil {
		return fmt.Errorf("find the merge base: %w", err)
	}
	facts.Patch, err = g.patch(ctx, facts.Pull.MergeBase, facts.Pull.Head)
	if errors.Is(err, git.ErrLimit) {
		facts.Unreadable = err.Error()
		return nil
	}
	if err != nil {
		return fmt.Errorf("list the changes: %w", err)
	}
	markTests(facts.Patch)
	for _, step := range []struct {
		task   string
		gather func(context.Context, *checks.Facts) error
	}{
		{"list the commits", g.gatherCommits},
		{"read the changed policy", g.gatherPolicyRepair},
		{"read the earlier commits", g.gatherEarlier},
		{"follow the symbolic links", g.gatherAliases},
		{"find the checks' folders", g.gatherFolders},
		{"find the repository's own checks", g.gatherRepository},
		{"read the changed tests", g.gatherTestSide},
		{"list the tests", g.gatherTitles},
		{"find what the checks cover", g.gatherReach},
		{"compare the statements with the change", g.gatherComparison},
		{"find the artifacts", g.gatherArtifacts},
		{"scan everything for credentials", g.gatherSecrets},
	} {
		err := step.gather(ctx, facts)
		if errors.Is(err, git.ErrLimit) {
			facts.Gaps = append(facts.Gaps, checks.Gap{Task: step.task, Cause: err.Error()})
		} else if err != nil {
			return fmt.Errorf("%s: %w", step.task, err)
		}
	}
	return nil
}

func (g Git) gatherCommits(ctx context.Context, facts *checks.Facts) error {
	log, err := g.Repo.Commits(ctx, g.Base, facts.Pull.Head)
	if err != nil {
		return err
	}
	facts.Commits = make([]checks.Commit, len(log))
	for i, c := range log {
		facts.Commits[i] = checks.Commit{
			SHA: c.SHA, AuthorName: c.AuthorName, AuthorEmail: c.AuthorEmail, Message: c.Message,
		}
	}
	return nil
}

func (g Git) patch(ctx context.Context, from, to string) ([]checks.Change, error) {
	changes, err := g.Repo.Changes(ctx, from, to)
	if err != nil {
		return nil, err
	}
	patch := make([]checks.Change, len(changes))
	for i, c := range changes {
		patch[i] = checks.Change{Path: c.Path, Added: c.Added, Deleted: c.Deleted, Digest: c.Digest}
		if workflow.IsWorkflow(c.Path) {
			patch[i].Permissions, err = g.permissionsChanged(ctx, from, to, c.Path)
			if err != nil {
				return nil, err
			}
		}
	}
	return patch, g.markRenames(ctx, from, to, patch)
}

// permissionsChanged counts a workflow that is too large to read as changed.
func (g Git) permissionsChanged(ctx context.Context, from, to, file string) (bool, error) {
	before, errBefore := g.fileOrNothing(ctx, from, file)
	after, errAfter := g.fileOrNothing(ctx, to, file)
	err := errors.Join(errBefore, errAfter)
	if errors.Is(err, git.ErrLimit) {
		return true, nil
	}
	return action.PermissionsChanged(before, after), err
}

func (g Git) fileOrNothing(ctx context.Context, commit, path string) ([]byte, error) {
	data, err := g.Repo.ReadFile(ctx, commit, path, maxFileBytes)
	if errors.Is(err, git.ErrNotFound) {
		return nil, nil
	}
	return data, err
}

// gatherPolicyRepair finds out whether merging the pull request would leave a valid policy, or none.
func (g Git) gatherPolicyRepair(ctx context.Context, facts *checks.Facts) error {
	changed := func(path string) bool {
		return slices.ContainsFunc(facts.Patch, func(c checks.Change) bool { return c.Path == path })
	}
	if facts.BrokenPolicy == nil || !slices.ContainsFunc(config.PolicyPaths(), changed) {
		return nil
	}
	sawChange := false
	for _, path := range config.PolicyPaths() {
		commit := g.Base
		if changed(path) {
			commit = facts.Pull.Head
			sawChange = true
		}
		data, err := g.Repo.ReadFile(ctx, commit, path, maxFileBytes)
		if errors.Is(err, git.ErrNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		// Changing a file that another one takes precedence over repairs nothing.
		_, invalid := config.ParsePolicy(data)
		facts.BrokenPolicy.Repaired = sawChange && invalid == nil
		return nil
	}
	facts.BrokenPolicy.Repaired = true
	return nil
}

// gatherEarlier finds the pull request's patch at each commit that the thread refers to.
func (g Git) gatherEarlier(ctx context.Context, facts *checks.Facts) error {
	head := facts.Pull.Head
	facts.Earlier = map[string]checks.Snapshot{head: {Commit: head, Ours: true, Patch: facts.Patch}}
	var limitErr error
	for _, revision := range facts.Thread {
		names := append([]string{revision.Head, revision.Follows}, taskCommits(revision, g.Heads)...)
		if revision.Handoff != nil {
			names = append(names, revision.Handoff.Commit)
		}
		for _, name := range names {
			if _, known := facts.Earlier[name]; known || name == "" {
				continue
			}
			snapshot, err := g.snapshot(ctx, facts, name)
			switch {
			case err == nil:
				facts.Earlier[name] = snapshot
			case errors.Is(err, git.ErrLimit):
				limitErr = err
			case !errors.Is(err, git.ErrNotFound):
				return err
			}
		}
	}
	return limitErr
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
	// A commit of the base is an ancestor of every head, but is not the pull request's work.
	if err != nil || from == commit {
		return snapshot, err
	}
	snapshot.Patch, err = g.patch(ctx, from, commit)
	if err != nil {
		return snapshot, err
	}
	for _, head := range append([]string{facts.Pull.Head}, g.Heads...) {
		snapshot.Ours, err = g.Repo.IsAncestor(ctx, commit, head)
		if snapshot.Ours || (err != nil && !errors.Is(err, git.ErrNotFound)) {
			return snapshot, err
		}
	}
	return snapshot, nil
}
