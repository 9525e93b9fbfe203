package verify

import (
	"context"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/secret"
)

// maxSecrets bounds each kind of match apart, so that generic ones cannot crowd out a real credential.
const maxSecrets = 50

// A Scan is the secrets in the commits between two commits. It is slow to make, so a caller may keep it.
type Scan struct {
	Range   string
	Secrets []checks.Secret
}

// Redact removes the secrets from a text that is to be stored or shown.
func Redact(text string) string { return secret.Redact(text) }

// gatherSecrets scans the lines that each commit adds, unless h.Scan already covers them.
func (h History) gatherSecrets(ctx context.Context, facts *checks.Facts) error {
	scan := Scan{Range: facts.Pull.MergeBase + ".." + facts.Pull.Head}
	if h.Scan != nil && h.Scan.Range == scan.Range {
		facts.Secrets = h.Scan.Secrets
		return nil
	}
	found := map[bool]int{}
	err := h.Repo.Additions(ctx, h.Base, facts.Pull.Head, func(added git.Addition) {
		for _, f := range secret.Scan(added.Path, added.Text) {
			if found[f.Generic]++; found[f.Generic] <= maxSecrets {
				scan.Secrets = append(scan.Secrets, checks.Secret{
					Rule: f.Rule, Generic: f.Generic, Commit: added.Commit, Path: secret.Redact(added.Path), Line: added.Line + f.Line - 1,
				})
			}
		}
	})
	if facts.Secrets = scan.Secrets; err == nil && h.Scan != nil {
		*h.Scan = scan
	}
	return err
}
