package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/claim"
	"github.com/handoff-gate/handoff/internal/shell"
)

// platform is where our own runs take place.
func (d *decision) platform() string { return cmp.Or(d.facts.Platform, "Linux") }

var everyKind = []shell.Kind{shell.Test, shell.Lint, shell.Build, shell.Types}

// judgeChecks answers a part which says that checks of one kind pass.
func (j claimJudge) judgeChecks(part claim.Part) answer {
	named := j.checks.quotedIn(part)
	if len(part.Commands) > 0 && len(named) == 0 {
		return unverified("no check runs " + code(part.Commands[0]))
	}
	part.Kind = mainKind(part.Kind)
	r := j.reachOf(part)
	var answers []answer
	isHere := func(platform string) bool { return platform == j.platform() || platform == claim.EveryPlatform }
	switch {
	case part.InCI:
		answers = append(answers, j.askCI(r, "", func(CIJob) bool { return true }))
	case len(part.Platforms) > 0 && !slices.ContainsFunc(part.Platforms, isHere):
	case len(named) > 0 && part.Extent != claim.Whole && (part.Kind == 0 || !part.Narrowed()):
		answers = append(answers, j.withCount(r, named, j.judgeNamedCommands(named)))
	default:
		answers = append(answers, j.judgeHere(r))
		answers = append(answers, j.judgeSlowSuites(r)...)
	}
	for _, platform := range part.Platforms {
		if platform != j.platform() {
			answers = append(answers, j.judgeOnPlatform(r, platform))
		}
	}
	for _, condition := range part.Conditions {
		answers = append(answers, j.judgeCondition(r, condition))
	}
	return worst(answers...)
}

// mainKind picks one kind of those that a command shows.
func mainKind(kinds shell.Kind) shell.Kind {
	for _, kind := range everyKind {
		if kinds&kind != 0 {
			return kind
		}
	}
	return 0
}

func (s suite) quotedIn(part claim.Part) suite {
	return filter(s, func(c *checkState) bool { return slices.ContainsFunc(part.Commands, c.isCommand) })
}

// isCommand reports whether the check is a command that a claim quotes, perhaps without its last options.
func (c *checkState) isCommand(quoted string) bool {
	hasOnlyOptions := func(rest string) bool { return c.own != nil || strings.HasPrefix(rest, "-") }
	rest, isStart := strings.CutPrefix(c.Run, quoted+" ")
	return shell.Signature(quoted, c.Dir) == shell.Signature(c.Run, c.Dir) || (isStart && hasOnlyOptions(rest))
}

func (j claimJudge) judgeNamedCommands(named suite) answer {
	for _, c := range named {
		switch {
		case j.refuted(c), c.source == SourceRepository && c.newlyFails() && j.describesHead():
			return refutedBy(c)
		case !c.holds():
			return unverified(code(c.label()) + " did not pass here, or proves nothing")
		}
	}
	return verifiedBy(named)
}

func refutedBy(c *checkState) answer {
	return answer{status: ClaimRefuted, found: c.summary(), refuter: c}
}

func (j claimJudge) describesHead() bool { return j.history.describesHead(j.verdict.Current) }

// judgeHere uses our own runs. It turns to CI only for what none of them covers.
func (j claimJudge) judgeHere(r reach) answer {
	relevant := filter(j.checks, func(c *checkState) bool { return c.verifies() && r.concerns(c.witness()) })
	passing := filter(relevant, func(c *checkState) bool { return c.proves() || r.passesBesideOldFailures(c) })
	// "All 12 tests pass" may be about the 12 that the handoff's command ran.
	isThatRun := func(c *checkState) bool {
		return c.source == SourceHandoff && r.Extent != claim.Whole && c.head.counts(r.Count)
	}
	meansListed := slices.ContainsFunc(passing, isThatRun) && !r.Narrowed()
	fails := func(c *checkState) bool {
		// Linters check different things, so one that passes does not answer for another.
		ranToEnd := c.gaveResult() || (r.Kind != shell.Test && c.failed() && c.ci == "" && !c.blockedByEnvironment())
		return c.failed() && ranToEnd && r.isFailedBy(c)
	}
	for _, c := range filter(relevant, fails) {
		switch {
		case c.failsAs(r.Kind) && j.describesHead() && !r.excuses(c) && !meansListed:
			return refutedBy(c)
		case r.HasExceptions && c.failureIsOld():
			passing = append(passing, c)
		case meansListed, c.failureIsOld() && r.holdsWithout(passing):
		default:
			return unverified(c.summary() + c.onBaseToo())
		}
	}
	if meansListed {
		return verifiedBy(filter(passing, isThatRun))
	}
	if gap := r.gap(witnesses(passing)); gap != "" {
		return j.explainGap(r, gap, relevant)
	}
	// A count of all the tests may take in the slower suites.
	counted := appendNew(slices.Clone(passing), filter(j.checks, func(c *checkState) bool {
		isSlow := slices.ContainsFunc(c.witness().scopes(shell.Test), Scope.namesSlowSuite)
		return isSlow && c.proves() && !r.Narrowed() && r.Suite == ""
	})...)
	return worst(j.withCount(r, counted, verifiedBy(passing)), j.judgeRest(r, passing))
}

// judgeSlowSuites blocks only for a new failure: "all tests pass" is often meant without them.
func (j claimJudge) judgeSlowSuites(r reach) (answers []answer) {
	for _, part := range r.slowSuites() {
		suite := j.reachOf(part)
		suite.allowsSkips = true
		suite.HasExceptions = r.HasExceptions
		a := j.judgeHere(suite)
		if a.status == ClaimUnverified {
			a = minor("the usual tests pass, and the " + part.Suite + " tests were not shown to: " + a.found)
		}
		answers = append(answers, a)
	}
	return answers
}

// explainGap prefers the reason that tells the author most.
func (j claimJudge) explainGap(r reach, gap string, relevant suite) answer {
	if inCI := j.askCI(r, "", func(CIJob) bool { return true }); inCI.status != ClaimUnverified || j.waiting {
		return inCI
	}
	for _, c := range relevant {
		if _, reason := c.observed(); reason != "" {
			return unverified(brief(c.Run) + " gave no result here: " + reason)
		}
		if c.failed() {
			return unverified(c.summary() + c.onBaseToo())
		}
	}
	return unverified("no check that passed is known to cover " + gap)
}

// judgeRest looks at what the passing checks may still have left out.
func (j claimJudge) judgeRest(r reach, passing suite) answer {
	commands := witnesses(passing)
	allButOne := max(0, r.declaredTests()-1)
	ranSome := func(w witness) bool { return w.skipsAtMost(allButOne) && r.concerns(w) }
	maySkip := slices.IndexFunc(r.files, func(file TestFile) bool {
		return claim.IsSlowSuite(r.Suite) && file.MaySkip && !r.allowsSkips && !slices.ContainsFunc(commands, ranSome)
	})
	isPartial := func(n *need) bool { return n.isPartial && n.kind == r.Kind && slices.Contains(r.projects, n.project) }
	missed := r.notRun(commands, r.beyond)
	switch {
	case maySkip >= 0 && !slices.ContainsFunc(passing, func(c *checkState) bool { return c.ci != "" }):
		return j.explainGap(r, code(r.files[maySkip].Path)+", whose tests may have been skipped", nil)
	case !r.Narrowed() && slices.ContainsFunc(j.own.needs, isPartial):
		return unverified(fmt.Sprintf("the repository has more such checks than the %d that are run", maxOfAKind))
	case r.skippedTest() != "" && !all(commands, witness.skipsNone):
		return minor("the test " + code(r.skippedTest()) + " can skip itself, and may not have run")
	case r.NoneSkipped && slices.ContainsFunc(passing, (*checkState).skipsSome):
		return minor(verifiedBy(filter(passing, (*checkState).skipsSome)).found)
	case r.Repeated:
		return minor("the tests pass, and were run only once")
	case len(missed) > 0 && r.Count == 0:
		return minor("the tests of what changed pass, and no check ran others such as " + code(missed[0].Path))
	}
	return answer{status: ClaimNotChecked}
}

// skippedTest returns a test that the claim names and that can skip itself, or is empty.
func (r reach) skippedTest() string {
	for _, file := range r.files {
		for _, test := range file.Skipped {
			if slices.ContainsFunc(r.Names, func(name string) bool { return strings.EqualFold(name, test) }) {
				return test
			}
		}
	}
	return ""
}

func (c *checkState) skipsSome() bool {
	return c.head != nil && c.head.Tests != nil && c.head.Tests.Skipped > 0
}

// judgeEveryKind answers "all checks pass". It means those that the handoff lists, or else the repository's.
func (j claimJudge) judgeEveryKind(part claim.Part) answer {
	var answers []answer
	listed := filter(j.recorded, (*checkState).verifies)
	if len(listed) > 0 {
		answers = append(answers, j.judgeNamedCommands(listed))
	}
	for _, kind := range everyKind {
		isRun := func(c *checkState) bool { return c.source != SourceHandoff && mainKind(c.kind()) == kind }
		fails := func(c *checkState) bool { return isRun(c) && c.newlyFails() }
		if slices.ContainsFunc(j.checks, fails) || (len(listed) == 0 && slices.ContainsFunc(j.checks, isRun)) {
			answers = append(answers, j.judgeChecks(partOfKind(part, kind)))
		}
	}
	if part.InCI {
		answers = append(answers, j.judgeGreenCI())
	}
	if len(answers) == 0 {
		return unverified("no check gave a result")
	}
	return worst(answers...)
}

func partOfKind(part claim.Part, kind shell.Kind) claim.Part {
	part.Topic = claim.Check
	part.Kind = kind
	part.Extent = claim.Existing
	part.InCI = false
	return part
}
