package gather

import (
	"context"
	"errors"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/secret"
)

// These bound each kind of match apart, so that generic ones cannot crowd out a real credential.
const (
	maxSecrets = 50
	// maxLookups is how many matches are looked for in the base. Any more count as new.
	maxLookups = 200
)

// A Scan is the secrets in the commits between two commits. It is slow to make, so a caller may keep it.
type Scan struct {
	Range   string
	Secrets []checks.Secret
}

// An addedSecret is a match in the lines that a commit adds.
type addedSecret struct {
	checks.Secret
	// parts is the credential itself, or nil if it is not to be looked for in the base.
	parts []string
}

// gatherSecrets scans the lines that each commit adds, unless g.Scan already covers them.
func (g Git) gatherSecrets(ctx context.Context, facts *checks.Facts) error {
	scan := Scan{Range: facts.Pull.MergeBase + ".." + facts.Pull.Head}
	if g.Scan != nil && g.Scan.Range == scan.Range {
		facts.Secrets = g.Scan.Secrets
		return nil
	}
	var matches []addedSecret
	found := map[bool]int{}
	scanErr := g.Repo.Additions(ctx, g.Base, facts.Pull.Head, func(added git.Addition) {
		for f, parts := range secret.ScanValues(added.Path, added.Text) {
			found[f.Generic]++
			if found[f.Generic] > maxLookups {
				parts = nil
			}
			if found[f.Generic] <= maxLookups+maxSecrets {
				matches = append(matches, addedSecret{parts: parts, Secret: checks.Secret{
					Rule: f.Rule, Generic: f.Generic, Commit: added.Commit,
					Path: secret.Redact(added.Path), Line: added.Line + f.Line - 1,
				}})
			}
		}
	})
	var err error
	scan.Secrets, err = g.newSecrets(ctx, matches, facts.Pull.MergeBase)
	// What a partial scan found counts, but only a whole scan is kept.
	facts.Secrets = scan.Secrets
	if err = errors.Join(scanErr, err); err == nil && g.Scan != nil {
		*g.Scan = scan
	}
	return err
}

// newSecrets leaves out what the base already holds: moving, copying or reformatting that exposes nothing.
func (g Git) newSecrets(ctx context.Context, matches []addedSecret, mergeBase string) ([]checks.Secret, error) {
	var parts []string
	for _, match := range matches {
		parts = append(parts, match.parts...)
	}
	slices.Sort(parts)
	held, err := g.Repo.Holds(ctx, slices.Compact(parts), slices.Compact([]string{mergeBase, g.Base})...)
	notHeld := func(part string) bool { return !held[part] }
	var secrets []checks.Secret
	kept := map[bool]int{}
	for _, match := range matches {
		isNew := len(match.parts) == 0 || slices.ContainsFunc(match.parts, notHeld)
		if isNew && kept[match.Generic] < maxSecrets {
			kept[match.Generic]++
			secrets = append(secrets, match.Secret)
		}
	}
	return secrets, err
}
