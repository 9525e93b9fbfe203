package gather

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

// gatherSecrets scans the lines that each commit adds, unless g.Scan already covers them.
func (g Git) gatherSecrets(ctx context.Context, facts *checks.Facts) error {
	scan := Scan{Range: facts.Pull.MergeBase + ".." + facts.Pull.Head}
	if g.Scan != nil && g.Scan.Range == scan.Range {
		facts.Secrets = g.Scan.Secrets
		return nil
	}
	found := map[bool]int{}
	err := g.Repo.Additions(ctx, g.Base, facts.Pull.Head, func(added git.Addition) {
		for _, f := range secret.Scan(added.Path, added.Text) {
			found[f.Generic]++
			if found[f.Generic] <= maxSecrets {
				scan.Secrets = append(scan.Secrets, checks.Secret{
					Rule: f.Rule, Generic: f.Generic, Commit: added.Commit,
					Path: secret.Redact(added.Path), Line: added.Line + f.Line - 1,
				})
			}
		}
	})
	// What a partial scan found counts, but only a whole scan is kept.
	facts.Secrets = scan.Secrets
	if err == nil && g.Scan != nil {
		*g.Scan = scan
	}
	return err
}
