package comments

import (
	"cmp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

// A checkFinder collects the checks and claims of success in a text.
type checkFinder struct {
	checks []Check
	claims []Claim
	// assumed holds the indexes of the latest checks that stated no result. A later sentence may give it.
	assumed []int
	// candidates holds commands outside a testing section, which count only if a later sentence says they passed.
	candidates []Check
	// lastIntroduces is set if the latest claim is like "I tested it so:". What it introduces then replaces it.
	lastIntroduces bool
	// section is that of the latest passage. No sentence gives the result of a command in an earlier one.
	section int
	// lastCheck is the passage of the latest check, for as long as the lines after it may be about that check.
	lastCheck *passage
	// lastRunsNoTest is set if the commands of that check are known to do something else than run tests.
	lastRunsNoTest bool
	// listed counts the checks that do more than show something.
	listed int
}

// hasTooManyChecks reports whether the text is invalid, so that the rest need not be read.
func (f *checkFinder) hasTooManyChecks() bool { return f.listed > maxChecks }

// refersBack opens a sentence that gives the result of the commands before it.
var refersBack = regexp.MustCompile(`(?i)^\W*(both|each|all( (of )?(them|these|those|the above|\w+( commands)?))?|` +
	`it|they|this|that|these|everything|none|neither|results?|output|but|pass\w*|fail\w*|ok|not|could|skipped|\d+)\b`)

var givesResults = words(`results?|output`)

func (f *checkFinder) findChecks(p passage) {
	if p.section != f.section && !givesResults.MatchString(p.intro()) {
		f.endGroup()
		f.lastCheck = nil
	}
	f.section = p.section
	wasIntroduced := f.lastIntroduces
	f.lastIntroduces = false
	checksBefore := len(f.checks)
	claimsBefore := len(f.claims)
	switch {
	case p.fenced:
		f.readFence(p)
	case p.cells != nil:
		f.readRow(p)
	default:
		f.readLine(p)
	}
	if wasIntroduced && (len(f.checks) > checksBefore || len(f.claims) > claimsBefore) {
		f.claims = slices.Delete(f.claims, claimsBefore-1, claimsBefore)
	}
}

// readRow reads a row as a line that has its command first and its result next.
func (f *checkFinder) readRow(p passage) {
	column := func(names *regexp.Regexp) int {
		return slices.IndexFunc(p.columnNames(), names.MatchString)
	}
	cells := slices.Clone(p.cells)
	if i := column(resultColumn); i > 0 && outcome(cells[i]) != "" {
		// The notes beside a stated result do not change it.
		isNote := func(cell string) bool { return cell != p.cells[i] && cell != p.cells[0] && !holdsCommand(cell) }
		cells = slices.DeleteFunc(cells, isNote)
	}
	if i := slices.IndexFunc(cells, holdsCommand); i >= 0 {
		command := cells[i]
		if j := column(commandColumn); j >= 0 && holdsCommand(p.cells[j]) {
			command = p.cells[j]
		}
		cells = append([]string{command}, slices.DeleteFunc(cells, holdsCommand)...)
		if i > 0 && len(cells) > 2 && !lineMark.MatchString(cells[1]) {
			cells = slices.Delete(cells, 1, 2) // the check's name
		}
	}
	if p.field.describesWork() && column(resultColumn) >= 0 && column(commandColumn) >= 0 {
		p.field = checksField
	}
	p.text = strings.Join(cells, " — ")
	p.depth = 1
	f.readLine(p)
}

var (
	resultColumn  = words(`results?|status|outcome|after|ergebnis|resultado`, `結果|结果`)
	commandColumn = words(`commands?|cmd|checks?|befehl|comando`, `コマンド|命令`)
)

func holdsCommand(cell string) bool { return len(mentions(withBackticks(cell))) > 0 }

func (f *checkFinder) readLine(p passage) {
	m, text := cutMark(p.text)
	isOpenTask := m == unticked && p.field.in(adviceField, reviewField)
	if !p.field.describesWork() && !isOpenTask {
		f.readClosingLine(p)
		return
	}
	if p.mayHoldBareCommands(m, text) {
		text = withBackticks(text)
	}
	if p.depth == 0 && m == noMark && !refersBack.MatchString(text) {
		f.endGroup()
	}
	above := f.lastCheck
	isNested := above != nil && above.depth > 0 && p.depth > above.depth
	if !isNested {
		f.lastCheck = nil
	}
	hasCheck := false
	claimsBefore := len(f.claims)
	for i, sentence := range sentences(text) {
		found := mentions(sentence)
		if len(found) == maxMentions {
			f.listed += len(found)
		}
		if f.hasTooManyChecks() {
			return
		}
		if len(found) > 0 {
			if hasCheck && (m == crossed || m == warned) {
				m = ticked // a cross or a warning belongs to the line's first command
			}
			s := newCommandSentence(p, m, sentence, found)
			if f.readCommands(s) {
				hasCheck = true
				f.lastCheck = new(p)
				f.lastRunsNoTest = !s.mayRunTests()
				if beside := s.claimBesideCommands(sentence); beside != "" {
					f.addClaim(beside)
				} else {
					f.noteReach(sentence)
				}
			} else if !hasCheck && !s.isPast && saysChecked(p, sentence) && m != unticked {
				f.addClaim(sentence)
			}
			continue
		}
		followsCheck := hasCheck || above != nil
		isOtherCheck := followsCheck && f.isAboutOtherCheck(sentence)
		isResultLine := followsCheck && resultLine.MatchString(sentence) && !isOtherCheck
		continuesLastLine := i == 0 && (isNested || (p.depth != 1 && refersBack.MatchString(sentence)))
		mayGiveResult := hasCheck || continuesLastLine || isResultLine
		if mayGiveResult && f.applyToEarlier(sentence, isNested || isResultLine) && !isOtherCheck {
			f.noteReach(sentence)
			continue
		}
		isNoteOnCheck := isResultLine || isNested || (hasCheck && p.depth > 0)
		if (!isNoteOnCheck || isOtherCheck) && claimsSuccess(p, m, sentence) {
			f.addClaim(sentence)
			f.lastIntroduces = endsInColon(sentence) && !givesVerdict(sentence, m)
		} else if isNoteOnCheck && givesVerdict(sentence, m) {
			f.noteReach(sentence)
		}
	}
	f.addClaimsAboutTests(p, m, text, claimsBefore)
}

var (
	opensWithRan = regexp.MustCompile(`(?i)^\W*(I )?(ran|verified|validated|tested)\b`)
	namesCI      = regexp.MustCompile(`\bCI\b`)
)

func (p passage) mayHoldBareCommands(m mark, text string) bool {
	expectsChecks := p.field.in(checksField, notesField) || p.inHandoff || p.introSaysRan()
	if expectsChecks || m == ticked || m == crossed || opensWithRan.MatchString(text) {
		return true
	}
	return mayClaim.MatchString(text) && verdict.MatchString(text)
}

// isAboutOtherCheck reports whether a sentence after a command claims something that the command cannot show.
func (f *checkFinder) isAboutOtherCheck(sentence string) bool {
	needsTests := f.lastRunsNoTest && testName.MatchString(mask(sentence))
	return needsTests || namesCI.MatchString(sentence) || byAuthor.MatchString(sentence)
}

// resultLine is a sentence whose subject is the run of the commands before it.
var resultLine = regexp.MustCompile(`(?i)^\W*((confirmed|verified)( that)? )?(results?\W*:|output\W*:|` +
	`(the|this|that|these|those|both|all|each|every)( \w+){0,2} (runs?|commands?)\b|` +
	`(both|all|each|it|they|\d+)( of them)? (pass|succe|fail|complete))`)

var closingClaim = regexp.MustCompile(`^All [^.]*\btests\b`)

// readClosingLine finds "All tests pass" at the end of a text, where it falls under a heading about something else.
func (f *checkFinder) readClosingLine(p passage) {
	isAside := p.field.in(adviceField, "risks", "decisions", "changed_files", "omitted")
	if isAside && p.depth == 0 && closingClaim.MatchString(p.text) && givesVerdict(sentences(p.text)[0], noMark) {
		f.addClaim(sentences(p.text)[0])
	}
}

func (f *checkFinder) addClaim(text string) {
	if text != "" {
		f.claims = append(f.claims, Claim{Claim: plainText(text), Kind: KindVerified})
	}
}

// endGroup keeps later sentences from changing the commands that were read so far.
func (f *checkFinder) endGroup() {
	f.assumed = nil
	f.candidates = nil
}

// applyToEarlier applies a result such as "Both passed" to the commands before it, and reports whether it did.
func (f *checkFinder) applyToEarlier(sentence string, isAboutThem bool) bool {
	if len(f.assumed)+len(f.candidates) == 0 {
		return false
	}
	result := outcome(sentence)
	if result == "" || pastState.MatchString(sentence) {
		return false
	}
	pointsBack := isAboutThem || refersBack.MatchString(sentence)
	if !pointsBack && result != Passed {
		return false
	}
	// "Not run: the browser tests" has a subject of its own.
	if result == NotRun && !isAboutThem && !isAboutAll.MatchString(sentence) && checkName.MatchString(sentence) {
		return false
	}
	if negated.MatchString(sentence) && ranWords.MatchString(sentence) {
		result = NotRun
	}
	if result == Passed && pointsBack && !closingClaim.MatchString(sentence) {
		for _, check := range f.candidates {
			f.add(check)
		}
	}
	// "One test failed" after several commands does not say which.
	if result != Failed || len(f.assumed) == 1 || isAboutAll.MatchString(sentence) {
		for _, i := range f.assumed {
			f.checks[i].Result = result
		}
	}
	if check := f.assumed; result == Passed && pointsBack && len(check) == 1 && !isAboutAll.MatchString(sentence) {
		f.checks[check[0]].Tests = testCountIn(f.checks[check[0]].Run, sentence)
	}
	f.endGroup()
	return true
}

var (
	isAboutAll = regexp.MustCompile(`(?i)^\W*(both|each|all|they|these|everything|none|neither)\b`)
	negated    = words(`none|neither`)
	pastState  = regexp.MustCompile(`(?i)^\W*(before|previously|without|prior to|on (main|master)|originally|` +
		`currently|today)\b`)
	// isBehavior comes before a command that the software itself prints or runs.
	isBehavior = regexp.MustCompile(`\b(produces|prints|renders|outputs|suggests|emits|does not run|still runs) $`)
	// takesObject is a word of success that is used as an ordinary verb: "`make` passes the flag on" claims nothing.
	takesObject = regexp.MustCompile(`(?i)^\W*(\w+ )?(pass(es)?|builds|compiles|works|cleans?) ` +
		"(`|(the|a|an|its|it|this|them|through|by|like) )")
)

// readCommands adds the commands that a sentence reports as checks, and says whether there were any.
func (f *checkFinder) readCommands(s commandSentence) (added bool) {
	if !s.isReport() {
		return false
	}
	for i, m := range s.mentions {
		isAdvice := i > 0 && m.result == "" && s.mark != unticked && advice.MatchString(m.before)
		if isAdvice || isBehavior.MatchString(m.before) || takesObject.MatchString(m.after) {
			continue
		}
		check := Check{Run: m.command, Result: s.mark.combine(m.result, m.after)}
		if check.Result != Failed && check.Result != NotRun && !m.joined {
			check.Tests = testCountIn(check.Run, m.after)
			if m.aside && len(s.mentions) == 1 && check.Tests == nil {
				check.Tests = testCountIn(check.Run, m.before)
			}
		}
		if !strings.HasPrefix(check.Run, "cd ") {
			check.Dir = s.folderOf(i)
		}
		if s.mark != unticked && s.mark != crossed {
			check = withSearchResult(check, m.before+" "+m.after)
		}
		switch isCheck := s.isCheck(m, len(f.checks) > 0); {
		case isCheck && check.Result == "":
			check.Result = cmp.Or(s.introResult, Passed)
			f.assumed = append(f.assumed, f.add(check))
			added = true
		case isCheck:
			f.assumed = nil
			f.add(check)
			added = true
		case check.Result == "" && m.certainty == knownCommand && m.isListed():
			check.Result = Passed
			f.candidates = append(f.candidates, check)
		}
	}
	return added
}

// add records a check and returns its index. A command that is reported twice ends with its later result.
func (f *checkFinder) add(check Check) int {
	recent := max(0, len(f.checks)-maxChecks)
	same := func(c Check) bool { return c.Run == check.Run && c.Dir == check.Dir }
	if i := slices.IndexFunc(f.checks[recent:], same); i >= 0 {
		if check.Result != NotRun {
			f.checks[recent+i].Result = check.Result
		}
		return recent + i
	}
	f.checks = append(f.checks, check)
	if !check.onlyShows() {
		f.listed++
	}
	return len(f.checks) - 1
}

func (c Check) onlyShows() bool { return shell.PurposeOf(c.Run) == shell.Looks }
