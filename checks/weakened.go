package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/words"
)

// A weakening is how one check passes only through what the pull request does to its tests.
type weakening struct {
	check          *checkState
	title, message string
	excerpt        string
	tests          []tracedTest
	// edits are those that the check needs in order to pass.
	edits []TestEdit
}

// judgeTests reports what happened to the tests of all the checks. One finding holds all that needs a review.
func (e evidence) judgeTests(checks suite) {
	var traces, compared []trace
	var weakenings []weakening
	for _, c := range checks {
		if c.head == nil || c.ci != "" {
			continue
		}
		t := e.trace(c)
		traces = append(traces, t)
		if c.old.whole != nil && e.hasOldResult(c) {
			compared = append(compared, t)
			weakenings = slices.Concat(weakenings, e.weakenedTests(t), e.weakenedCheck(t))
		}
		weakenings = append(weakenings, e.weakenedSettings(c)...)
	}
	weakenings = append(weakenings, e.weakenedInCI(checks, traces)...)
	if len(weakenings) > 0 {
		e.add(e.weakenedFinding(weakenings))
	} else {
		e.reportRefactored(compared)
	}
	e.summarizeTests(traces, weakenings)
}

func (e evidence) weakenedFinding(weakenings []weakening) finding {
	first := weakenings[0]
	var messages []string
	var edits []TestEdit
	known := map[testKey]bool{}
	for _, w := range weakenings {
		// Two checks often run the same tests.
		isKnown := func(test tracedTest) bool { return known[test.key()] }
		if len(w.tests) == 0 || !all(w.tests, isKnown) {
			messages = appendNew(messages, w.message)
		}
		for _, test := range w.tests {
			known[test.key()] = true
		}
		edits = append(edits, w.edits...)
	}
	f := finding{
		code: testsWeakened, subject: first.check.id(),
		title: first.title, message: strings.Join(messages, " "), excerpt: first.excerpt,
		diff: cmp.Or(diffOf(distinct(edits)), e.facts.TestDiff),
		fix: "If the behaviour was meant to change, ask a maintainer to compare the old and new expectations and approve. " +
			"If not, restore the tests and fix the code.",
	}
	f.formerSubject = f.subject
	switch {
	case len(known) > 0:
		f.subject = weakenedSubject(weakenings)
		f.changes = e.codeUnderTests(nil)
	case e.facts.TestSide != nil:
		f.changes = e.codeUnderTests(edits) // with no tests to name, their files count whole
	}
	return f
}

// weakenedSubject covers the tests and their edits, but not their lines or the checks that run them.
func weakenedSubject(weakenings []weakening) string {
	var parts []string
	for _, w := range weakenings {
		edits := slices.Clone(w.edits)
		for _, test := range w.tests {
			parts = append(parts, test.Path+" "+test.Title)
			edits = append(edits, test.edits...)
		}
		for _, edit := range edits {
			parts = append(parts, edit.Digest)
		}
		if len(w.tests) == 0 {
			parts = append(parts, w.check.id())
		}
	}
	return digest.Of(slices.Compact(slices.Sorted(slices.Values(parts))))
}

// codeUnderTests is what an approval of some expectations is tied to. It includes the files that hold the edits.
func (d *decision) codeUnderTests(edits []TestEdit) []Change {
	read := filter(d.side.Files, func(f SideFile) bool {
		return !f.Unread && !f.Guessed && !slices.ContainsFunc(edits, func(e TestEdit) bool { return e.isIn(f.Path) })
	})
	isUnrelated := func(c Change) bool { return slices.Contains(d.side.Unrelated, c.Path) }
	return slices.DeleteFunc(d.changesBeside(read), isUnrelated)
}

// diffOf shows each edit's old lines above its new ones.
func diffOf(edits []TestEdit) string {
	const maxBytes = 4_000
	var diff strings.Builder
	for i, edit := range edits {
		if diff.Len() > maxBytes {
			fmt.Fprintf(&diff, "@@ and %s @@\n", words.Count(len(edits)-i, "more edit"))
			break
		}
		place := strings.Join(strings.Fields(fmt.Sprintf("%s:%d %s", edit.file(), edit.Line, edit.Test)), " ")
		fmt.Fprintf(&diff, "@@ %s @@\n", place)
		for line := range strings.Lines(edit.Old) {
			diff.WriteString("-" + strings.TrimSuffix(line, "\n") + "\n")
		}
		for line := range strings.Lines(edit.New) {
			diff.WriteString("+" + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	return diff.String()
}

// reportRefactored gives a notice for the tests that only follow the code.
func (e evidence) reportRefactored(traces []trace) {
	for _, t := range traces {
		names := namesOf(casesOf(t.testsThat(fateRefactored)))
		what := listed(names)
		if !t.isNamed && t.oldFormFails() {
			what = code(t.Run)
		}
		if what == "" {
			continue
		}
		f := finding{
			code: testsWeakened, level: LevelNotice, subject: "refactored",
			title: "The tests had to follow a change of the interface",
			message: fmt.Sprintf("%s, the new code does not pass %s. "+
				"It needs no edit but renames, moves, new arguments or additions.", e.withOld(t.old.files), what),
			fix: "Nothing is needed if the interface was meant to change.",
		}
		if !t.isNamed && !e.excusesIn(t).followsCode {
			f.title = brief(t.Run) + " passes only with the added tests"
			f.fix = "Nothing is needed if a threshold for coverage is the reason."
		}
		e.add(f)
	}
}
