package checks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/shell"
)

// A Claim is one of the latest handoff's statements, as it stands after the reruns.
type Claim struct {
	Text string
	// Kind is KindVerified only if the checks in By bear it out.
	Kind comments.ClaimKind
	By   []string
}

// claimKinds are the claims that any passing check of the same kind backs.
var claimKinds = []struct {
	words *regexp.Regexp
	kind  shell.Kind
}{
	{regexp.MustCompile(`(?i)\b(tests?|specs?|suites?|pytest|jest|vitest|pruebas|testes|\d+ pass(ed|ing))\b|テスト|测试`), shell.Test},
	{regexp.MustCompile(`(?i)\b(lint(s|ers?|ing)?|eslint|clippy|ruff|vet|format(ting|ter)|style checks?)\b`), shell.Lint},
	{regexp.MustCompile(`(?i)\b(builds?|compil(es?|ed|ation))\b|ビルド|构建`), shell.Build},
	{regexp.MustCompile(`(?i)\b(type[- ]?check(s|ing|er)?|tsc|mypy)\b`), shell.Types},
}

var (
	succeeds = regexp.MustCompile(`(?i)\b(pass(e[sd]|ing)?|green|clean(ly)?|succe\w+|ok|builds|compiles|(no|0|zero|without) \w+|bestanden|pas\pL+)\b|成功|通过|パス|✅`)
	// elsewhere tells of a check that no rerun of ours repeats.
	elsewhere = regexp.MustCompile(`(?i)\b(manual(ly)?|by hand|in (the )?browser|on staging|in production)\b`)
	allChecks = regexp.MustCompile(`(?i)^\W*(all|every|both)( \w+)? (checks?|commands?)\b`)
	// suiteName tells one body of tests from the rest.
	suiteName  = regexp.MustCompile(`(?i)\b(integration|e2e|end-to-end|load|system|smoke|acceptance|browser|performance|fuzz)\b`)
	taskRunner = regexp.MustCompile(`\b(make|just|task|rake|nox|mise|npm|pnpm|yarn|bun|deno|composer)\b`)
	// testsPass is a claim about the suite itself, not about behaviour.
	testsPass = regexp.MustCompile(`(?i)^\W*((all|the|\d+|existing|unit) )*(tests|test suite|specs) (all |still |now )?(pass|are (green|passing))`)
	spans     = regexp.MustCompile("`([^`]+)`")
)

func (j *judge) judgeClaims(trials suite) {
	if j.verdict.Current == nil {
		return
	}
	for _, claim := range j.verdict.Current.Handoff.Claims {
		shown, why := Claim{Text: claim.Claim, Kind: claim.Kind}, "The handoff itself marks it as unverified."
		if claim.Kind == comments.KindVerified {
			var backers suite
			if backers, why = backing(claim, trials); why != "" {
				shown.Kind, backers = comments.KindUnverified, nil
			}
			for _, t := range backers {
				if name := t.label(); !slices.Contains(shown.By, name) {
					shown.By = append(shown.By, name)
				}
			}
		}
		j.verdict.Claims = append(j.verdict.Claims, shown)
		if shown.Kind == comments.KindUnverified && !j.verdict.AwaitsPermit {
			j.find(finding{
				code: unverifiedClaim, subject: claim.Claim,
				title:   "No check backs the claim " + brief(claim.Claim),
				message: "The handoff claims " + code(claim.Claim) + ". " + why,
				fix:     "Post a block that records a check which shows it, and names that check under `by`; or mark the claim `kind: inference`. A maintainer can also approve it.",
			})
		}
	}
}

// backing returns the checks that bear a claim out, or why none does.
func backing(claim comments.Claim, trials suite) (backers suite, why string) {
	trials = filter(trials, func(t *trial) bool { return t.purpose == shell.Verifies })
	unproven := func(t *trial) bool { return !t.proves() }
	if backers = cited(claim, trials); claim.By != "" || len(backers) > 0 {
		if len(backers) == 0 {
			return nil, "It cites " + code(claim.By) + ", but no check has that name."
		}
		if i := slices.IndexFunc(backers, unproven); i >= 0 {
			return nil, "It rests on " + code(backers[i].label()) + ", which did not pass here in a way that counts."
		}
		if testsPass.MatchString(claim.Claim) && !slices.ContainsFunc(backers, func(t *trial) bool { return t.kind()&shell.Test != 0 || t.kind() == 0 && len(shell.Scripts(t.Run)) > 0 }) {
			return nil, "It rests on " + code(backers[0].label()) + ", which runs no tests."
		}
		return backers, ""
	}
	const none = "No passing check backs it."
	if !succeeds.MatchString(claim.Claim) || elsewhere.MatchString(claim.Claim) {
		return nil, none
	}
	if allChecks.MatchString(claim.Claim) && len(trials) > 0 && !slices.ContainsFunc(trials, unproven) {
		return trials, ""
	}
	named := suiteName.FindString(claim.Claim)
	for _, row := range claimKinds {
		if !row.words.MatchString(claim.Claim) {
			continue
		}
		// "The integration tests pass" is not backed by the unit tests when the handoff has both.
		if i := slices.IndexFunc(trials, func(t *trial) bool {
			return named != "" && unproven(t) && strings.Contains(strings.ToLower(t.Name+" "+t.Run), strings.ToLower(named))
		}); i >= 0 {
			return nil, code(trials[i].label()) + " did not pass here."
		}
		i := slices.IndexFunc(trials, func(t *trial) bool { return t.proves() && t.kind()&row.kind != 0 })
		if i < 0 {
			return nil, none
		}
		backers = append(backers, trials[i])
	}
	if len(backers) == 0 {
		return nil, none
	}
	return backers, ""
}

// cited returns the checks that a claim names, under `by` or by their command.
func cited(claim comments.Claim, trials suite) (found suite) {
	named := func(name string) suite {
		name = strings.Trim(name, " `")
		return filter(trials, func(t *trial) bool { return t.Run == name || strings.EqualFold(t.Name, name) })
	}
	if claim.By == "" {
		for _, span := range spans.FindAllString(claim.Claim, -1) {
			found = append(found, filter(named(span), func(t *trial) bool { return "`"+t.Run+"`" == span })...)
		}
		return found
	}
	if found = named(claim.By); len(found) > 0 {
		return found
	}
	for name := range strings.SplitSeq(claim.By, ",") {
		matches := named(name)
		if len(matches) == 0 {
			return nil
		}
		found = append(found, matches...)
	}
	return found
}

// kind trusts what ran over what it is called: a name counts only for the project's own script or task.
func (t *trial) kind() shell.Kind {
	kind := shell.KindOf(t.Run)
	if t.head != nil && t.head.Tests != nil {
		kind |= shell.Test
	}
	if kind != 0 || len(shell.Scripts(t.Run)) == 0 && !taskRunner.MatchString(t.Run) {
		return kind
	}
	for _, row := range claimKinds {
		if row.words.MatchString(t.Name) || row.kind == shell.Test && strings.EqualFold(t.Name, "unit") {
			kind |= row.kind
		}
	}
	return kind
}
