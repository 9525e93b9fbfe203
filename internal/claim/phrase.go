package claim

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A phrase is the text between two commas, or other such breaks.
type phrase struct {
	text string
	// separator stands between it and the phrase before it.
	separator string
	// isLabel is set if a colon or a dash follows it.
	isLabel bool
	// words leaves out the asides, which are in parentheses.
	words  []word
	asides []string
}

var (
	codeSpan = regexp.MustCompile("`[^`]+`")
	// enclosed matches what no break inside of counts.
	enclosed    = regexp.MustCompile("`[^`]+`|" + `\((?:[^()]|\([^()]*\))*\)`)
	phraseBreak = regexp.MustCompile(`(?i)(?:[,;:.!]\s+|\s+[—–+&/|-]\s+|\s*(?:—|->|=>|→|[、。，])\s*)` +
		`(?:(?:and|but|plus)\s+)?|` +
		`\s+(?:and|but|plus|as well as|und|y|et)\s+`)
	labelEnd = regexp.MustCompile(`^\s*[:—–→=-]`)
)

func splitPhrases(text string) (phrases []phrase) {
	masked := enclosed.ReplaceAllStringFunc(text, func(match string) string { return strings.Repeat("x", len(match)) })
	from := 0
	separator := ""
	for _, at := range append(phraseBreak.FindAllStringIndex(masked, -1), []int{len(text), len(text)}) {
		next := text[at[0]:at[1]]
		ph := newPhrase(text[from:at[0]])
		ph.separator = separator
		ph.isLabel = labelEnd.MatchString(next)
		if len(ph.words) > 0 || len(ph.asides) > 0 {
			phrases = append(phrases, ph)
		}
		from = at[1]
		separator = next
	}
	return phrases
}

func newPhrase(text string) phrase {
	ph := phrase{text: strings.TrimSpace(text)}
	for _, match := range enclosed.FindAllString(ph.text, -1) {
		if strings.HasPrefix(match, "(") {
			ph.asides = append(ph.asides, match[1:len(match)-1])
		}
	}
	ph.words = wordsOf(ph.outsideAsides())
	return ph
}

func (ph phrase) outsideAsides() string {
	return enclosed.ReplaceAllStringFunc(ph.text, func(match string) string {
		if strings.HasPrefix(match, "(") {
			return " "
		}
		return match
	})
}

func (ph phrase) has(classes ...class) bool {
	return slices.ContainsFunc(ph.words, func(w word) bool { return w.is(classes...) })
}

func (ph phrase) only(classes ...class) bool {
	return !slices.ContainsFunc(ph.words, func(w word) bool { return !w.is(classes...) })
}

// continues reports whether the phrase only adds to the result before it, as "macOS" or "2 skipped" does.
func (ph phrase) continues() bool {
	if len(ph.words) == 0 || ph.words[0].is(exceptWord) {
		return true
	}
	isCondition := func(w word) bool {
		return w.is(fillerWord, prepositionWord, numberWord, platformWord, conditionWord, resultWord, negationWord,
			verdictWord, allWord, newWord, existingWord, ciWord)
	}
	hasOwnVerdict := ph.has(ciWord) && ph.words[0].class == ciWord
	isSecondSubject := ph.has(suiteWord, areaWord, newWord) &&
		ph.only(suiteWord, areaWord, newWord, numberWord, fillerWord, leadWord)
	hasOnlyConditions := !slices.ContainsFunc(ph.words, func(w word) bool { return !isCondition(w) })
	return isSecondSubject || (!hasOwnVerdict && hasOnlyConditions)
}

// onlyNames reports whether the phrase is a few words that could stand before "tests".
func (ph phrase) onlyNames() bool {
	const few = 3
	isName := ph.only(otherWord, suiteWord, areaWord, platformWord, conditionWord, languageWord,
		fillerWord, leadWord, allWord, newWord, existingWord, numberWord)
	hasObject := len(ph.words) > 1 && ph.words[0].class == otherWord && pastTense.MatchString(ph.words[0].text)
	return isName && len(ph.words) <= few && !ph.only(fillerWord, leadWord) && !ph.describesWork() && !hasObject
}

var (
	workVerb = regexp.MustCompile(`(?i)^\W*(I |we )?(have |also )?(add(ed|s)?|wrote|updat(ed?|es)|remov(ed?|es)|` +
		`extend(ed|s)?|fix(ed|es)?|refactor(ed|s)?|renamed?|implement(ed|s)?|includes?|created?|moved?)\b`)
	pastTense = regexp.MustCompile(`[a-z]{3}ed$`)
	succeeds  = regexp.MustCompile(`(?i)\b(verified|tested|validated|confirm(ed|s)|checked|reproduced|works?|worked|` +
		`working|correct(ly)?|as expected|(no|0|zero|without)( \w+)? (errors?|failures?|issues?|problems?|warnings?))\b`)
)

// describesWork reports whether the phrase opens with what was done. In "added tests pass", the verb is an adjective.
func (ph phrase) describesWork() bool { return workVerb.MatchString(ph.text) && !ph.has(verdictWord) }

var purposeVerb = regexp.MustCompile(`(?i)^(confirms?|verif(y|ies)|checks?|covers?|ensures?|asserts?) `)

func (ph phrase) givesPurpose() bool { return purposeVerb.MatchString(ph.text) }

func (ph phrase) reportsSuccess() bool {
	return !ph.describesWork() && (ph.has(verdictWord) || succeeds.MatchString(ph.text))
}

// places reads the platforms and the sides of the product that a phrase about behaviour names.
func (ph phrase) places() Reach {
	r := Reach{Platforms: ph.platforms()}
	for _, w := range ph.words {
		if w.class == areaWord {
			r.Names = append(r.Names, w.text)
		}
	}
	return r
}

// platforms lists where something is said to happen. "Handles Windows paths" names no such place.
func (ph phrase) platforms() (names []string) {
	for i, w := range ph.words {
		if i > 0 && w.class == platformWord && ph.words[i-1].text == "on" {
			names = append(names, platformsOf(w)...)
		}
	}
	return names
}

// isCheckStartedByHand tells "ran the tests manually" from "tested manually".
func (ph phrase) isCheckStartedByHand() bool {
	isPlace := func(w word) bool { return w.class == byHandWord && !strings.HasPrefix(w.text, "manual") }
	return ph.has(toolWord, commandWord) && !slices.ContainsFunc(ph.words, isPlace)
}

var (
	figure   = regexp.MustCompile(`(?i)\b\d+(\.\d+)? ?(%|x\b|×|[mµn]s\b)`)
	measures = regexp.MustCompile(`(?i)\b(coverage|covered|faster|slower|speed-?up|latency|throughput|less memory)\b`)
)

// measured returns the figure in a text such as "95% coverage".
func measured(text string) string {
	if !measures.MatchString(text) {
		return ""
	}
	return figure.FindString(text)
}
