package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/shell"
)

// claimKinds are the claims that any passing check of the same kind backs.
var claimKinds = []struct {
	words *regexp.Regexp
	kind  shell.Kind
}{
	{regexp.MustCompile(`(?i)\b(tests?|specs?|suites?|pytest|jest|vitest|` +
		`pruebas|testes|\d+ pass(ed|ing))\b|テスト|测试`), shell.Test},
	{regexp.MustCompile(`(?i)\b(lint(s|ers?|ing)?|eslint|clippy|ruff|vet|` +
		`format(ting|ter)|style checks?)\b`), shell.Lint},
	{regexp.MustCompile(`(?i)\b(builds?|compil(es?|ed|ation))\b|ビルド|构建`), shell.Build},
	{regexp.MustCompile(`(?i)\b(type[- ]?check(s|ing|er)?|tsc|mypy)\b`), shell.Types},
}

var (
	succeeds = regexp.MustCompile(`(?i)\b(pass(e[sd]|ing)?|green|clean(ly)?|succe\w+|ok|builds|compiles|` +
		`(no|0|zero|without) \w+|bestanden|pas\pL+)\b|成功|通过|パス|✅`)
	// elsewhere tells of a check that no rerun of ours repeats.
	elsewhere = regexp.MustCompile(`(?i)\b(manual(ly)?|by hand|in (the )?browser|on staging|in production)\b`)
	allChecks = regexp.MustCompile(`(?i)^\W*(all|every|both)( \w+)? (checks?|commands?)\b`)
	// suiteName tells one body of tests from the rest.
	suiteName = regexp.MustCompile(`(?i)\b(integration|e2e|end-to-end|load|system|smoke|` +
		`acceptance|browser|performance|fuzz)\b`)
	taskRunner = regexp.MustCompile(`\b(make|just|task|rake|nox|mise|npm|pnpm|yarn|bun|deno|composer)\b`)
	// testsPass is a claim about the suite itself, not about behaviour.
	testsPass = regexp.MustCompile(`(?i)^\W*((all|the|\d+|existing|unit) )*(tests|test suite|specs) ` +
		`(all |still |now )?(pass|are (green|passing))`)
	spans = regexp.MustCompile("`([^`]+)`")
)

const noBacking = "No passing check backs it."

func judgeClaims(own *selection, checks suite) {
	current := own.verdict.Current
	if current == nil {
		return
	}
	for _, claim := range current.Handoff.Claims {
		shown := Claim{Text: claim.Claim, Kind: claim.Kind, Status: ClaimNotChecked}
		switch claim.Kind {
		case comments.KindVerified:
			shown = judgeClaim(own, claim, checks)
		case comments.KindUnverified:
			shown = own.unverified(claim, "The handoff itself marks it as unverified.")
		}
		own.verdict.Claims = append(own.verdict.Claims, shown)
	}
}

func judgeClaim(own *selection, claim comments.Claim, checks suite) Claim {
	if c := own.refuter(claim.Claim); c != nil {
		own.add(finding{
			code: claimRefuted, level: LevelReview, subject: claim.Claim,
			title: "Claimed " + brief(claim.Claim) + "; " + brief(c.Run) + " fails",
			message: fmt.Sprintf("The handoff claims %s. The repository's check %s %s.",
				code(claim.Claim), code(c.Run), c.failure()),
			fix: "Fix the failure and push, or correct what the handoff says.",
		})
		return Claim{Text: claim.Claim, Kind: comments.KindUnverified, Status: ClaimRefuted}
	}
	backers, why := backing(own, claim, checks)
	if why != "" {
		return own.unverified(claim, why)
	}
	shown := Claim{Text: claim.Claim, Kind: comments.KindVerified, Status: ClaimVerified}
	for _, c := range backers {
		if name := c.label(); !slices.Contains(shown.By, name) {
			shown.By = append(shown.By, name)
		}
	}
	return shown
}

func (d *decision) unverified(claim comments.Claim, why string) Claim {
	if !d.verdict.AwaitsPermit {
		d.add(finding{
			code: unverifiedClaim, level: unbackedLevel(d, claim), subject: claim.Claim,
			title:   "No check backs the claim " + brief(claim.Claim),
			message: "The handoff claims " + code(claim.Claim) + ". " + why,
			fix: "Post a block that records a check which shows it, and names that check under `by`; " +
				"or mark the claim `kind: inference`. A maintainer can also approve it.",
		})
	}
	return Claim{Text: claim.Claim, Kind: comments.KindUnverified, Status: ClaimUnverified}
}

// backing returns the checks that support a claim, or why none does.
func backing(own *selection, claim comments.Claim, checks suite) (backers suite, why string) {
	checks = filter(checks, (*checkState).verifies)
	backers = cited(claim, checks)
	if len(backers) == 0 && claim.By == "" {
		return backingByKind(own, claim.Claim, checks)
	}
	if len(backers) == 0 {
		return nil, "It cites " + code(claim.By) + ", but no check has that name."
	}
	for _, c := range backers {
		if !c.proves() {
			return nil, "It relies on " + code(c.label()) + ", which did not pass here or proves nothing."
		}
	}
	mayBeTest := func(c *checkState) bool {
		return c.kind()&shell.Test != 0 || (c.kind() == 0 && len(shell.Scripts(c.Run)) > 0)
	}
	if testsPass.MatchString(claim.Claim) && !slices.ContainsFunc(backers, mayBeTest) {
		return nil, "It relies on " + code(backers[0].label()) + ", which runs no tests."
	}
	return backers, ""
}

// backingByKind is backing for a claim that names no check.
func backingByKind(own *selection, claim string, checks suite) (backers suite, why string) {
	if !isRepeatable(claim) {
		return nil, noBacking
	}
	checks = filter(checks, func(c *checkState) bool { return c.source != SourceRepository })
	if allChecks.MatchString(claim) && len(checks) > 0 && all(checks, (*checkState).proves) {
		return checks, ""
	}
	if allChecks.MatchString(claim) && len(checks) == 0 && len(own.needs) > 0 {
		return own.backersOfAll(claim)
	}
	named := strings.ToLower(suiteName.FindString(claim))
	for _, row := range claimKinds {
		if !row.words.MatchString(claim) {
			continue
		}
		// "The integration tests pass" is not backed by the unit tests when the handoff has both.
		for _, c := range checks {
			if named != "" && !c.proves() && strings.Contains(strings.ToLower(c.Name+" "+c.Run), named) {
				return nil, code(c.label()) + " did not pass here."
			}
		}
		i := slices.IndexFunc(checks, func(c *checkState) bool { return c.proves() && c.kind()&row.kind != 0 })
		if i >= 0 {
			backers = append(backers, checks[i])
			continue
		}
		found, why := own.backers(claim, row.kind)
		if why != "" {
			return nil, why
		}
		backers = append(backers, found...)
	}
	if len(backers) == 0 {
		return nil, noBacking
	}
	return backers, ""
}

// cited returns the checks that a claim names, under `by` or by their command.
func cited(claim comments.Claim, checks suite) (found suite) {
	named := func(name string) suite {
		name = strings.Trim(name, " `")
		return filter(checks, func(c *checkState) bool { return c.Run == name || strings.EqualFold(c.Name, name) })
	}
	if claim.By == "" {
		for _, span := range spans.FindAllString(claim.Claim, -1) {
			found = append(found, filter(checks, func(c *checkState) bool { return "`"+c.Run+"`" == span })...)
		}
		return found
	}
	if exact := named(claim.By); len(exact) > 0 {
		return exact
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
func (c *checkState) kind() shell.Kind {
	kind := shell.KindOf(c.Run)
	if c.own != nil {
		kind = c.own.kind()
	}
	if c.head != nil && c.head.Tests != nil {
		kind |= shell.Test
	}
	ownCommand := len(shell.Scripts(c.Run)) > 0 || taskRunner.MatchString(c.Run)
	if kind != 0 || !ownCommand {
		return kind
	}
	for _, row := range claimKinds {
		if row.words.MatchString(c.Name) || (row.kind == shell.Test && strings.EqualFold(c.Name, "unit")) {
			kind |= row.kind
		}
	}
	return kind
}
