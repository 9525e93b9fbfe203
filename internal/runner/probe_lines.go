package runner

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/probe"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/words"
)

// A coverage is what the tests ran of the changed statements.
type coverage struct {
	points []lang.Point
	// steps holds the run of each step that tests.
	steps map[int]probeOutcome
	// ran and byNewTests hold the points that ran, and erased those that cannot.
	ran, byNewTests, erased map[lang.Point]bool
	// copied holds the files of which the tests run a copy, such as a build's.
	copied map[string]bool
	// watched holds the languages whose code was seen to run.
	watched map[string]bool
	// unmapped are the files that ran, and whose lines could not be told.
	unmapped []string
}

// cover returns nil, with a note, if the tests do not all run under coverage.
func (p *prober) cover(ctx context.Context) (*coverage, error) {
	c := &coverage{
		steps: map[int]probeOutcome{}, watched: map[string]bool{}, copied: map[string]bool{},
		ran: map[lang.Point]bool{}, byNewTests: map[lang.Point]bool{}, erased: map[lang.Point]bool{},
	}
	for _, file := range p.files {
		c.addPoints(file)
	}
	p.reportProbing("running the tests with coverage")
	for i, role := range p.probe.Steps {
		if !role.Tests {
			if _, err := p.execute(ctx, probeCommand{step: i}); err != nil {
				return nil, err
			}
			continue
		}
		outcome, err := p.execute(ctx, probeCommand{step: i, points: c.points})
		if err != nil {
			return nil, err
		}
		script := words.Code(secret.Redact(p.run.Steps[i].Script))
		if !outcome.Passed() && (role.Ran == 0 || outcome.Verdicts() < role.Ran) {
			p.note("With coverage, %s stops before all its tests have run, so no line was measured.", script)
			return nil, nil
		}
		if failed := slices.DeleteFunc(outcome.withStatus(checks.TestFailed), p.isUnreliable); len(failed) > 0 {
			p.note("With coverage, %s failed, such as %s. A test that fails catches nothing, and may stop before a line.",
				words.Count(len(failed), "test"), words.Code(shown(failed[0].Name)))
		}
		c.add(i, outcome)
		if p.probe.NewTestsAlone {
			alone, err := p.execute(ctx, probeCommand{step: i, points: c.points, only: p.probe.NewTests})
			if err != nil {
				return nil, err
			}
			for _, hit := range alone.hits {
				c.mark(c.byNewTests, hit.Points)
			}
		}
	}
	p.result.NewTestsAlone = p.probe.NewTestsAlone
	return c, nil
}

func (p *prober) isUnreliable(test checks.TestCase) bool {
	return slices.Contains(p.probe.Unreliable, test.Name)
}

func (c *coverage) addPoints(file *changedFile) {
	var points []lang.Point
	for _, line := range file.Lines {
		points = lang.AppendNew(points, line.Point)
	}
	for _, mutant := range file.Mutants {
		points = lang.AppendNew(points, mutant.Point)
	}
	c.points = append(c.points, points...)
}

func (c *coverage) add(step int, outcome probeOutcome) {
	c.steps[step] = outcome
	for _, hit := range outcome.hits {
		c.watched[hit.Language] = true
		c.mark(c.ran, hit.Points)
		c.mark(c.erased, hit.Erased)
		for _, i := range hit.Copied {
			c.copied[c.points[i].Path] = true
		}
		if hit.Unmapped != "" {
			c.unmapped = append(c.unmapped, hit.Unmapped)
		}
	}
}

func (c *coverage) mark(set map[lang.Point]bool, points []int) {
	for _, i := range points {
		set[c.points[i]] = true
	}
}

// testsReaching lists the passing tests of a step that may depend on a point. It reports false if none does.
// The list is empty if they have no names.
func (c *coverage) testsReaching(step int, point lang.Point) (tests []checks.TestCase, reaches bool) {
	outcome := c.steps[step]
	passed := outcome.withStatus(checks.TestPassed)
	index := slices.Index(c.points, point)
	reaching := map[lang.Wanted]bool{}
	for _, hit := range outcome.hits {
		if !slices.Contains(hit.Points, index) {
			continue
		}
		if len(hit.Tests) == 0 {
			return passed, true
		}
		for _, test := range hit.Tests {
			reaching[lang.Wanted{Path: test.Path, Title: test.Title}] = true
		}
	}
	known := map[lang.Wanted]bool{}
	for _, test := range outcome.Cases {
		known[lang.Wanted{Path: test.Path}] = true
		known[lang.Wanted{Path: test.Path, Title: test.Title}] = true
	}
	for test := range reaching {
		if !known[test] {
			return passed, true
		}
	}
	return slices.DeleteFunc(passed, func(test checks.TestCase) bool {
		return !reaching[lang.Wanted{Path: test.Path}] && !reaching[lang.Wanted{Path: test.Path, Title: test.Title}]
	}), len(reaching) > 0
}

// patience is how long a step may go without progress before it is taken to hang.
func (c *coverage) patience(step int) time.Duration {
	return 2*c.steps[step].longestWait + 3*time.Second
}

// whyUnseen is a sentence on why a file of which no line was seen to run may have run all the same, or is empty.
func (c *coverage) whyUnseen(file *changedFile, tree *checkout) string {
	probing := file.language.Probing
	isCompiledFromIt := func(script string) bool {
		_, isTracked := slices.BinarySearch(tree.files, script)
		isBuilt := probing.NotProduct.MatchString(script)
		if isTracked {
			return script == file.path || (isBuilt && stem(script) == stem(file.path))
		}
		return isBuilt || stem(script) == stem(file.path)
	}
	switch compiled := slices.IndexFunc(c.unmapped, isCompiledFromIt); {
	case slices.ContainsFunc(file.Lines, func(line probe.Line) bool { return c.ran[line.Point] }):
		return ""
	case !c.watched[file.language.Name]:
		return fmt.Sprintf("No test was seen to run any %s, so its lines were not measured.", probing.Title)
	case probing.IsForOtherBuild != nil && probing.IsForOtherBuild(file.path, file.content):
		return words.Code(file.path) + " is for another platform or build, so its lines were not measured."
	case compiled >= 0:
		script := words.Code(shown(c.unmapped[compiled]))
		return "The tests run " + script + ", which has no source map, so not every file was measured."
	}
	return ""
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// reportLines adds each file's diff to the result.
func (p *prober) reportLines(c *coverage) {
	for _, file := range p.files {
		if why := c.whyUnseen(file, p.workspace.tree); why != "" {
			p.leaveUnmeasured(file, why)
		} else {
			p.result.Files = append(p.result.Files, checks.ProbedFile{Path: file.path, Lines: c.linesOf(file)})
		}
	}
}

func (c *coverage) linesOf(file *changedFile) (lines []checks.ProbedLine) {
	states := map[byte]checks.LineState{' ': checks.LineUnchanged, '-': checks.LineRemoved, '+': checks.LineAdded}
	canRun := map[int]probe.Line{}
	for _, line := range file.Lines {
		canRun[line.Number] = line
	}
	for _, diff := range file.diff {
		line := checks.ProbedLine{Number: diff.Number, State: states[diff.Sign], Text: file.quote(diff.Text)}
		if code, isCode := canRun[diff.Number]; isCode && diff.Sign == '+' && (c.ran[code.Point] || !c.erased[code.Point]) {
			line.State = checks.LineMissed
			if c.ran[code.Point] {
				line.State = checks.LineRan
			}
			line.ByNewTests = c.byNewTests[code.Point]
			line.Function = shown(code.Function)
			line.IsMinor = code.IsMinor
		}
		lines = append(lines, line)
	}
	return lines
}

// shown makes a text fit to be stored and shown.
func shown(code string) string {
	const maxRunes = 160
	runes := []rune(secret.Redact(words.Printable(strings.ToValidUTF8(code, "\uFFFD"))))
	if len(runes) > maxRunes {
		return string(runes[:maxRunes]) + "…"
	}
	return string(runes)
}
