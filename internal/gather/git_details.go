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
)

// maxArtifacts bounds the artifacts that are hashed.
const maxArtifacts = 100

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
