package claim

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	theBase = `(?:(?:the|a|an|clean|current|unmodified|latest|upstream|plain|checkout of) )*` +
		"`?(?:origin/)?(?:main|master|trunk|develop|base(?:line)?)\\b`?"
	theFix = `(?:(?:the|this|my|our|these) )(?:\w+ )?(?:fix(?:es)?|changes?|patch|PR|commit|guard|branch)\b`
)

var (
	fails = regexp.MustCompile(`(?i)\b(fail(s|ed|ing|ures?)?|red|broken|errors?|warnings?)\b`)
	// testFails is the verb alone, as opposed to "a failure".
	testFails = regexp.MustCompile(`(?i)\b(fail(s|ed|ing)?|(is|are|was|were|go|goes|went) red)\b`)
	onBase    = regexp.MustCompile(`(?i)\b(on|in|against|at|from) ` + theBase)
	lacksFix  = regexp.MustCompile(`(?i)\b(without|before|prior to|(revert|stash)(ed|ing)?) (applying )?` + theFix + `|` +
		`\b(with|when) (` + theFix + `|\S+) (is )?(reverted|stashed|removed|undone)|\bpre-?(fix|change)\b|` +
		`\b(on|against|with) (the )?(old|previous|original|unfixed|unpatched) (code|implementation|version)|` +
		`\bfail(s|ed)? (before|without it)\W*$`)
	isOld = regexp.MustCompile(`(?i)\b(already|also|too|as well|same|identical(ly)?|equally|unrelated|present|` +
		`exists?|reproduces?)\b`)
	preExisting = regexp.MustCompile(`(?i)\b(pre-?existing|predates?|already (fail|broke|red)\w*|` +
		`(was|were) (failing|broken) before (my|this) (changes?|PR)|not (caused|introduced) by ` + theFix + `)`)
	// mayNameBase spares most sentences the slower patterns. It has a part of each of onBase, lacksFix and preExisting.
	mayNameBase = regexp.MustCompile(`(?i)main|master|trunk|develop|base|without|before|prior|revert|stash|removed|` +
		`undone|pre-?(fix|change|exist|date)|old|previous|original|unfixed|unpatched|already|caused|introduced`)
	// existingTests is "pre-existing" as in "the pre-existing tests pass".
	existingTests = regexp.MustCompile(`(?i)pre-?existing (\w+ )?(tests|suite|behaviou?r|code)\b`)
	// isSupposed comes before a failure that is only thought of, or that the change has ended.
	isSupposed = regexp.MustCompile(`(?i)\b(would|should|will|may|might|could|must|if|not|` +
		`no longer|fix(es|ed)?|resolve[sd]?) `)
	passesAgain = regexp.MustCompile(`(?i)^\W*(\w+ ){0,2}(pass(es|ed|ing)?|green)` +
		`( (with|after|now|here|on this|once)\b.*)?\W*$`)
	isNew     = regexp.MustCompile(`(?i)\b(new|added|updated|regression)\b`)
	fileName  = regexp.MustCompile(`^[\w./-]+\.[a-z]{2,4}$`)
	someOf    = regexp.MustCompile(`\((\d+) of \d+`)
	isNewTest = regexp.MustCompile(`(?i)\b(new|added|regression) (\w+ )?tests?\b`)
)

// readBaseClaim reads what a phrase says about the base. It uses the next phrase too if that is "and passes with it".
func readBaseClaim(whole string, ph phrase, following []phrase) (part Part, used int, found bool) {
	ph, used = withSetting(ph, following)
	following = following[used:]
	text := ph.outsideAsides()
	passesNow := len(following) > 0 && passesAgain.MatchString(following[0].outsideAsides())
	elsewhere := onBase.MatchString(text) || lacksFix.MatchString(text)
	saysOld := preExisting.MatchString(existingTests.ReplaceAllString(text, "")) || (elsewhere && isOld.MatchString(text))
	failure := testFails.FindStringIndex(text)

	part = Part{Text: ph.text}
	switch {
	case saysOld && !passesNow && !isNewTest.MatchString(text) && fails.MatchString(whole) && !ph.describesWork():
		part.Topic = OldFailure
	case !elsewhere || failure == nil || isSupposed.MatchString(lacksFix.ReplaceAllString(text[:failure[0]], "")):
		return Part{}, 0, false
	case passesNow || lacksFix.MatchString(text) || isNew.MatchString(text):
		part.Topic = FailsWithoutFix
	default:
		part.Topic = FailsOnBase
	}
	if passesNow {
		part.Text += following[0].separator + following[0].text
		used++
	}
	part.New = isNew.MatchString(text)
	part.readConditions(ph.words)
	part.Kind = KindsIn(codeSpan.ReplaceAllString(text, ""))
	for _, w := range ph.words {
		switch {
		case w.class == commandWord:
			part.Commands = append(part.Commands, w.raw)
		case w.isTestName():
			part.Names = append(part.Names, w.text)
		case w.class == otherWord && fileName.MatchString(w.raw):
			part.Hints = append(part.Hints, w.raw)
		case w.class == allWord, w.text == "each":
			part.Extent = All
		}
	}
	// Of "3 of the 5 new tests fail", the first number counts.
	if i := slices.IndexFunc(ph.words, func(w word) bool { return w.class == numberWord }); i >= 0 {
		part.Count = Number(ph.words[i].text)
	} else if m := someOf.FindStringSubmatch(ph.text); m != nil {
		part.Count = Number(m[1])
	}
	return part, used, true
}

// withSetting joins "without the fix" or "I reverted the fix" to the failure of a new test that follows it.
func withSetting(ph phrase, following []phrase) (joined phrase, used int) {
	const nearby = 2
	text := ph.text
	if fails.MatchString(text) || ph.has(verdictWord) || (!lacksFix.MatchString(text) && !onBase.MatchString(text)) {
		return ph, 0
	}
	for i, next := range following[:min(len(following), nearby)] {
		text += next.separator + next.text
		isOfOneTest := isNewTest.MatchString(text) || next.has(commandWord) ||
			slices.ContainsFunc(next.words, word.isTestName)
		if testFails.MatchString(next.text) && isOfOneTest {
			return newPhrase(text), i + 1
		}
	}
	return ph, 0
}

// AboutBase returns the parts of a sentence which say that a test needs the change, or that a failure is older than it.
// Each can be read alone.
func AboutBase(sentence string) (texts []string) {
	if !fails.MatchString(sentence) || !mayNameBase.MatchString(sentence) {
		return nil
	}
	for _, part := range Parse(sentence) {
		namesTest := strings.Contains(strings.ToLower(sentence), "test") || len(part.Commands) > 0
		switch {
		case part.Topic == OldFailure && !fails.MatchString(part.Text):
			texts = append(texts, "The failure: "+part.Text)
		case part.Topic == OldFailure, part.Topic == FailsWithoutFix && namesTest:
			texts = append(texts, part.Text)
		}
	}
	return texts
}

// mayBeAboutTests has a part of each word of fails and of mayBeCovered.
var mayBeAboutTests = regexp.MustCompile(`(?i)fail|(\b|_)red|broken|error|warning|cover|exercis|tested`)

// MayBeAboutTests is a quick test of a whole text. If it is false, AboutBase and AboutCoverage find nothing in it.
func MayBeAboutTests(text string) bool { return mayBeAboutTests.MatchString(text) }
