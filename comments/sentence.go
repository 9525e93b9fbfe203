package comments

import (
	"regexp"
	"strings"
)

// A mask is a text with some parts blanked out byte for byte, so that a
// position found in it holds in the text.
const blank = '\x01'

// mask blanks the inside of code spans.
func mask(text string) string {
	return codeSpan.ReplaceAllStringFunc(text, func(span string) string {
		return "`" + strings.Repeat(string(blank), len(span)-2) + "`"
	})
}

// maskAsides also blanks the inside of brackets.
func maskAsides(text string) string {
	masked, open := []byte(mask(text)), -1
	for i, depth := 0, 0; i < len(masked); i++ {
		switch {
		case masked[i] == '(':
			if depth++; depth == 1 {
				open = i
			}
		case masked[i] == ')' && depth > 0:
			if depth--; depth == 0 {
				copy(masked[open+1:i], strings.Repeat(string(blank), i-open-1))
			}
		}
	}
	return string(masked)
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

var (
	sentenceEnd  = regexp.MustCompile(`[^\s./][.!?]\**\s+|[。！？]`)
	abbreviation = regexp.MustCompile(`(?i)\b(e\.g|i\.e|vs|incl|approx)\.`)
	semicolon    = regexp.MustCompile(`;\s+`)
	comma        = regexp.MustCompile(`[,;]\s+`)
	emphasis     = regexp.MustCompile(`\*\*|(^|\s)__|__(\s|$)`)
	link         = regexp.MustCompile(`\[([^\[\]]*)\]\((https?://[^()\s]*)\)`)
)

func sentences(text string) []string {
	masked := abbreviation.ReplaceAllStringFunc(maskAsides(text), func(s string) string { return strings.Repeat("x", len(s)) })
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
		all = append(all, splitAt(sentence, maskAsides(sentence), semicolon)...)
	}
	return all
}

// plain drops bold marks and a full stop, for text that is kept as a field's value.
func plain(text string) string {
	if !strings.Contains(mask(text), "/**") {
		text = replaceOutsideCode(text, emphasis, " ")
	}
	return strings.TrimSuffix(strings.Join(strings.Fields(text), " "), ".")
}

// words compiles a table of alternatives that match as whole words, in any case.
// Scripts without spaces have no word boundaries, so they go in a table of their own.
func words(spaced string, unspaced ...string) *regexp.Regexp {
	pattern := `(?i)(?:^|[^\pL\d_/-])(?:` + spaced + `)(?:$|[^\pL\d_/-])`
	return regexp.MustCompile(strings.Join(append([]string{pattern}, unspaced...), "|"))
}
