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
	inspected := 0
	for i := range facts.Patch {
		change := &facts.Patch[i]
		role := testrun.RoleOf(change.Path)
		change.Test, change.Runner = role == testrun.Test, role == testrun.Config
		if change.Test && change.Added {
			// One that is not read is set aside with the runner's configuration.
			if inspected++; inspected <= maxInspected {
				content, err := g.fileOrNothing(ctx, facts.Pull.Head, change.Path)
				if err != nil && !errors.Is(err, git.ErrLimit) {
					return err
				}
				change.Runner = testrun.TakesOverRunner(change.Path, content)
			} else {
				change.Runner = true
			}
		}
		if (change.Runner || change.Test && !change.Added) && len(altered) < maxDiffFiles {
			altered = append(altered, change.Path)
		}
	}
	if len(altered) == 0 {
		return nil
	}
	// Redacted before it is cut, since half a key is not recognised.
	diff, err := g.Repo.Diff(ctx, facts.Pull.MergeBase, facts.Pull.Head, altered, maxFileBytes)
	diff = secret.Redact(diff)
	facts.TestDiff = strings.ToValidUTF8(diff[:min(len(diff), maxDiffBytes)], "")
	return err
}

// gatherRenames matters only to a handoff's list of changed files.
func (g Git) gatherRenames(ctx context.Context, from, to string, patch []checks.Change) error {
	if !slices.ContainsFunc(patch, func(c checks.Change) bool { return c.Deleted }) || !slices.ContainsFunc(patch, func(c checks.Change) bool { return c.Added }) {
		return nil
	}
	renames, err := g.Repo.Renames(ctx, from, to)
	for i := range patch {
		patch[i].RenamedTo = renames[patch[i].Path]
	}
	return err
}

// gatherArtifacts looks up the latest handoff's artifacts.
func (g Git) gatherArtifacts(ctx context.Context, facts *checks.Facts) error {
	latest := checks.Latest(facts.Thread)
	if latest == nil || latest.Handoff == nil {
		return nil
	}
	facts.Artifacts = map[comments.Reference]checks.Artifact{}
	for i, reference := range latest.Handoff.Artifacts {
		if reference.Path == "" && reference.Commit == "" {
			continue
		}
		artifact := checks.Artifact{Commit: facts.Pull.Head}
		if i < maxArtifacts {
			if err := g.findArtifact(ctx, facts, reference, &artifact); err != nil && !errors.Is(err, git.ErrNotFound) {
				return err
			}
		}
		facts.Artifacts[reference] = artifact
	}
	return nil
}

func (g Git) findArtifact(ctx context.Context, facts *checks.Facts, reference comments.Reference, artifact *checks.Artifact) (err error) {
	if artifact.Commit = cmp.Or(reference.Commit, artifact.Commit); reference.Commit != "" {
		// Another branch's commit would be in the mirror or not by chance.
		then, err := g.snapshot(ctx, facts, strings.ToLower(reference.Commit))
		if err != nil {
			return err
		}
		if !then.Ours && len(then.Patch) > 0 {
			return nil
		}
		artifact.Commit = then.Commit
	}
	if reference.Path != "" {
		artifact.SHA256, err = g.Repo.SHA256(ctx, artifact.Commit, strings.TrimPrefix(path.Clean("/"+reference.Path), "/"))
	}
	artifact.Exists = err == nil
	return err
}
