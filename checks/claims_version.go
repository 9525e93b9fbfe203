package checks

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/regexp"
)

func isVersion(condition string) bool { return strings.ContainsAny(condition, "0123456789") }

// hasCondition returns a test for whether a text has a version, or the name of a service or an option.
func hasCondition(condition string) func(text string) bool {
	if !isVersion(condition) {
		return func(text string) bool { return claim.Mentions(text, condition) }
	}
	version := regexp.QuoteMeta(strings.TrimPrefix(condition, "v"))
	return regexp.MustCompile(`(?i)(^|[^\d.])` + version + `($|\D)`).MatchString
}

// findVersions asks the languages of the passing checks for their versions, where a claim names one.
func (col collector) findVersions() {
	namesVersion := func(part claim.Part) bool { return slices.ContainsFunc(part.Conditions, isVersion) }
	if !slices.ContainsFunc(col.claimed(claim.Check), namesVersion) {
		return
	}
	for _, c := range filter(col.checks, (*checkState).proves) {
		for _, l := range ecosystem.All {
			isInLanguage := func(s Scope) bool { return s.Language == l.Name }
			if l.PrintVersion == "" || !slices.ContainsFunc(c.witness().Scopes, isInLanguage) {
				continue
			}
			asker := collector{col.decision, suite{{step: Step{Script: l.PrintVersion, Dir: c.Dir}}}}
			asker.run(Run{Commit: col.facts.Pull.Head}, func(*checkState) bool { return true },
				func(_ *checkState, r *Result) { c.versions += r.Output })
		}
	}
}
