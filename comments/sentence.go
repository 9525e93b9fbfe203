package comments

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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
	masked := []byte(text)
	for _, span := range codeSpan.FindAllStringIndex(text, -1) {
		for i := span[0] + 1; i < span[1]-1; i++ {
			masked[i] = blank
		}
	}
	return string(masked)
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
		b.WriteString(text[from:at[0]])
		b.WriteString(with)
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
	abbreviation = regexp.MustCompile(`(?i)\b(e\.g|i\.e|vs|incl|approx)\.$`)
	semicolon    = regexp.MustCompile(`;\s+`)
	comma        = regexp.MustCompile(`[,;]\s+`)
	emphasis     = regexp.MustCompile(`\*\*|(^|\s)__|__(\s|$)`)
	link         = regexp.MustCompile(`\[([^\[\]]*)\]\((https?://[^()\s]*)\)`)
)

func sentences(text string) (all []string) {
	masked := maskAsides(text)
	for from := 0; from < len(text); {
		end := from + sentenceLength(masked[from:])
		if sentence := strings.TrimSpace(text[from:end]); sentence != "" {
			all = append(all, sentence)
		}
		from = end
	}
	return all
}

// sentenceLength finds the end of the first sentence: a stop that follows a word, with any bold marks and a space.
func sentenceLength(text string) int {
	const spaces = " \t\n\f\r"
	for i, r := range text {
		switch r {
		case '。', '！', '？':
			return i + utf8.RuneLen(r)
		case '.', '!', '?':
			afterMarks := strings.TrimLeft(text[i+1:], "*")
			rest := strings.TrimLeft(afterMarks, spaces)
			standsApart := i > 0 && len(rest) < len(afterMarks) && strings.IndexByte(spaces+"./", text[i-1]) < 0
			if standsApart && !abbreviation.MatchString(lastBytes(text[:i+1], len(" approx."))) {
				return len(text) - len(rest)
			}
		}
	}
	return len(text)
}

// lastBytes spares a pattern for the end of a text from reading all of it.
func lastBytes(text string, count int) string { return text[max(0, len(text)-count):] }

// clauses splits sentences further, at semicolons.
func clauses(text string) (all []string) {
	for _, sentence := range sentences(text) {
		all = append(all, split(sentence, semicolon)...)
	}
	return all
}

// plainText drops bold marks and a full stop, for text that is kept as a field's value.
func plainText(text string) string {
	hasEmphasis := strings.Contains(text, "**") || strings.Contains(text, "__")
	if hasEmphasis && !strings.Contains(mask(text), "/**") {
		text = replaceOutsideCode(text, emphasis, " ")
	}
	if strings.Contains(text, "  ") || otherSpace.MatchString(text) {
		text = strings.Join(strings.Fields(text), " ")
	}
	return strings.TrimSuffix(strings.TrimSpace(text), ".")
}

// otherSpace is what unicode.IsSpace accepts, but for the plain space.
var otherSpace = regexp.MustCompile(`[\t-\r\x{85}\x{a0}\x{1680}\x{2000}-\x{200a}` +
	`\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}]`)

func joinNonEmpty(parts []string, separator string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

func endsInColon(text string) bool {
	isDropped := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("*_.", r) }
	mayEndSo := strings.HasSuffix(strings.TrimRightFunc(text, isDropped), ":")
	return mayEndSo && strings.HasSuffix(plainText(text), ":")
}

func hasAtMostWords(text string, most int) bool {
	count := 0
	for range strings.FieldsSeq(text) {
		count++
		if count > most {
			return false
		}
	}
	return true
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
