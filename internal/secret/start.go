package secret

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"unicode"

	"github.com/zricethezav/gitleaks/v8/config"
)

const (
	// moreText is put after an unfinished text, and stands for whatever comes next.
	moreText = "\U0010FFFF"
	// longestWord is the most letters and digits that are taken for an ordinary word.
	longestWord = 16
	// longestCount is the largest count that a pattern keeps. A larger one would take much memory.
	longestCount = 20
)

// A secretStart recognises the beginning of one rule's secret at the end of a text.
type secretStart struct {
	keywords []string
	// followsKeyword is set if the secret comes after a keyword, and spansLines if that may be on an earlier line.
	followsKeyword, spansLines bool
	pattern                    func() *regexp.Regexp
}

func newSecretStart(rule config.Rule, followsKeyword, spansLines bool) secretStart {
	whole := rule.Regex.String()
	pattern := sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?:" + orCutShort(mustParse(whole)).String() + `)\z`)
	})
	return secretStart{rule.Keywords, followsKeyword, spansLines, pattern}
}

func mustParse(pattern string) *syntax.Regexp {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		panic(err) // the rules are compiled in
	}
	return parsed
}

// orCutShort changes a pattern so that the text may end, with moreText, wherever the pattern wants more.
func orCutShort(re *syntax.Regexp) *syntax.Regexp {
	orEnd := func(part *syntax.Regexp) *syntax.Regexp {
		return &syntax.Regexp{Op: syntax.OpAlternate, Sub: []*syntax.Regexp{part, mustParse(moreText + `?\z`)}}
	}
	if re.Op == syntax.OpLiteral {
		letters := &syntax.Regexp{Op: syntax.OpConcat}
		for _, r := range re.Rune {
			letters.Sub = append(letters.Sub, orEnd(&syntax.Regexp{Op: syntax.OpLiteral, Flags: re.Flags, Rune: []rune{r}}))
		}
		return letters
	}
	if len(re.Sub) == 0 {
		return orEnd(re)
	}
	changed := *re
	changed.Flags |= syntax.NonGreedy // of two readings, the one in which the secret starts first
	if re.Op == syntax.OpRepeat && re.Sub[0].Op == syntax.OpCharClass && max(re.Min, re.Max) > longestCount {
		changed.Min = min(re.Min, longestCount)
		changed.Max = -1
	}
	changed.Sub = nil
	for _, part := range re.Sub {
		changed.Sub = append(changed.Sub, orCutShort(part))
	}
	return &changed
}

// unfinishedSecret is where a secret may have begun in a text's last line. It is len(text) if none has.
func unfinishedSecret(text string) int {
	from := max(0, len(text)-overlap)
	lineStart := max(from, strings.LastIndexByte(text, '\n')+1)
	first := len(text)
	if lineStart == len(text) {
		return first
	}
	for _, start := range scanners().starts {
		if start.spansLines {
			first = min(first, from+start.in(text[from:]))
		} else {
			first = min(first, lineStart+start.in(text[lineStart:]))
		}
	}
	return max(first, lineStart)
}

func (s secretStart) in(text string) int {
	if s.followsKeyword && !s.hasKeyword(text) {
		return len(text)
	}
	m := s.pattern().FindStringSubmatchIndex(text + moreText)
	if m == nil || m[0] >= len(text) {
		return len(text)
	}
	// As in gitleaks, the secret is a group, or the whole match if the pattern has none.
	start := m[0]
	if len(m) > 2 {
		start = len(text)
		for group := 2; group < len(m); group += 2 {
			if m[group] >= 0 {
				start = min(start, m[group])
			}
		}
	}
	// Some secrets may start with any word, or with dots, which would then never show.
	word := strings.TrimRight(text[start:], ".")
	if word == "" || (isWord(word) && !s.hasKeyword(text[m[0]:])) {
		return len(text)
	}
	return start
}

func (s secretStart) hasKeyword(text string) bool {
	return containsAny(strings.ToLower(text), s.keywords)
}

func isWord(text string) bool {
	isOther := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return len(text) <= longestWord && !strings.ContainsFunc(text, isOther)
}
