package gather

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/testrun"
)

const (
	maxDiffBytes = 6_000
	maxDiffFiles = 20
	// maxInspected bounds the new test files that are read, and maxArtifacts the artifacts that are hashed.
	maxInspected = 200
	maxArtifacts = 100
)

// gatherTests marks the changes to tests and to their runner, and shows what became of the old ones.
func (g Git) gatherTests(ctx context.Context, facts *checks.Facts) error {
	var altered []string
	newTests := 0
	for i := range facts.Patch {
		change := &facts.Patch[i]
		role := testrun.RoleOf(change.Path)
		change.Test = role == testrun.Test
		change.Runner = role == testrun.Config
		if change.Test && change.Added {
			newTests++
			// A new test that is not read counts as the runner's configuration, to be safe.
			change.Runner = true
			if newTests <= maxInspected {
				content, err := g.fileOrNothing(ctx, facts.Pull.Head, change.Path)
				if err != nil && !errors.Is(err, git.ErrLimit) {
					return err
				}
				change.Runner = testrun.TakesOverRunner(change.Path, content)
			}
		}
		if change.Runner || (change.Test && !change.Added) {
			altered = append(altered, change.Path)
		}
	}
	if len(altered) == 0 {
		return nil
	}
	altered = altered[:min(len(altered), maxDiffFiles)]
	diff, err := g.Repo.Diff(ctx, facts.Pull.MergeBase, facts.Pull.Head, altered, maxFileBytes)
	if errors.Is(err, git.ErrLimit) {
		return nil // the diff is only shown, never judged
	}
	// Redacted before it is cut, since half a key is not recognised.
	diff = secret.Redact(diff)
	facts.TestDiff = strings.ToValidUTF8(diff[:min(len(diff), maxDiffBytes)], "")
	return err
}

// markRenames fills in RenamedTo, which matters only to what a handoff says about a file.
func (g Git) markRenames(ctx context.Context, from, to string, patch []checks.Change) error {
	deletes := slices.ContainsFunc(patch, func(c checks.Change) bool { return c.Deleted })
	adds := slices.ContainsFunc(patch, func(c checks.Change) bool { return c.Added })
	if !deletes || !adds {
		return nil
	}
	renames, err := g.Repo.Renames(ctx, from, to)
	if errors.Is(err, git.ErrLimit) {
		return nil
	}
	for i := range patch {
		patch[i].RenamedTo = renames[patch[i].Path]
	}
	return err
}

// gatherArtifacts looks up the latest handoff's artifacts.
func (g Git) gatherArtifacts(ctx context.Context, facts *checks.Facts) error {
	latest := checks.Latest(checks.Counted(*facts))
	if latest == nil || latest.Handoff == nil {
		return nil
	}
	facts.Artifacts = map[comments.Reference]checks.Artifact{}
	for i, reference := range latest.Handoff.Artifacts {
		if reference.Path == "" && reference.Commit == "" {
			continue
		}
		if i >= maxArtifacts {
			facts.Artifacts[reference] = checks.Artifact{Commit: facts.Pull.Head}
			continue
		}
		artifact, err := g.findArtifact(ctx, facts, reference)
		if err != nil && !errors.Is(err, git.ErrNotFound) {
			return err
		}
		facts.Artifacts[reference] = artifact
	}
	return nil
}

func (g Git) findArtifact(ctx context.Context, facts *checks.Facts, ref comments.Reference) (checks.Artifact, error) {
	artifact := checks.Artifact{Commit: cmp.Or(ref.Commit, facts.Pull.Head)}
	if ref.Commit != "" {
		snapshot, err := g.snapshot(ctx, facts, strings.ToLower(ref.Commit))
		// Another branch's commit does not count: it would be in the mirror only by chance.
		if err != nil || (!snapshot.Ours && len(snapshot.Patch) > 0) {
			return artifact, err
		}
		artifact.Commit = snapshot.Commit
	}
	var err error
	if ref.Path != "" {
		artifact.SHA256, err = g.Repo.SHA256(ctx, artifact.Commit, strings.TrimPrefix(path.Clean("/"+ref.Path), "/"))
	}
	artifact.Exists = err == nil
	return artifact, err
}
