package claim

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// A subject is a phrase that names a check, cut round that name.
type subject struct {
	// before narrows the check, names are the words that name it, and after is the rest.
	before, names, after []word
}

func (w word) namesCheck() bool {
	return w.is(kindWord, checksWord, toolWord, commandWord, installWord, ciWord)
}

// subjectOf reports false unless a check is what the phrase is about.
// "The retry tests pass" has such a subject, and "retries work in the test server" has none.
func subjectOf(ph phrase) (subject, bool) {
	const maxNames = 4
	start := slices.IndexFunc(ph.words, word.namesCheck)
	if start < 0 && ph.has(verdictWord) {
		return namedTest(ph)
	}
	if start < 0 || ph.describesWork() {
		return subject{}, false
	}
	end := start + 1
	for next := end; next < len(ph.words) && next <= end+1; next++ {
		// One word may stand inside the name, as in "the Playwright login tests".
		if w := ph.words[next]; w.namesCheck() && !ph.words[next-1].is(verdictWord, prepositionWord, fillerWord) {
			end = next + 1
		}
	}
	s := subject{before: ph.words[:start], names: ph.words[start:end], after: ph.words[end:]}
	names := 0
	for _, w := range s.before {
		isVerb := w.class == otherWord && names > 0 && pastTense.MatchString(w.text)
		endsOtherSubject := names > 0 && w.is(prepositionWord, verdictWord, leadWord)
		if isVerb || endsOtherSubject || (w.class == otherWord && succeeds.MatchString(w.text)) {
			return subject{}, false
		}
		if w.is(otherWord) {
			names++
		}
	}
	goesOn := len(s.after) > 0 && s.after[0].is(otherWord) && !isProblem(s.after[0]) && !ph.has(verdictWord)
	// "Integration tests skipped" admits something, and "the tests in a.py cover refunds" only describes them.
	isAdmitted := !ph.has(verdictWord, numberWord) && slices.ContainsFunc(s.after, word.saysSkipped)
	isDescribed := !ph.has(verdictWord, leadWord) && slices.ContainsFunc(s.after, word.describesTests)
	return s, names <= maxNames && !goesOn && !isAdmitted && !isDescribed && !s.isDenied()
}

func (w word) saysSkipped() bool { return strings.HasPrefix(w.text, "skip") }

func (w word) describesTests() bool {
	return lang.OneOf(strings.TrimSuffix(w.text, "s"), "cover exercise assert")
}

// namedTest reads "`TestParse` passes" as "the `TestParse` test passes", and "the new cases pass" as tests too.
func namedTest(ph phrase) (subject, bool) {
	test := word{text: "test", class: kindWord, kind: lang.Test}
	verdict := slices.IndexFunc(ph.words, func(w word) bool { return w.class == verdictWord })
	if i := slices.IndexFunc(ph.words[:verdict], func(w word) bool { return w.text == "cases" }); i >= 0 {
		return subject{before: ph.words[:i], names: []word{test}, after: ph.words[i+1:]}, true
	}
	end := slices.IndexFunc(ph.words, word.isTestName) + 1
	if end == 0 || slices.ContainsFunc(ph.words[:end-1], func(w word) bool { return w.is(otherWord, prepositionWord) }) {
		return subject{}, false
	}
	return subject{before: ph.words[:end], names: []word{test}, after: ph.words[end:]}, true
}

// isTestName spots the name of a test or of its file.
func (w word) isTestName() bool { return w.class == otherWord && testName.MatchString(w.raw) }

var testName = regexp.MustCompile(`\bTest[A-Z_]|(\b|_)tests?[_/]|[._](test|spec)\.`)

// isDenied spots "no tests were run", but not "no type errors" or "no lint warnings".
func (s subject) isDenied() bool {
	if !slices.ContainsFunc(slices.Concat(s.before, s.after[:min(len(s.after), 2)]), isNegation) {
		return false
	}
	return !slices.ContainsFunc(slices.Concat(s.names, s.after), isProblem)
}

func isNegation(w word) bool { return w.class == negationWord }

// startsSubject reports whether a list of names ends in a check.
func startsSubject(following []phrase) bool {
	for _, ph := range following {
		if _, found := subjectOf(ph); found || ph.isBareVerdict() {
			return true
		}
		if !ph.onlyNames() {
			break
		}
	}
	return false
}

// readSubject adds the parts of a phrase that is about a check, and reports whether it is.
func (p *parser) readSubject(ph phrase, following []phrase) bool {
	s, found := subjectOf(ph)
	if !found {
		return false
	}
	// In "Tests: 12 passed" and "Testing: the linter is clean", what follows the label says it all.
	isHeading := ph.isLabel && len(ph.words) == 1 && len(following) > 0 && ph.words[0].kind == lang.Test
	if isHeading && !following[0].isBareVerdict() {
		return true
	}
	s.shareWith(ph, following)
	rest := s.cutRemark(ph)
	part := s.part()
	part.Text = ph.text
	if rest != "" {
		part.Text = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(ph.outsideAsides()), rest))
	}
	p.addWithWaiting(part)
	// "The code passes lint" has its verdict first, and "builds with no type errors" names a second check.
	for _, w := range s.after {
		if w.is(kindWord, toolWord) && w.kind&(part.Kind|lang.Test) == 0 && !part.HasExceptions {
			more := subject{names: []word{w}}.part()
			more.Text = w.raw
			p.add(more)
		}
	}
	if rest != "" {
		p.addRemark(newPhrase(rest))
	}
	return true
}

// shareWith gives the next phrase the words that it leaves out, as in "tests in `a` and `b` pass".
func (s subject) shareWith(ph phrase, following []phrase) {
	if len(following) == 0 || len(s.after) == 0 || s.after[0].class != prepositionWord || ph.has(verdictWord) {
		return
	}
	next := following[0]
	names := slices.DeleteFunc(slices.Clone(next.words), func(w word) bool { return !w.is(otherWord, areaWord) })
	if len(names) == 1 && !slices.ContainsFunc(next.words, word.namesCheck) &&
		next.words[0].is(otherWord, areaWord, fillerWord) {
		shared := ph.outsideAsides()[:s.after[0].offset+len(s.after[0].raw)]
		following[0] = newPhrase(shared + " " + next.text)
	}
}

// addWithWaiting gives each name of a list a part of its own. A label only narrows the one part.
func (p *parser) addWithWaiting(part Part) {
	waiting := p.waiting
	p.waiting = nil
	for _, ph := range waiting {
		if ph.isLabel {
			part.Text = ph.text + ": " + part.Text
			part.readModifiers(ph.words)
			continue
		}
		shared := Part{Text: ph.text, Topic: part.Topic, Kind: part.Kind}
		shared.readModifiers(ph.words)
		shared.Platforms = append(shared.Platforms, part.Platforms...)
		p.add(shared)
	}
	p.add(part)
}

// cutRemark takes off what follows the verdict and says something else, as in "tests pass with refunds implemented".
func (s *subject) cutRemark(ph phrase) (remark string) {
	verdict := slices.IndexFunc(s.after, func(w word) bool { return w.class == verdictWord })
	if verdict < 0 && !slices.ContainsFunc(s.before, func(w word) bool { return w.is(verdictWord, leadWord) }) {
		return ""
	}
	text := ph.outsideAsides()
	for i := verdict + 1; i < len(s.after); i++ {
		w := s.after[i]
		if w.is(exceptWord) {
			return ""
		}
		end := i + 1
		for end < len(s.after) && !s.after[end].is(prepositionWord) {
			end++
		}
		isPlace := lang.OneOf(w.text, "on in for across under of against")
		unknown := slices.DeleteFunc(slices.Clone(s.after[i:end]), func(w word) bool { return w.class != otherWord })
		deniesMore := len(unknown) == 1 && !isProblem(unknown[0]) && slices.ContainsFunc(s.after[i:end], isNegation)
		saysMore := len(unknown) > 1 || deniesMore || measured(text[w.offset:]) != ""
		if saysMore && !isPlace && verdict >= 0 {
			s.after = s.after[:i]
			return strings.TrimSpace(text[w.offset:])
		}
		i = end - 1
	}
	return ""
}

func (p *parser) addRemark(remark phrase) {
	part := Part{Text: remark.text, Topic: Description}
	if part.Figure = measured(remark.text); part.Figure != "" {
		part.Topic = Measurement
	} else if remark.reportsSuccess() {
		part.Topic = Behaviour
	}
	p.add(part)
}

func (s subject) part() Part {
	part := Part{Topic: Check}
	for _, w := range s.names {
		switch w.class {
		case toolWord:
			part.Tools = append(part.Tools, w.text)
		case commandWord:
			part.Commands = append(part.Commands, w.raw)
		case ciWord:
			part.InCI = true
		case installWord:
			part.Topic = Install
		}
		// "The test build passes" is about a build, and "the lint tests" about tests.
		if w.kind != 0 {
			part.Kind = w.kind
		}
		if strings.HasSuffix(w.text, "suite") {
			part.Extent = Existing
		}
	}
	part.readModifiers(slices.Concat(s.before, s.names))
	part.readComplement(s.after)
	part.Count = countIn(slices.Concat(s.before, s.names, s.after))
	switch {
	case part.Topic != Check || part.Kind != 0 || len(part.Commands) > 0:
	case part.InCI && len(part.Names) == 0:
		part.Topic = GreenCI
	case len(part.Names) == 0 && part.Suite == "":
		part.Topic = AllChecks
	case part.Suite != "":
		part.Kind = lang.Test
	default:
		part.Topic = Behaviour
	}
	if part.Kind != lang.Test {
		part.Count = 0
		part.Suite = ""
		part.New = false
	}
	return part
}

// isBareVerdict spots "all pass" and "42 passed", whose subject stands elsewhere.
func (ph phrase) isBareVerdict() bool { return ph.has(verdictWord) && ph.continues() }

// readBareVerdict gives such a phrase its subject, and reports whether it has one.
func (p *parser) readBareVerdict(ph phrase) bool {
	if !ph.isBareVerdict() {
		return false
	}
	part := Part{Topic: Check, Kind: lang.Test}
	part.readModifiers(ph.words)
	part.Count = countIn(ph.words)
	isOfSuite := slices.ContainsFunc(p.waiting, func(name phrase) bool { return name.has(suiteWord) })
	switch {
	case p.describedTests:
		part.New = true
		part.Extent = Some
	case part.Count > 0, part.Extent == Existing, isOfSuite:
	case part.InCI:
		part.Topic = GreenCI
	case part.Extent >= All && len(p.waiting) == 0 && len(p.parts) == 0:
		part = Part{Topic: AllChecks, Reach: part.Reach}
	default:
		return false
	}
	part.Text = ph.text
	p.addWithWaiting(part)
	return true
}

func (ph phrase) namesTests() bool {
	return slices.ContainsFunc(ph.words, func(w word) bool { return w.kind == lang.Test || w.isTestName() })
}
