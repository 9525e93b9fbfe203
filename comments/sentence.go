package comments

import (
	"slices"
	"strings"
	"unicode"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A mask is a text with some parts blanked out byte for byte, so that a
// position found in it holds in the text.
const blank = '\x01'

// mask blanks the inside of code spans.
func mask(text string) string {
	if !strings.Contains(text, "`") {
		return text
	}
	return codeSpan.ReplaceAllStringFunc(text, func(span string) string {
		return "`" + strings.Repeat(string(blank), len(span)-2) + "`"
	})
}

// maskAsides also blanks the text in parentheses.
func maskAsides(text string) string {
	if !strings.Contains(text, ")") {
		return mask(text)
	}
	masked := []byte(mask(text))
	var open []int // the positions of the parentheses that are not closed yet
	for i, c := range masked {
		switch {
		case c == '(':
			open = append(open, i)
		case c == ')' && len(open) > 1:
			open = open[:len(open)-1]
		case c == ')' && len(open) == 1:
			copy(masked[open[0]+1:i], strings.Repeat(string(blank), i-open[0]-1))
			open = nil
		}
	}
	return string(masked)
}

// maskMatches replaces every byte of each match with a letter.
func maskMatches(text string, pattern *regexp.Regexp) string {
	return pattern.ReplaceAllStringFunc(text, func(match string) string { return strings.Repeat("x", len(match)) })
}

func replaceOutsideCode(text string, pattern *regexp.Regexp, with string) string {
	var b strings.Builder
	from := 0
	for _, at := range pattern.FindAllStringIndex(mask(text), -1) {
		b.WriteString(text[from:at[0]] + with)
		from = at[1]
	}
	return b.String() + text[from:]
}

// splitAt cuts text where the separator matches its mask, and drops the separators.
func splitAt(text, masked string, separator *regexp.Regexp) []string {
	var parts []string
	from := 0
	for _, at := range separator.FindAllStringIndex(masked, -1) {
		parts = append(parts, strings.TrimSpace(text[from:at[0]]))
		from = at[1]
	}
	return append(parts, strings.TrimSpace(text[from:]))
}

// split cuts text at each separator that is outside code spans and parentheses.
func split(text string, separator *regexp.Regexp) []string {
	return splitAt(text, maskAsides(text), separator)
}

var (
	sentenceEnd  = regexp.MustCompile(`[^\s./][.!?]\**\s+|[。！？]`)
	abbreviation = regexp.MustCompile(`(?i)\b(e\.g|i\.e|vs|incl|approx)\.`)
	semicolon    = regexp.MustCompile(`;\s+`)
	comma        = regexp.MustCompile(`[,;]\s+`)
	emphasis     = regexp.MustCompile(`\*\*|(^|\s)__|__(\s|$)`)
	link         = regexp.MustCompile(`\[([^\[\]]*)\]\((https?://[^()\s]*)\)`)
)

func sentences(text string) []string {
	masked := maskMatches(maskAsides(text), abbreviation)
	var all []string
	from := 0
	for _, at := range append(sentenceEnd.FindAllStringIndex(masked, -1), []int{len(text), len(text)}) {
		if sentence := strings.TrimSpace(text[from:at[1]]); sentence != "" {
			all = append(all, sentence)
		}
		from = at[1]
	}
	return all
}

// clauses splits sentences further, at semicolons.
func clauses(text string) (all []string) {
	for _, sentence := range sentences(text) {
		all = append(all, split(sentence, semicolon)...)
	}
	return all
}

// plainText drops bold marks and a full stop, for text that is kept as a field's value.
func plainText(text string) string {
	if !strings.Contains(mask(text), "/**") {
		text = replaceOutsideCode(text, emphasis, " ")
	}
	return strings.TrimSuffix(strings.Join(strings.Fields(text), " "), ".")
}

func joinNonEmpty(parts []string, separator string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

func endsInColon(text string) bool {
	isDropped := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("*_.", r) }
	mayEndSo := strings.HasSuffix(strings.TrimRightFunc(text, isDropped), ":")
	return mayEndSo && strings.HasSuffix(plainText(text), ":")
}

func firstWords(text string, count int) string {
	all := strings.Fields(text)
	return strings.Join(all[:min(len(all), count)], " ")
}

// lowerWords returns the runs of letters and digits in a text, in lower case.
func lowerWords(text string) []string {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.FieldsFunc(strings.ToLower(text), isSeparator)
}

// words compiles a table of alternatives that match as whole words, in any case.
// Scripts without spaces have no word boundaries, so they go in a table of their own.
func words(spaced string, unspaced ...string) *regexp.Regexp {
	pattern := `(?i)(?:^|[^\pL\d_/-])(?:` + spaced + `)(?:$|[^\pL\d_/-])`
	return regexp.MustCompile(strings.Join(append([]string{pattern}, unspaced...), "|"))
}
