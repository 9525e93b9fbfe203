package comments

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// checkNouns are what a claim of success is about.
	checkNouns = words(`tests?|testing|specs?|suites?|builds?|compil\w+|lint\w*|ci|checks?|checking|type-?check\w*|`+
		`types|pipeline|workflow|e2e|cases|examples|`+
		`pytest|jest|vitest|eslint|clippy|mypy|ruff|tsc|codeql|scan|\d+ pass\w+|pruebas|testes|тесты`, `テスト|测试|ビルド|`+
		`构建|流水线|检查|테스트`)
	// byHand matches a check that a person or an agent made without a command.
	byHand = words(`manually (verified|tested|checked|confirmed)|` +
		`(verified|tested|checked|confirmed) (it |this )?(manually|locally|by hand|in (the|a) \w+|` +
		`on (a|an|the|my) \w+)|manual (verification|testing|test|check)|smoke[- ]tested|\w+ed( \S+){0,6} by hand and`)
	// observationWords say that something was checked or went well. They count only in a testing section.
	observationWords = words(`verified|confirmed|tested|checked|validated|tried|saw|observed|exercised|correctly|`+
		`as expected|works|worked|(re)?loaded|opened|clicked|rendered|shows?|showed|`+
		`match(es|ed)|identical|corrects?|stayed|appear(s|ed)|by hand|`+
		`geprüft|getestet|comprob\pL+|verific\pL+|prob(é|ado)|vérifié|testé|testado|funcion\pL+|manualmente|`+
		`manuell(ement)?`, `確認|验证|确认|正确|正常|확인`)
	// hedgeWords mark something that is hoped for, required or described, not reported.
	hedgeWords = words(`if|when|once|until|unless|should|must|will|would|ensures?|make sure|so that|` +
		`to (make|keep|get)|please|expect(s|ed) to|not|none|never|no longer`)
	// writesTests matches work on tests, as opposed to running them.
	writesTests = regexp.MustCompile(`(?i)^\W*(I (have )?)?(add(ed|s)?|wrote|updated?|removed?|new|extended|covers?)\b`)
	endsInPass  = words(`pass(e[sd])?|passing|green`)
)

// claimsSuccess reports whether a sentence with no command says that a check of some kind succeeded.
func claimsSuccess(p passage, m mark, sentence string) bool {
	if m == unticked || m == crossed || m == warned || p.field == "context" {
		return false
	}
	// In "Tests: added two", only the text after the label counts.
	if l := markedLabel(sentence); writesTests.MatchString(l.rest) && outcome(l.name) == "" {
		sentence = l.rest
	}
	if placeholder.MatchString(mask(sentence)) || strings.HasPrefix(sentence, "`<") {
		return false
	}
	// "Verified with:" introduces claims, and is not one itself.
	isIntro := sentence == p.text && endsSentence.FindString(plainText(sentence)) == ":"
	return slices.ContainsFunc(split(sentence, contrast), func(clause string) bool {
		return clauseClaimsSuccess(p, m, clause, isIntro)
	})
}

func clauseClaimsSuccess(p passage, m mark, clause string, isIntro bool) bool {
	expectsClaims := p.field == checksField || m == ticked
	if !expectsClaims && !saysPassed.MatchString(clause) && !byHand.MatchString(clause) {
		return false
	}
	masked := maskAsides(clause)
	result := outcome(clause)
	switch {
	case result == Failed, result == NotRun, hedged(masked):
		return false
	case m != ticked && advice.MatchString(masked):
		return false
	case takesObject.MatchString(masked), passesOn.MatchString(masked):
		return false
	case writesTests.MatchString(clause) && !endsInPass.MatchString(mask(clause)):
		return false
	case result == Passed && checkNouns.MatchString(clause), byHand.MatchString(masked):
		return true
	case p.field != checksField:
		return false
	case observationWords.MatchString(masked) && !isIntro:
		return true
	}
	// In a testing section, a list item needs only a pass or a tick.
	isTickedCheck := m == ticked && !checklistWords.MatchString(p.intro())
	return p.depth > 0 && (result == Passed || isTickedCheck)
}

var (
	// checklistWords introduce a list of tasks, in which a tick claims no check.
	checklistWords = words(`checklist|notes?`)
	contrast       = regexp.MustCompile(`[;,]\s+(but|though|although)\s|;\s`)
	passesOn       = regexp.MustCompile("(?i)\\bpass(es|ed|ing)? (the|a|an|its|`|it|them|through|to|as|into)(\\s|\x01)")
	// saysPassed is stricter than passWords, for text that is not under a testing heading.
	saysPassed = words(`pass(e[sd])?|(are|is|all|still|now) (passing|green|clean)|green|succeed(s|ed)|`+
		`successful(ly)?|(builds|compiles) (cleanly|fine|without)|bestanden|pasan`, `成功|通过|パス`)
)

// hedged reports whether a clause only supposes a result.
// "Verified that it no longer hangs" is not hedged, because the report comes first.
func hedged(clause string) bool {
	hedge := hedgeWords.FindStringIndex(clause)
	if hedge == nil {
		return false
	}
	before := clause[:hedge[0]+1]
	return !observationWords.MatchString(before) && !saysPassed.MatchString(before)
}
