package comments

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// A sentence with no command claims success in one of three ways:
//
//   - It gives a check a verdict: "the unit tests pass".
//   - It reports that its author checked something: "verified in the browser".
//   - It is listed in a testing section, where a tick, an observation or a check's name is enough.

const (
	testNames = `tests?|testing|specs?|suites?|\w+tests?|e2e|cases|examples|scenarios|snapshots?|pytest|jest|vitest`
	checked   = `(verified|tested|validated|confirmed|checked)`
	problems  = `errors|failures|warnings|issues|problems|alerts|findings|regressions`

	checkingWords  = checked + `|made sure|manual|by hand`
	otherPassWords = `bestanden|erfolgreich|pasan|pasaron|passaram|réussis|passent|прошли|成功|通过|パス|통과`
)

var (
	toolNames = ecosystem.Pattern(lang.NamedLinter, ecosystem.Pattern(lang.NamedTypeChecker),
		`builds?|compil\w+|lint\w*|\w+lint|type[- ]?check\w*|types`,
		`typescript|format(ting|ter)?|\w*fmt|vet|codeql|pre-(commit|push)|hooks?|ci`)

	testName = words(testNames)
	toolName = words(toolNames)
	// checkName is what a verdict can be about. A count stands for tests, as in "12 passed".
	checkName = words(testNames+`|`+toolNames+`|checks?|checking|pipeline|workflows?|jobs?|gates?|scans?|`+
		`validation|verification`, `\b(\d+|all)\W+$`)
	// verdict is a word of success that ends its phrase. In "passes the flag" and "a clean tree" it does not.
	verdict = regexp.MustCompile(`(?i)(?:^|[^\pL\d_/.-])(pass(?:e[sd]|ing)?|green|clean(?:ly)?|succeed(?:s|ed)?|` +
		`successful(?:ly)?|ok|(?:builds|compiles) (?:fine|correctly)|` +
		`(?:no|0|zero|without) (?:\w+ ){0,2}(?:` + problems + `))` +
		`(?:\W*$|[.,;:!)]| [(—–/+&✅✓-]| \d+/| (?:\w+ly|on|in|with|without|after|and|again|now|for|across|under|at|` +
		`as (?:well|before|expected)|unchanged|unmodified|against|both|too|but|so|except|using|via|including|before|` +
		`during|when|here|end-to-end|(confirm|show|prov)ing|all)\b)`)
	// passesCheck names the check after the verdict: "the code passes ESLint".
	passesCheck = words(`pass(e[sd])? (all |the )?(\w*lint(ing|er)?|clippy|mypy|ruff|tsc|ci|type[- ]?check\w*|` +
		`pre-commit|format(ting)? check\w*)`)
	// otherVerdict is a verdict in a language whose grammar is not known.
	otherVerdict = regexp.MustCompile(`(?i)(tests|pruebas|testes|тесты|テスト|测试|ビルド|构建|流水线|检查|테스트).*` +
		`(` + otherPassWords + `)`)
	// mayClaim spares most sentences the slower patterns. It has a part of each verdict, and of each report of checking.
	mayClaim = regexp.MustCompile(`(?i)pass|green|clean|succe|ok\b|ok_|builds|compiles|` +
		problems + `|` + otherPassWords + `|` + checkingWords)
	// otherMeaning ends in a word that is no verdict where it stands: "a second pass", "to clean", "is passed in".
	otherMeaning = regexp.MustCompile(`(?i)\b((a|an|the|this|one|each|per|first|second|final|single)( \w*[^s\W])? ` +
		`(pass|clean)|to (pass|clean)|(is|are|was|were|be|being)( now)? passed)$`)
	isAboutRun  = words(`pass\w*|green|clean\w*|successfully`)
	stillPasses = regexp.MustCompile(`(?i)\b(continue[sd]?|confirmed|verified) to pass$`)
	// supposes comes before a result that is hoped for, required, denied or past.
	supposes = words(`if|when(ever)?|once|until|unless|whether|should|must|will|would|can|could|may|might|` +
		`ensures?|ensuring|mak(e|es|ing)|let(s|ting)?|keep(s|ing)?|get(s|ting)?|go(es|ing)|so|please|needs?|` +
		`expects?|expected to|requires?|wait(s|ing)?|asserts?|not|\w+n't|cannot|none|never|no longer|previously|` +
		`used to|silently|vacuously|accidentally|why|hope\w*|tests (that|which)`)
	stillToDo = words(`needed|required|recommended|advised|critical|essential|important|should|must|will|please`)

	// reportsChecking matches a past tense whose subject is the author or the work, and not an adjective as in
	// "a verified email".
	reportsChecking = regexp.MustCompile(`(?i)(^\W*|[:—–] |\b(I|we|I've|we've|and|was|were|been) )` +
		`((have|also|then|\w+ally|\w*fully|thoroughly|independently|separately|directly|` +
		`end-to-end|e2e|integration|regression|smoke|double|cross|live|re)[ -])*` +
		`(` + checked + `|made sure)($|[ :,.*])`)
	// byAuthor tells such a report from a description of the code, such as "the input is parsed and validated".
	byAuthor = words(`(I|we|I've|we've)( \w+){0,2}[ -]` + checked + `|` +
		checked + ` (that|locally|manually|by hand|end-to-end)|manually (` + checked + `|reproduced)|` +
		`(was|were|been)( \w+ly| each| all)? (verified|tested) (with|on|against|in|using|to|by)|` +
		`\w+ed( \S+){0,6} by hand and`)
	// mayReportChecking spares most sentences the slower patterns.
	mayReportChecking = regexp.MustCompile(checkingWords)
	manualCheck       = words(`manual (verification|validation|testing|tests?|checks?|run)`)
	// observationWords say that something was checked or went well. They count only in a testing section.
	observationWords = words(`verified|confirm(ed|s)|tried|saw|observed|exercised|correctly|`+
		`ran|reproduced|compared|inspected|measured|as expected|work unchanged|works|worked|`+
		`(re)?loaded|opened|clicked|rendered|`+
		`shows?|showed|match(es|ed)|(\w+-)?identical|corrects|stayed|appear(s|ed)|by hand|`+
		`geprüft|getestet|comprob\pL+|verific(ad[oa]s?|ó)|verifiqué|prob(é|ado)|vérifié|testé|testado|funcion\pL+|`+
		`manualmente|manuell(ement)?`, `確認|验证|确认|正确|正常|확인`)
	// describesTests matches work on tests and what they cover, as opposed to running them.
	describesTests = regexp.MustCompile(`(?i)^\W*(I('ve| have)? )?(add(ed|s)?|wrote|updated?|removed?|new|extended|` +
		`cover(s|ed)?|includes?|tests? (for|that|verify))\b|` +
		`\b(added|updated|extended|covers?|covering|verifies|validates|asserts|exercises)\b`)
	// listedCheck opens a list item that names something that was run: "pre-commit hooks", "targeted tests on Linux".
	listedCheck = regexp.MustCompile(`(?i)^\W*((\w+ )?(` + toolNames + `)( \w+)?` +
		`(:|$| (hooks?|checks?|on|during)\b)|` +
		`(full|focused|targeted|existing) (\S+ ){0,3}(tests|suite)\b|([\w-]+ ){0,3}smoke test\b)`)
	contrast = regexp.MustCompile(`,? (but|though|although|yet)\s|;\s`)
	// checklistWords introduce a list of tasks, in which a tick claims no check.
	checklistWords = words(`checklist|notes?`)
)

// claimsSuccess reports whether a sentence with no command says that a check of some kind succeeded.
func claimsSuccess(p passage, m mark, sentence string) bool {
	if m == unticked || m == crossed || m == warned || strings.HasSuffix(sentence, "?") {
		return false
	}
	if p.field == "context" && m != ticked {
		return false
	}
	plain := plainText(sentence)
	if !mayClaim.MatchString(plain) && !mayBeListedAsChecked(p, m, plain) {
		return false
	}
	if placeholder.MatchString(mask(sentence)) || strings.HasPrefix(sentence, "`<") {
		return false
	}
	clauses := split(plain, contrast)
	// "It passes alone but fails in CI" describes a bug, and "tried it, but could not" admits a gap.
	takenBack := len(clauses) > 1 && !strings.Contains(sentence, ";") &&
		(attempt.MatchString(clauses[0]) || didNotPass(clauses[len(clauses)-1]))
	if takenBack && p.field != checksField {
		return false
	}
	return slices.ContainsFunc(clauses, func(clause string) bool {
		switch {
		case pastState.MatchString(clause) && !strings.Contains(clause, " now "):
			return false
		case givesVerdict(clause, m):
			return true
		case takenBack:
			return false
		}
		isListed := !endsInColon(sentence) && isListedAsChecked(p, m, clause)
		return saysChecked(p, clause) || (isListed && !didNotPass(clause))
	})
}

func didNotPass(clause string) bool {
	result := outcome(clause)
	return result == Failed || result == NotRun
}

// givesVerdict reports whether a clause names a check, and then says that it succeeded.
func givesVerdict(clause string, m mark) bool {
	const maxSubjectBytes = 120
	if !mayClaim.MatchString(clause) {
		return false
	}
	text := strings.ReplaceAll(withSpansAsWords(clause), "-clean", " clean")
	for _, at := range verdict.FindAllStringSubmatchIndex(text, maxChecks) {
		before := text[max(0, at[2]-maxSubjectBytes):at[2]]
		subject := before[strings.LastIndexAny(before, "(:—")+1:]
		phrase := before + text[at[2]:at[3]]
		isAboutCheck := checkName.MatchString(before) || earlierFailure.MatchString(before)
		if !isAboutCheck || (otherMeaning.MatchString(phrase) && !stillPasses.MatchString(phrase)) {
			continue
		}
		if describesTests.MatchString(subject) && !isAboutRun.MatchString(text[at[2]:at[3]]) {
			continue // "added a test for replies with no errors"
		}
		isSupposed := supposes.MatchString(subject) || advice.MatchString(subject)
		// A tick turns "ensure that the tests pass" into a report.
		if !isSupposed || (m == ticked && outcome(subject) == "") || reportsChecking.MatchString(before) {
			return true
		}
	}
	if isStated(passesCheck, text) && !strings.Contains(text, "to pass ") {
		return true
	}
	return otherVerdict.MatchString(text) && outcome(text) == Passed
}

// withSpansAsWords replaces each code span by one word, unless it holds output such as `19 passed`.
func withSpansAsWords(text string) string {
	return codeSpan.ReplaceAllStringFunc(text, func(span string) string {
		lower := strings.ToLower(span)
		switch {
		case outputOutcome(span) == Passed:
			return strings.Trim(span, "`")
		case toolName.MatchString(lower) && !strings.Contains(lower, " "):
			return "lint"
		case strings.Contains(lower, "test"), strings.Contains(lower, "spec"):
			return "tests"
		}
		return "it"
	})
}

// saysChecked reports whether the author says that they checked something.
func saysChecked(p passage, clause string) bool {
	masked := maskAsides(clause)
	var says bool
	switch {
	case !mayReportChecking.MatchString(strings.ToLower(masked)):
		return false
	case isStated(byAuthor, masked):
		says = true
	case isStated(manualCheck, masked) && !stillToDo.MatchString(masked) && !didNotPass(clause):
		says = p.field == checksField || observationWords.MatchString(masked) || outcome(clause) == Passed
	case isStated(reportsChecking, masked):
		says = p.field == checksField || reportsChecking.FindStringIndex(masked)[0] == 0
	}
	return says && outcome(clause) != NotRun
}

// isStated reports whether a text has a match that nothing before it makes a supposition.
func isStated(pattern *regexp.Regexp, text string) bool {
	at := pattern.FindStringIndex(text)
	return at != nil && !supposes.MatchString(text[:at[0]+1]) && !advice.MatchString(text[:at[0]+1])
}

// mayBeListedAsChecked is a quick test that is true of each sentence with a clause that isListedAsChecked.
func mayBeListedAsChecked(p passage, m mark, sentence string) bool {
	if p.field != checksField {
		return p.depth > 0 && mayClaim.MatchString(p.intro())
	}
	return p.depth > 0 || m == ticked || observationWords.MatchString(sentence)
}

// isListedAsChecked reports whether a clause counts as a claim because it stands in a testing section.
func isListedAsChecked(p passage, m mark, clause string) bool {
	masked := maskAsides(clause)
	intro := maskAsides(p.intro())
	introSaysChecked := p.depth > 0 && (p.field == checksField || endsInColon(intro)) && saysChecked(p, intro)
	switch {
	case p.field != checksField && !introSaysChecked:
		return false
	case describesTests.MatchString(masked), saysNothing.MatchString(clause):
		return false
	case strings.HasPrefix(masked, "No ") && !verdict.MatchString(masked):
		return false
	case introSaysChecked && !supposes.MatchString(masked) && !advice.MatchString(masked):
		return true
	case p.field != checksField:
		return false
	case m == ticked:
		return !checklistWords.MatchString(p.intro())
	case isStated(observationWords, masked):
		return true
	case p.depth == 0, supposes.MatchString(masked), advice.MatchString(masked), stillToDo.MatchString(masked):
		return false
	}
	// Like a command, a tool that is listed with no result is said to have passed.
	namesTool := listedCheck.MatchString(masked) && !describesTests.MatchString(intro)
	return namesTool || verdict.MatchString(masked) || (outcome(clause) == Passed && !noneFailed.MatchString(clause))
}
