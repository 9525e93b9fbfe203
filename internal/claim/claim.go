// Package claim takes a claim apart: which kind of check each part is about, and how far it reaches.
// It judges nothing, and does no I/O.
//
// A sentence is cut into phrases (phrase.go), whose words are sorted into classes (words.go). A phrase that has
// a check as its subject becomes a Part (subject.go, reach.go). Words that no class knows narrow the part, so that a
// claim is never taken to say less than it does.
package claim

import (
	"slices"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// A Topic is what a part of a claim is about.
type Topic int

// The topics.
const (
	// Description says what was done, and reports no check.
	Description Topic = iota
	// Behaviour reports that something works, in words that name no check.
	Behaviour
	// Measurement gives a figure such as coverage or speed.
	Measurement
	// ByHand reports a look at the running program.
	ByHand
	// Check says that checks of one Kind pass, and AllChecks that those of every kind do.
	Check
	AllChecks
	Install
	GreenCI
	// FailsWithoutFix says that a test fails on the base's code, and OldFailure that a failure is older than the change.
	FailsWithoutFix
	OldFailure
	// FailsOnBase may mean either of those.
	FailsOnBase
	// Covered says that tests run the changed code.
	Covered
)

// An Extent says how many of the checks of a kind are meant.
type Extent int

// The extents.
const (
	// Some is "the tests pass": those that were run.
	Some Extent = iota
	// Existing is "the existing tests pass" or "no regressions": those of the projects that changed.
	Existing
	// All is "all tests pass", and Whole "the full suite passes". Only All can mean all of a list.
	All
	Whole
)

// A Part is one thing that a claim says.
type Part struct {
	Text  string
	Topic Topic
	Kind  lang.Kind
	Reach
}

// Reach is how far a part goes. Its words are in lower case.
type Reach struct {
	Extent Extent
	// Count is the number of tests, or 0.
	Count int
	// New is set if only the tests that the change adds or edits are meant.
	New bool
	// Suite is "unit" or one of the slower suites, as SuitesIn names them.
	Suite string
	// Tools are those that it names, and Commands the commands.
	Tools, Commands []string
	// Names narrow it to a project, a folder or a feature. Hints do so only if the repository has such a folder.
	Names, Hints []string
	// Platforms are "Linux", "macOS", "Windows" and the like. Conditions are versions and services, such as "3.12".
	Platforms, Conditions []string
	InCI                  bool
	// HasExceptions is set if it admits some failures.
	HasExceptions bool
	// NoneSkipped and Repeated are set if it says that no test was skipped, or that the tests ran many times.
	NoneSkipped, Repeated bool
	// IsPartial is set if what is Covered is some part of the change, and OnlyOld if existing tests are said to do that.
	IsPartial, OnlyOld bool
	// OneFunction is set for "the new function", which is the whole change only if that has no other.
	OneFunction bool
	// Figure is that of a Measurement.
	Figure string
}

// Narrowed reports whether the part is about only some of the checks of its kind.
func (r Reach) Narrowed() bool {
	return r.New || IsSlowSuite(r.Suite) || len(r.Names) > 0 || len(r.Tools) > 0
}

// MeansEverySuite reports whether the part takes in the slower suites too.
// A count or a command says which tests it means.
func (p Part) MeansEverySuite() bool {
	isPinned := p.Count > 0 || len(p.Commands) > 0 || p.Suite != "" || p.InCI
	return p.Topic == Check && p.Kind&lang.Test != 0 && p.Extent >= All && !p.Narrowed() && !isPinned
}

// maxBytes bounds the text that is taken apart. A longer one is a single Behaviour.
const maxBytes = 2000

// Parse returns the parts of a claim in order. There is at least one.
func Parse(text string) []Part {
	if len(text) > maxBytes {
		return []Part{{Text: text, Topic: Behaviour}}
	}
	p := parser{text: text}
	phrases := splitPhrases(text)
	for i := 0; i < len(phrases); i++ {
		i += p.read(phrases[i], phrases[i+1:])
	}
	if slices.ContainsFunc(p.parts, func(part Part) bool { return part.Topic == OldFailure }) {
		for i := range p.parts {
			p.parts[i].HasExceptions = true
		}
	}
	if len(p.parts) == 0 {
		return []Part{{Text: text, Topic: Behaviour}}
	}
	return p.parts
}

type parser struct {
	text  string
	parts []Part
	// waiting are phrases that belong to the next subject, as "unit" does in "unit and e2e tests".
	waiting []phrase
	// describedTests is set after a description such as "added two tests". A bare "all pass" then means those.
	describedTests bool
}

// read adds one phrase, and returns how many of the following ones it has used too.
func (p *parser) read(ph phrase, following []phrase) (used int) {
	if part, used, found := readBaseClaim(p.text, ph, following); found {
		part.New = part.New || p.describedTests
		p.add(part)
		return used
	}
	if part, found := readCovered(ph); found {
		if slices.ContainsFunc(following, phrase.takesBack) {
			part.IsPartial = true
			part.Names = nil
		}
		p.add(part)
		p.describedTests = part.New
		return 0
	}
	// "`test_tax`: confirms the rate" reports that test, and says what it is for.
	if ph.isLabel && len(ph.words) == 1 && ph.words[0].isTestName() && len(following) > 0 && following[0].givesPurpose() {
		p.add(Part{Text: ph.text, Topic: Check, Kind: lang.Test, Reach: Reach{Names: []string{ph.words[0].text}}})
		p.add(Part{Text: following[0].text, Topic: Description})
		return 1
	}
	defer p.readAsides(ph)
	switch last := p.lastCheck(); {
	case ph.has(byHandWord) && !ph.isCheckStartedByHand():
		p.add(Part{Text: ph.text, Topic: ByHand})
	case measured(ph.outsideAsides()) != "" && !ph.has(verdictWord):
		p.add(Part{Text: ph.text, Topic: Measurement, Reach: Reach{Figure: measured(ph.text)}})
	case last != nil && ph.continues():
		p.extend(ph)
	case p.readSubject(ph, following):
	case p.readBareVerdict(ph):
	case ph.onlyNames() && startsSubject(following):
		p.waiting = append(p.waiting, ph)
	case ph.only(fillerWord, leadWord):
	case ph.reportsSuccess():
		p.add(Part{Text: ph.text, Topic: Behaviour, Reach: ph.places()})
	default:
		describedTests := p.describedTests || ph.namesTests()
		p.add(Part{Text: ph.text, Topic: Description, Reach: ph.places()})
		p.describedTests = describedTests
	}
	return 0
}

func (p *parser) add(part Part) {
	for _, ph := range p.waiting {
		p.parts = append(p.parts, Part{Text: ph.text, Topic: Description})
	}
	p.waiting = nil
	p.describedTests = false
	p.parts = append(p.parts, part)
}

// lastCheck is the latest part, if it is about checks.
func (p *parser) lastCheck() *Part {
	if len(p.parts) == 0 || len(p.waiting) > 0 {
		return nil
	}
	last := &p.parts[len(p.parts)-1]
	if last.Topic != Check && last.Topic != AllChecks && last.Topic != GreenCI {
		return nil
	}
	return last
}

// extend adds a phrase such as "Windows" or "0 failures" to the part before it.
func (p *parser) extend(ph phrase) {
	last := p.lastCheck()
	last.Text += ph.separator + ph.text
	last.readConditions(ph.words)
	last.Count = max(last.Count, countIn(ph.words))
	if isValue := labelEnd.MatchString(ph.separator) && ph.only(numberWord); isValue && last.Kind == lang.Test {
		last.Count = Number(ph.text)
	}
	// "The unit tests pass, and e2e too" has a second subject.
	if last.Kind != lang.Test || last.HasExceptions {
		return
	}
	for i, w := range ph.words {
		more := Part{Text: ph.text, Topic: Check, Kind: lang.Test}
		switch {
		case w.class == suiteWord:
			more.Suite = suiteOf(w)
		case w.class == areaWord:
			more.Names = []string{w.text}
		case w.class == newWord && i > 0 && ph.words[i-1].class == numberWord:
			more.New = true
			more.Count = Number(ph.words[i-1].text)
		}
		if more.Narrowed() {
			p.add(more)
		}
	}
}

// readAsides looks into parentheses for what would widen a part, or is a claim of its own.
func (p *parser) readAsides(ph phrase) {
	for _, aside := range ph.asides {
		phrases := splitPhrases(aside)
		for i, inner := range phrases {
			last := p.lastCheck()
			part, _, isAboutBase := readBaseClaim(aside, inner, phrases[i+1:])
			switch {
			case isAboutBase:
				p.add(part)
			case measured(inner.text) != "":
				p.add(Part{Text: inner.text, Topic: Measurement, Reach: Reach{Figure: measured(inner.text)}})
			case last == nil:
			case inner.has(exceptWord) || inner.has(negationWord):
				last.HasExceptions = last.HasExceptions || inner.has(exceptWord)
				return
			default:
				p.readAside(last, inner)
			}
		}
	}
}

func (p *parser) readAside(last *Part, inner phrase) {
	last.readConditions(inner.words)
	if last.Kind == lang.Test && !last.New {
		last.Count = max(last.Count, countIn(inner.words))
	}
	// "Integration needs Docker" names a suite, but claims nothing of it.
	if slices.ContainsFunc(inner.words, word.saysSkipped) || inner.has(otherWord) {
		return
	}
	outer := *last
	for _, w := range inner.words {
		more := Part{Text: inner.text, Topic: Check, Kind: outer.Kind}
		switch {
		case w.class == commandWord:
			last.Commands = append(last.Commands, w.raw)
		case w.class == toolWord && w.kind&outer.Kind != 0:
			more.Tools = []string{w.text}
		case w.class == suiteWord && outer.Kind == lang.Test:
			more.Suite = suiteOf(w)
		case w.class == areaWord && outer.Topic == Check:
			more.Names = []string{w.text}
		}
		if more.Narrowed() {
			p.parts = append(p.parts, more)
			last = &p.parts[len(p.parts)-2]
		}
	}
}
