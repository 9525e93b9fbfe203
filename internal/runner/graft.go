package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/git"
)

// resolveGraft works out the files that neither commit has: those with mixed parts, and those with renames.
func (a *activeRun) resolveGraft(ctx context.Context, commit string, graft checks.Graft) (git.Graft, error) {
	contents := map[string][]byte{}
	for _, file := range graft.Parts {
		code, codeErr := a.readText(ctx, commit, file)
		tests, testsErr := a.readText(ctx, graft.From, file)
		if err := errors.Join(codeErr, testsErr); err != nil {
			return git.Graft{}, err
		}
		contents[file], _ = ecosystem.WithTestSide(file, code, tests)
	}
	// The last comes first, so that the other offsets stay true.
	lastFirst := func(a, b checks.Replacement) int { return b.Start - a.Start }
	for _, r := range slices.SortedFunc(slices.Values(graft.Renames), lastFirst) {
		if _, isRead := contents[r.Path]; !isRead {
			text, err := a.readText(ctx, graft.From, r.Path)
			if err != nil {
				return git.Graft{}, err
			}
			contents[r.Path] = text
		}
		text := contents[r.Path]
		if r.Start < 0 || r.Start > r.End || r.End > len(text) {
			return git.Graft{}, fmt.Errorf("a rename lies outside %q", r.Path)
		}
		contents[r.Path] = slices.Concat(text[:r.Start], []byte(r.Text), text[r.End:])
	}
	return git.Graft{From: graft.From, Paths: graft.Paths, Contents: contents}, nil
}

// readText gives nil for a file that the commit lacks.
func (a *activeRun) readText(ctx context.Context, commit, file string) ([]byte, error) {
	content, err := a.source.Repo.ReadFile(ctx, commit, file, maxManifestBytes)
	if errors.Is(err, git.ErrNotFound) {
		return nil, nil
	}
	return bytes.TrimPrefix(content, []byte("\ufeff")), err
}
