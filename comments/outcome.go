package comments

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// How results are spelled.
var (
	passWords = words(`pass(e[sd]|ing)?|ok|okay|clean(ly)?|green|quiet|succe(ss|ssful|ssfully|eds|eded|ed)|`+
		`exit(s|ed)?( with)?( code| status)?:? 0|compiles|builds$|works|`+
		`bestanden|erfolgreich|grün|fehlerfrei|pasa(n|ron)?|pasó|correct[oa]s?|passou|passaram|réussis?|passent|`+
		`прош(ли|ёл|ел)|успешно`,
		`成功|通过|通過|パス|合格|指摘なし|問題なし|エラーなし|통과|성공|[✅✓✔☑🟢]`)
	failWords = words(`fail(s|ed|ing|ures?)?|errored|errors? out|red|broken|crashe[sd]|panics|time[sd]? out|`+
		`exit(s|ed)?( with)?( code| status)?:? [1-9]\d*|non-zero|`+
		`(does|did)( not|n't) (pass|compile|build)|not (passing|green|clean)|fehlgeschlagen|schlägt fehl|`+
		`fall(a|an|ó|aron)|falh(a|ou|aram)|échoue|échec|упал[аи]?`,
		`失敗|失败|未通过|실패|[❌✗✘🔴]`)
	notRunWords = words(`(not|never|n't|cannot|unable to|not able to)( yet| be| been)* (re-?)?(run|ran|executed?|`+
		`tested|attempted|verif(y|ied)|start(ed)?|tried|completed?)|\w+n't( be| been)? (run|executed?|tested)|`+
		`not_run|skip(ped)?|unavailable|untested|not (available|installed)|pending|blocked|n/a|left (to|for) ci|`+
		`nicht (ausgeführt|gelaufen|getestet)|übersprungen|no (se )?(ejecut|pud)\pL*|sin ejecutar|omitid[oa]|`+
		`não (foi )?executad[oa]|non (exécuté|lancé)e?s?|не запуска\pL*`,
		`未実[施行]|未执行|未运行|実行していません|実行でき|スキップ|跳过|미실행|⏭`)

	// A count of failures outweighs any word of success beside it.
	someFailed = regexp.MustCompile(`(?i)(^|[^\w.=])([1-9]\d*|one|two|` +
		`three) ((\S+ ){0,2}(fail(s|ed|ing|ures?)?|fehlgeschlagen)|` +
		`((type|lint|new) )?(errors?|offen[cs]es?|violations?))($|[.,;:)\n]|` +
		` (in|on|and|but|with|because|out|due|remain\w*|found|detected|are|that)\b| [(—–/|-])|` +
		`(failures|errors|failed|fail)[=:] ?[1-9]|[1-9]\d* ?[件个]?(失敗|失败)|\b(except|apart from)\b`)
	// mayCountFailures has a part of each match of someFailed.
	mayCountFailures = regexp.MustCompile(`(?i)fail|fehl|error|offen|violation|失|except|apart`)
	// admitsFailure matches problems that are excused or reported in passing. They still make a command fail.
	admitsFailure = regexp.MustCompile(`(?i)\b(pre-?existing|existing|unrelated|known|baseline) (\S+ ){0,4}` +
		`(errors?|failures?|diagnostics|violations)([^\w-]|$)|\bpre-?existing (\S+ ){0,2}(issues|problems)\b|` +
		`\bfailures? (is|are|was|were) (\w+ )?(pre-?existing|unrelated)|` +
		`\b(report(s|ed)?|flag(s|ged)|finds|still has|still shows) (\S+ ){0,4}` +
		`(errors?|failures?|diagnostics|violations|issues|problems)\b|(;|\bbut) [^;]*\b(failed|still fails?)\b`)
	// countsTests shows that a command ran, whatever it then says was skipped.
	countsTests = regexp.MustCompile(`^[^;]*\d (tests|runs|examples|assertions)\b[^;]*;`)
	noneFailed  = regexp.MustCompile(`(?i)(^|[^\w.])(0|zero|no|without( any)?|keine|sin|aucune?|` +
		`nothing) ((\S+ ){0,2}?(fail\w*|errors?|issues?|problems?|violations?|offen[cs]es?|warnings?|findings?|` +
		`regressions?|fehler|errores|erreurs?)|diffs?|changes|output)\b|` +
		`(failures|errors|failed|fail)[=:]? ?0\b`)
	fraction = regexp.MustCompile(`\b(\d+) ?(?:/|of) ?(\d+)\b`)
	// neutralPhrase matches counts and phrases that contain a result's word but state no result.
	neutralPhrase = regexp.MustCompile(`(?i)\d+ (\w+ )?(skipped|pending|xfailed|xpassed|expected fail\w*)|` +
		`skipped[=:] ?\d+|\b(the|a|an|its|for) (\w+ )?(fail\w*|error|success)[ -](paths?|cases?|modes?|branch|` +
		`handling|messages?)|\b(previously|formerly|once)[ -]failing|\bafter [^,;)]*\bfailures?\b|` +
		`\bpass(es|ed|ing)? (the|a|an|its|it|them|through|to|into)\b`)
	// earlierFailure matches a failure of the code before the change, or of a first try.
	earlierFailure = regexp.MustCompile(`(?i)\b(fail(s|ed|ing)?|red)\** (without|before|prior|` +
		`at first|initially|first|` +
		`(on|against) +(the )?(main|master|base\w*|trunk|develop|origin\w*|old|previous|pre-\w+|un\w+ed))` +
		`\b[^,;)]*|\b(was|were|previously|before|initially|at first|used to|down from|` +
		`up from)\b[^,;)]*\b(fail\w*|errors?|red)\b|\bfail\w*\s*(→|->|=>)`)
	passesNow  = words(`fixed|with (the|this) (fix|change|patch)|after|now|then|here`)
	stillFails = words(`too|also|as well|pre-?existing|same|still|unrelated`)

	ranWords = words(`(re-?)?ran|executed|verified|validated|tested|checked|confirmed|`+
		`(was|were|been|commands?|tests?|checks?) run|ausgeführt|ejecuté|executei`, `実行しました|已运行`)
	attempt = words(`attempted|tried`)
	// advice matches a request, a plan or a condition, in which nothing was run yet.
	advice = regexp.MustCompile(`(?i)(^\W*|\b(?:then|and|first|also|just|please|to \w+,) )((re-?)?run|execute|try|` +
		`use|verify|confirm|ensure|check that|start|open|make|get)\s|[?？]\s*$|` +
		`^\W*(if|when|once|to \w+|before (you|merging))\b|` +
		`\b(please|make sure|should|must|you (can|could|may|will|need)|(can|could) (be|you)|needs? to|will|would|` +
		`recommend\w*|suggest\w*|until|unless|todo|reviewers? (can|to)|` +
		`to (reproduce|try|test|verify) (it|this|locally)|e\.g\.|for example|such as|done (means|when))\b|してください|请`)

	checkbox = regexp.MustCompile(`^(?:[•*-] )?(\[[ xX✓~-]?\]|[☐☑])\s*`)
	lineMark = regexp.MustCompile(`^(?:• )?(\p{So}|:[a-z_]+:)\s*`)
)

// A mark is the checkbox or emoji that a line opens with.
type mark int

const (
	noMark mark = iota
	unticked
	ticked
	crossed
	warned
)

func cutMark(text string) (mark, string) {
	if m := checkbox.FindStringSubmatch(text); m != nil {
		if !strings.ContainsAny(m[1], "xX✓☑") {
			return unticked, text[len(m[0]):]
		}
		inner, rest := cutMark(text[len(m[0]):])
		return max(ticked, inner), rest
	}
	m := lineMark.FindStringSubmatch(text)
	if m == nil {
		return noMark, strings.TrimPrefix(text, "• ")
	}
	rest := text[len(m[0]):]
	switch {
	case passWords.MatchString(m[1]) || strings.Contains(m[1], "check_mark"):
		return ticked, rest
	case failWords.MatchString(m[1]) || m[1] == ":x:":
		return crossed, rest
	case strings.ContainsAny(m[1], "⚠⏭⏳🚫⛔🟡⬜") || m[1] == ":warning:":
		return warned, rest
	}
	return noMark, rest
}

// outcome returns the result that a text states, or "" if it states none.
func outcome(text string) Result {
	if text == "" {
		return ""
	}
	text = normalizeResults(text)
	result := firstResult(text)
	if result == NotRun && countsTests.MatchString(text) && firstResult(countsTests.FindString(text)) == "" {
		result = ""
	}
	if result != NotRun && (someFailed.MatchString(text) || admitsFailure.MatchString(text)) {
		return Failed
	}
	if count := fraction.FindStringSubmatch(text); result == "" && count != nil && count[1] == count[2] {
		return Passed
	}
	return result
}

// normalizeResults removes the words that only look like a result, and rewrites "no failures" as a pass.
func normalizeResults(text string) string {
	text = codeSpan.ReplaceAllStringFunc(link.ReplaceAllString(text, "$1"), func(span string) string {
		// A span may hold output, such as `19 passed`. A name or a command states no result.
		inner := strings.Trim(span, "`")
		isName := strings.ContainsAny(strings.TrimSuffix(inner, "."), "_(")
		if isName || commandCertainty(inner) != noCommand {
			return " … "
		}
		return " " + inner + " "
	})
	text = neutralPhrase.ReplaceAllString(emphasisMarks.Replace(text), " ")
	failedOnlyBefore := earlierFailure.MatchString(text) && !stillFails.MatchString(text)
	if failedOnlyBefore && (passWords.MatchString(text) || passesNow.MatchString(text)) {
		text = earlierFailure.ReplaceAllString(text, " ") + " passed"
	}
	return noneFailed.ReplaceAllString(text, " passed ")
}

var emphasisMarks = strings.NewReplacer("*", "", "_(", "(", ")_", ")")

// firstResult returns the result whose word comes first in the text.
func firstResult(text string) (result Result) {
	first := len(text)
	try := func(spellings *regexp.Regexp, meaning Result) {
		if at := spellings.FindStringIndex(text); at != nil && at[0] < first {
			first = at[0]
			result = meaning
		}
	}
	try(notRunWords, NotRun)
	try(failWords, Failed)
	try(passWords, Passed)
	return result
}

// combine returns the result that a line's mark and its words give together.
func (m mark) combine(stated Result, note string) Result {
	switch {
	case m == unticked:
		return NotRun
	case m == crossed && stated != NotRun:
		return Failed
	case m == warned && stated == "" && strings.Contains(strings.ToLower(note), "warning"):
		return Passed
	case m == warned && stated == "":
		return NotRun
	case m == ticked && (stated == "" || !contradicts(note)):
		return Passed
	}
	return stated
}

// contradicts reports whether a ticked line's note really says that it did not pass,
// rather than using such a word about something else.
func contradicts(note string) bool {
	if _, result, ok := strings.Cut(note, "→"); ok && outcome(firstWords(result, 3)) == Failed {
		return true
	}
	stated := outcome(firstWords(note, 4))
	namesFailures := someFailed.MatchString(note) || admitsFailure.MatchString(note)
	return stated == Failed || stated == NotRun || (outcome(note) == Failed && namesFailures)
}
