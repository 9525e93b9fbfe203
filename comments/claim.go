package comments

import (
	"regexp"
	"strings"
)

var (
	// checkNouns are what a claim of success is about.
	checkNouns = words(`tests?|testing|specs?|suites?|builds?|compil\w+|lint\w*|ci|checks?|checking|type-?check\w*|types|pipeline|workflow|e2e|cases|examples|`+
		`pytest|jest|vitest|eslint|clippy|mypy|ruff|tsc|codeql|scan|\d+ pass\w+|pruebas|testes|тесты`, `テスト|测试|ビルド|构建|流水线|检查|테스트`)
	// byHand tells of a check that a person or agent made without a command.
	byHand = words(`manually (verified|tested|checked|confirmed)|(verified|tested|checked|confirmed) (it |this )?(manually|locally|by hand|in (the|a) \w+|on (a|an|the|my) \w+)|manual (verification|testing|test|check)|smoke[- ]tested|\w+ed( \S+){0,6} by hand and`)
	// observed is a past act or its good end. It counts only in a testing section.
	observed = words(`verified|confirmed|tested|checked|validated|tried|saw|observed|exercised|correctly|as expected|works|worked|(re)?loaded|opened|clicked|rendered|shows?|showed|`+
		`match(es|ed)|identical|corrects?|stayed|appear(s|ed)|by hand|`+
		`geprüft|getestet|comprob\pL+|verific\pL+|prob(é|ado)|vérifié|testé|testado|funcion\pL+|manualmente|manuell(ement)?`, `確認|验证|确认|正确|正常|확인`)
	// supposed is what is hoped, required or described, not reported.
	supposed = words(`if|when|once|until|unless|should|must|will|would|ensures?|make sure|so that|to (make|keep|get)|please|expect(s|ed) to|not|none|never|no longer`)
	// writesTests tells of work on tests, not of running them.
	writesTests = regexp.MustCompile(`(?i)^\W*(I (have )?)?(add(ed|s)?|wrote|updated?|removed?|new|extended|covers?)\b`)
	endsInPass  = words(`pass(e[sd])?|passing|green`)
)

// claimsSuccess reports whether a sentence with no command says that a check of some kind succeeded.
func claimsSuccess(p passage, m mark, sentence string) bool {
	if label, rest, ok := (passage{text: sentence, depth: 1}).label(); ok && writesTests.MatchString(rest) && outcome(label) == "" {
		sentence = rest
	}
	prose := mask(sentence)
	if m == crossed || m == warned || placeholder.MatchString(prose) || strings.HasPrefix(sentence, "`<") || p.field == "context" {
		return false
	}
	for _, clause := range splitAt(sentence, maskAsides(sentence), contrast) {
		if p.field != checksField && m != ticked && !saysPassed.MatchString(clause) && !byHand.MatchString(clause) {
			continue
		}
		masked, said := maskAsides(clause), outcome(clause)
		switch {
		case hedged(masked) || said == Failed || said == NotRun:
		case advice.MatchString(masked) && m != ticked || takesObject.MatchString(masked) || passesOn.MatchString(masked):
		case writesTests.MatchString(clause) && !endsInPass.MatchString(mask(clause)):
		case said == Passed && checkNouns.MatchString(clause), byHand.MatchString(masked):
			return true
		case p.field == checksField && (observed.MatchString(masked) && !isLabel(p, sentence) || p.depth > 0 && (said == Passed || m == ticked && !isChecklist.MatchString(p.lead()))):
			return true
		}
	}
	return false
}

var (
	// isChecklist is a list of chores, in which a tick claims no check.
	isChecklist = words(`checklist|notes?`)
	contrast    = regexp.MustCompile(`[;,]\s+(but|though|although)\s|;\s`)
	passesOn    = regexp.MustCompile("(?i)\\bpass(es|ed|ing)? (the|a|an|its|`|it|them|through|to|as|into)(\\s|\x01)")
	// saysPassed is stricter than passWords, for text that is not under a testing heading.
	saysPassed = words(`pass(e[sd])?|(are|is|all|still|now) (passing|green|clean)|green|succeed(s|ed)|successful(ly)?|(builds|compiles) (cleanly|fine|without)|bestanden|pasan`, `成功|通过|パス`)
)

// hedged lets "Verified that it no longer hangs" through: the report comes before the hedge.
func hedged(clause string) bool {
	hedge := supposed.FindStringIndex(clause)
	if hedge == nil {
		return false
	}
	before := clause[:hedge[0]+1]
	return !observed.MatchString(before) && !saysPassed.MatchString(before)
}

// isLabel keeps "Verified with:" from being a claim of its own.
func isLabel(p passage, sentence string) bool {
	return plain(sentence) != "" && endsThought.FindString(plain(sentence)) == ":" && sentence == p.text
}
