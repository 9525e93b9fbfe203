package checks

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/statement"
)

// judgeBehaviour answers a part that names no check. Only a check that the author cites can show it.
func (j claimJudge) judgeBehaviour(c parsedClaim, part claim.Part, cited suite) answer {
	// In prose, a sentence may describe the work beside its claim. A block says that all of it is verified.
	isAside := len(c.parts) > 1 && j.verdict.Current.Form != comments.FormBlock
	hasReport := slices.ContainsFunc(c.parts, func(p claim.Part) bool { return p.Topic != claim.Description })
	isDescription := part.Topic == claim.Description && (statement.IsWhole(part.Text) || (isAside && hasReport))
	if isDescription {
		return answer{status: ClaimNotChecked}
	}
	if len(cited) == 0 {
		cited = filter(j.checks, func(check *checkState) bool { return strings.Contains(c.Claim.Claim, "`"+check.Run+"`") })
	}
	able := filter(cited, func(check *checkState) bool { return check.couldShow(part) })
	failed := slices.IndexFunc(cited, func(check *checkState) bool { return !check.holds() })
	switch {
	case len(cited) == 0 && part.Topic == claim.ByHand:
		return unverified("a check by hand cannot be repeated")
	case len(cited) == 0:
		return unverified("no check is named that shows " + subjectOf(c, part))
	case failed >= 0:
		return unverified("it relies on " + code(cited[failed].label()) + ", which did not pass here or proves nothing")
	case len(able) == 0:
		return unverified(code(cited[0].label()) + " cannot show " + subjectOf(c, part))
	}
	side := j.reachOf(claim.Part{Topic: claim.Check, Kind: shell.Test, Reach: claim.Reach{Names: part.Names}})
	isFolder := len(part.Names) > 0 && len(side.projects) > 0 && len(side.unplaced) == 0
	runsTests := all(able, func(check *checkState) bool { return check.kind()&shell.Test != 0 })
	if isFolder && runsTests && !slices.ContainsFunc(witnesses(able), side.concerns) {
		return unverified(code(able[0].label()) + " does not test " + listed(side.projects))
	}
	elsewhere := filter(part.Platforms, func(platform string) bool { return platform != j.platform() })
	if len(elsewhere) > 0 {
		return unverified(code(able[0].label()) + " ran on " + j.platform() + ", and not on " + code(elsewhere[0]))
	}
	return verifiedBy(able)
}

func subjectOf(c parsedClaim, part claim.Part) string {
	if len(c.parts) == 1 {
		return "it"
	}
	return code(part.Text)
}

// aboutSource is what a linter or a compiler can tell.
var aboutSource = regexp.MustCompile(`(?i)\b(unused|imports?|style|format\w*|warnings?|typ(es?|ed|ing)|syntax|` +
	`dead code|bundle[sd]?|valid|links?|whitespace|conflict markers?)\b`)

var (
	// aboutBrowser needs a browser, and aboutWorld what no sandbox has: a deployment, or a list of advisories.
	aboutBrowser = regexp.MustCompile(`(?i)\b(in|on) (chrom(e|ium)|firefox|safari|edge|webkit|(all|every) browsers?)\b`)
	aboutWorld   = regexp.MustCompile(`(?i)\b(in|on|to|against) (the )?(staging|production|prod)\b( *$|[,.]| and)|` +
		`^\W*(deployed|published|released)\b|\bno (\w+ ){0,2}(vulnerabilities|CVEs)\b`)
)

// couldShow reports whether a check of this kind can tell if the part is true.
func (c *checkState) couldShow(part claim.Part) bool {
	kind := c.kind()
	switch {
	case aboutWorld.MatchString(part.Text):
		return kind == 0 && c.verifies() // only a command of its own could have looked
	case part.Topic == claim.ByHand, aboutBrowser.MatchString(part.Text):
		return c.witness().namesSuite("e2e")
	case !c.verifies() || shell.OnlyChecksDiff(c.Run):
		return aboutSource.MatchString(part.Text)
	case shell.OnlyTestsPaths(c.Run):
		words := strings.Fields(c.Run)
		operands := words[min(2, len(words)):]
		return slices.ContainsFunc(operands, func(name string) bool { return claim.Mentions(part.Text, name) })
	}
	return kind == 0 || kind&shell.Test != 0 || aboutSource.MatchString(part.Text)
}

// holds reports whether a check did what the handoff may rely on. An install only has to succeed.
func (c *checkState) holds() bool { return c.proves() || (c.passed() && shell.Installs(c.Run)) }

func verifiedBy(checks suite) answer {
	a := verified("")
	var found []string
	for _, c := range checks {
		a.by = appendNew(a.by, c.label())
		found = appendNew(found, c.summary())
	}
	a.found = strings.Join(found[:min(len(found), maxListed)], "; ")
	return a
}

// summary says in a clause what a check's run showed.
func (c *checkState) summary() string {
	name := brief(c.Run)
	if c.Dir != "" {
		name += " in " + brief(c.Dir)
	}
	switch {
	case c.failed():
		return name + " " + c.failure()
	case c.ci != "":
		return name + " passes in CI, as " + brief(c.ci)
	case c.head.Tests.String() != "":
		return name + " runs " + c.head.Tests.String()
	}
	return name + " passes"
}

func (j claimJudge) judgeInstall() answer {
	installs := filter(j.recorded, func(c *checkState) bool { return shell.Installs(c.Run) })
	if len(installs) == 0 {
		return unverified("the handoff records no command that installs")
	}
	return j.judgeNamedCommands(installs)
}

var coverageLine = regexp.MustCompile(`(?im)^.*\b(cover\w*|total|all files|statements|lines)\b.*$`)

// judgeMeasurement can only confirm a figure of coverage. A time would be another machine's.
func (j claimJudge) judgeMeasurement(part claim.Part) answer {
	number, isShare := strings.CutSuffix(strings.ReplaceAll(part.Figure, " ", ""), "%")
	if isShare && strings.Contains(strings.ToLower(part.Text), "cover") {
		figure := regexp.MustCompile(`[^\d.\[]` + regexp.QuoteMeta(number) + `(\.\d+)?(%| +\|)`)
		for _, c := range filter(j.checks, (*checkState).proves) {
			// With one figure for each package, the claim may pick the best.
			lines := coverageLine.FindAllString(c.head.tail(), -1)
			if len(lines) > 0 && figure.MatchString(lines[len(lines)-1]) {
				return verified(brief(c.Run)+" prints "+brief(lines[len(lines)-1]), c.label())
			}
		}
	}
	return unverified("no check prints the figure " + code(part.Figure))
}
