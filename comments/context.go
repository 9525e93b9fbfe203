package comments

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	firstPerson = words(`I|we|attempted|locally|here`)
	placeOfRun  = regexp.MustCompile(`(?i)^run (from|in|with) [^,]*,`)
	modal       = regexp.MustCompile(`(?i)^\W*(should|must|will|would|needs? to|has to|can|may)\b`)
	condition   = regexp.MustCompile(`(?i)\b(if|when(ever)?|once|so( that)?|ensures?|ensuring) $`)
	// startsNote is how a note on a command's run begins. Other words after a command go on with the sentence.
	startsNote = regexp.MustCompile(`^\W*(->|=>|→|:)`)
	goesOn     = regexp.MustCompile(`^ (now|also|only|no longer|is|has|[a-z]+s) `)
	// onlyNames comes before a command that is spoken of, or that something else than the author ran.
	onlyNames  = regexp.MustCompile(`(\b(to|of|without)( the)?|'s|^The .* ran) $`)
	introduces = regexp.MustCompile(`(?i)(\b(with|via|using|running)|[—–-])\s*$`)
	// changeVerb opens a line about the work, in which a command is only a name.
	changeVerb = regexp.MustCompile(`(?i)^\W*(add(ed|s)?|updated?s?|removed?s?|fix(ed|es)?|changed?s?|renamed?s?|` +
		`document(ed|s)?|implement(ed|s)?|wired?s?|switch(ed|es)?|replaced?s?|made|makes?)\b`)
)

// A commandSentence is a sentence that mentions commands, with the context that tells whether they were run.
type commandSentence struct {
	passage
	mark     mark
	mentions []mention
	// prose is the sentence with its code spans masked. opening is the part of it before the first command.
	prose, opening string
	// introResult is the result that the line above gives, as in "Not run:".
	introResult Result
	// saysRan is set if the sentence or the line above says that something was run.
	saysRan bool
	// advises is set if the sentence asks for a run or plans one.
	advises bool
	// isPast is set if the sentence is about the code before the change.
	isPast    bool
	anyPassed bool
}

func newCommandSentence(p passage, m mark, sentence string, found []mention) commandSentence {
	assignResults(found)
	first := found[0]
	introResult, introAdvises := p.introOutcome()
	s := commandSentence{
		passage:     p,
		mark:        m,
		mentions:    found,
		prose:       mask(sentence),
		opening:     placeOfRun.ReplaceAllString(mask(first.before), ""),
		introResult: introResult,
		isPast:      pastState.MatchString(sentence),
		anyPassed:   slices.ContainsFunc(found, func(m mention) bool { return m.result == Passed }),
	}
	s.saysRan = ranWords.MatchString(s.prose) || p.introSaysRan()
	s.advises = advice.MatchString(s.opening) || condition.MatchString(s.opening) || modal.MatchString(first.after)
	// Advice that follows a result or a note only explains it: "not run; CI should cover it".
	if first.result == "" && !s.advises {
		s.advises = introAdvises || (!s.saysRan && !startsNote.MatchString(first.after) && advice.MatchString(s.prose))
	}
	return s
}

// isReport is false for advice, a question, and a description of how things were before the change.
func (s commandSentence) isReport() bool {
	if s.isPast && !ranWords.MatchString(s.prose) && s.mentions[0].result != Passed {
		return false
	}
	if s.mark != noMark {
		return true
	}
	isAdvice := s.advises && !ranWords.MatchString(s.opening) && outcome(s.opening) != NotRun
	return !isAdvice && !strings.HasSuffix(s.prose, "?")
}

// isCheck reports whether the author presents a command as a check.
// The less the context suggests testing, the more the sentence itself must say.
func (s commandSentence) isCheck(m mention, afterOtherChecks bool) bool {
	hasResult := m.result != ""
	isKnown := m.certainty == knownCommand
	listed := m.isListed()
	switch {
	case !hasResult && !s.saysRan && changeVerb.MatchString(s.opening):
		return false
	case !hasResult && onlyNames.MatchString(mask(m.before)):
		return false
	case s.mark == noMark && m.isDescribed() && !s.opensWithRun() && (!hasResult || s.field != checksField):
		return s.field == checksField && s.depth > 0 && listed
	case s.field == checksField && s.depth > 0 && isKnown && m.leadsItem():
		return true
	case s.field.in(checksField, notesField, adviceField, reviewField):
		return hasResult || s.saysRan || listed || (s.mark != noMark && isKnown)
	case !isKnown:
		return m.result == Passed && (listed || s.saysRan) && !strings.HasSuffix(m.command, ".sh")
	case s.mark != noMark:
		return hasResult || s.saysRan || listed || s.advises
	case m.result == Passed, listed && s.introResult != "", listed && m.result == NotRun:
		return true
	case !hasResult:
		return s.opensWithRun()
	}
	// In running text, a command that fails is often a bug report, not a check of this work.
	switch {
	case s.saysRan, s.anyPassed, s.inHandoff, afterOtherChecks && stillFails.MatchString(s.prose):
		return true
	default:
		return firstPerson.MatchString(s.prose) && !strings.Contains(s.prose, "for me")
	}
}

// opensWithRun reports whether the words that lead up to the commands say that they were run.
func (s commandSentence) opensWithRun() bool {
	return ranWords.MatchString(s.opening) || s.introSaysRan()
}

// isDescribed reports whether the command is the subject of a description: "`make docs` now skips drafts".
func (m mention) isDescribed() bool {
	return goesOn.MatchString(m.after) && outcome(firstWords(m.after, 6)) == "" && outcome(m.before) == ""
}

// leadsItem reports whether the words before a command only qualify it, as in "full `make test` on Linux".
func (m mention) leadsItem() bool {
	const few = 4
	isLastOfList := strings.HasSuffix(m.before, ", and ")
	return isLastOfList || (len(strings.Fields(maskAsides(m.before))) <= few && !explains.MatchString(m.before))
}

// isListed reports whether the command stands alone or follows an introduction, and is not in running text.
func (m mention) isListed() bool {
	afterColon := strings.HasSuffix(strings.TrimRight(m.before, "* "), ":")
	return m.aside || afterColon || onlyMarks.MatchString(m.before) || introduces.MatchString(m.before)
}

// introSaysRan reports whether the passage follows a line such as "I ran these:".
func (p passage) introSaysRan() bool {
	intro := mask(p.intro())
	return ranWords.MatchString(intro) && !advice.MatchString(intro) && endsInColon(intro)
}

// introOutcome reads an introduction such as "Not run:" or "To try it, run:".
func (p passage) introOutcome() (result Result, advises bool) {
	all := sentences(p.intro())
	if len(all) == 0 {
		return "", false
	}
	last := all[len(all)-1]
	_, intro := cutMark(mask(last))
	if strings.Contains(intro, "`") && len(mentions(last)) > 0 {
		return "", false // its result belongs to its own command
	}
	result = outcome(intro)
	if result != NotRun && advice.MatchString(strings.Replace(intro, ":", " ", 1)) && !ranWords.MatchString(intro) {
		return "", true
	}
	return result, false
}
