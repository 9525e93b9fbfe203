package claim

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	someTests = `(?P<tests>(?:(?:the|a|an|\d+|two|three|four|five|its|new|newly|added|updated|existing|current|unit|` +
		`regression|automated|dedicated|table-driven|and) )*(?:tests?(?: cases?| suite)?|specs?))`
	// wholeChange names all that a pull request changes.
	wholeChange = `(?:(?:all|every|each|of|the|this|these|my|both|entire|whole|new|added|changed|modified) )*` +
		`(?:changes?|fix|patch|diff|PR|code|logic|behaviou?r|functionality|feature|implementation|lines?|` +
		`branch(?:es)?|(?:code )?paths?|functions?|methods?|it|this|everything)(?: (?:in|of) this (?:PR|change))?`
	inFull         = `(?:fully|completely|entirely|100%)`
	mayHaveSubject = `(?:(?P<what>.+?)(?: is| are|'s) )?`
	isTested       = ` (?:covered|(?:unit[- ])?tested)`
	fullCoverage   = `(?:100%|full|complete) (?:(?:test|line) )?coverage`
	testsCover     = `(?:I )?` + someTests + `(?: that| which| to)?(?: now| ` + inFull + `)? ` +
		`(?:covers?|covering|exercises?|exercising) `
)

func wholePhrase(parts ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\W*` + strings.Join(parts, "") + `\W*$`)
}

var (
	// coveredForms each have a group for what is covered, and most have one for the tests.
	coveredForms = []*regexp.Regexp{
		wholePhrase(mayHaveSubject, `(?:(?:now|also|all|already|well|`, inFull, `) )*(?:covered|exercised) (?:by|with|in) `,
			someTests, `(?: (?:in|under) (?P<file>\S+?))?`),
		wholePhrase(mayHaveSubject, `(?:now )?`, inFull, isTested),
		wholePhrase(`(?P<what>(?:all|every|each) `, wholeChange, `) (?:is|are)(?: now)?`, isTested),
		wholePhrase(testsCover, `(?P<what>`, wholeChange, `)`),
		wholePhrase(testsCover, `(?:all|both|every)(?: the)? (?:branch(?:es)?|(?:code )?paths?|lines?) `,
			`(?:of|in) (?P<what>\S+)`),
		wholePhrase(`(?P<what>`, wholeChange, `) (?:has|have) `, fullCoverage),
		wholePhrase(`(?:(?:with|has|there is) )?`, fullCoverage,
			` (?:of|on|for) (?P<what>(?:the |all )*(?:new|added|changed|modified) (?:code|lines))`),
		wholePhrase(`(?P<what>patch|diff) coverage(?: is)? 100%`),
	}
	// mayBeCovered spares most sentences the slower patterns.
	mayBeCovered  = regexp.MustCompile(`(?i)cover|exercis|tested`)
	isAside       = regexp.MustCompile(`(?i)^(not|(al)?though|however|save|bar)\b`)
	oneFunction   = regexp.MustCompile(`(?i)\b(the|this)( new| changed)? (function|method)$`)
	isWholeChange = regexp.MustCompile(`(?i)^(?:` + wholeChange + `)?$`)
	saysInFull    = regexp.MustCompile(`(?i)\b(` + inFull + `|all|both|every\w*|each|full|complete)(\b| )`)
	isUnsure      = regexp.MustCompile(`(?i)\b(no|not|none|nothing|neither|only|if|whether|unless|when|once|ensure|sure|` +
		`most|some|rest|other|remaining|existing|old|unchanged)\b`)
)

// readCovered reads "the change is covered by new tests" and "the tests cover every new line".
func readCovered(ph phrase) (Part, bool) {
	if !mayBeCovered.MatchString(ph.text) {
		return Part{}, false
	}
	text := strings.Join(strings.Fields(ph.outsideAsides()), " ")
	for _, form := range coveredForms {
		m := form.FindStringSubmatch(text)
		if m == nil {
			continue
		}
		what := m[form.SubexpIndex("what")]
		// With no subject of its own, a phrase speaks of whatever stands before it.
		isContinued := what == "" && ph.separator != "" && !strings.ContainsAny(ph.separator, ".:")
		hasException := slices.ContainsFunc(ph.asides, func(aside string) bool { return newPhrase(aside).takesBack() })
		part := Part{Text: ph.text, Topic: Covered}
		part.IsPartial = isContinued || hasException || !isWholeChange.MatchString(what)
		if tests := form.SubexpIndex("tests"); tests >= 0 {
			words := wordsOf(m[tests])
			is := func(c class) bool { return slices.ContainsFunc(words, func(w word) bool { return w.class == c }) }
			part.New = is(newWord) && !is(existingWord)
			part.OnlyOld = is(existingWord) && !is(newWord)
			part.Count = countIn(words)
		}
		if file := form.SubexpIndex("file"); file >= 0 && m[file] != "" {
			part.Hints = []string{strings.Trim(m[file], "`")}
		}
		part.OneFunction = oneFunction.MatchString(what)
		if saysInFull.MatchString(text) {
			part.Extent = All
		}
		for _, w := range wordsOf(what) {
			if w.is(otherWord) && part.IsPartial && !hasException && !isWholeChange.MatchString(w.text) {
				part.Names = append(part.Names, w.text)
			}
		}
		return part, !isUnsure.MatchString(what)
	}
	return Part{}, false
}

// takesBack reports whether the phrase may make an exception to what stands before it.
func (ph phrase) takesBack() bool {
	denies := strings.Contains(ph.separator, "but") && ph.has(negationWord)
	return denies || ph.has(exceptWord) || isAside.MatchString(ph.text)
}

// AboutCoverage returns the parts of a sentence which say that tests run the change. Each can be read alone.
func AboutCoverage(sentence string) (texts []string) {
	if !mayBeCovered.MatchString(sentence) {
		return nil
	}
	for _, part := range Parse(sentence) {
		if part.Topic == Covered && (!part.IsPartial || len(part.Names) > 0) {
			texts = append(texts, part.Text)
		}
	}
	return texts
}
