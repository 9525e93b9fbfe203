package yamldoc

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// clean removes what editors add and people cannot see. Every line keeps its number.
func clean(data []byte) (string, *Error) {
	if len(data) > maxBytes {
		return "", &Error{1, "too large: the limit is 64 KiB"}
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return "", &Error{1, "not UTF-8 text"}
	}
	// Text copied from a web page has no-break spaces. One that is meant can be written "\u00a0".
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(text)
	if strings.HasPrefix(strings.TrimSpace(text), "```") {
		return "", &Error{1, "starts with a Markdown fence; remove the ``` lines"}
	}
	if json.Valid([]byte(text)) {
		// JSON may be indented with tabs, and has none inside its strings.
		text = strings.ReplaceAll(text, "\t", " ")
	}
	// The lexer looks far ahead at each of these.
	if strings.Count(text, "<<") > 1024 {
		return "", &Error{1, `holds "<<" more than 1024 times`}
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if !utf8.ValidString(line) {
			return "", &Error{i + 1, "not UTF-8 text"}
		}
		if strings.ContainsRune(line, 0) {
			return "", &Error{i + 1, "holds a NUL byte"}
		}
		if strings.ContainsRune(line, '\x1b') {
			return "", &Error{i + 1, "holds a terminal colour code (ESC); remove it"}
		}
		lines[i] = strings.TrimRight(line, " \t")
	}
	margin := commonIndent(lines)
	for i, line := range lines {
		lines[i] = hideTabs(strings.TrimPrefix(line, margin))
	}
	return strings.Join(lines, "\n") + "\n", nil
}

// commonIndent is the indentation that all lines with content share.
func commonIndent(lines []string) string {
	var margin string
	first := true
	for _, line := range lines {
		content := strings.TrimLeft(line, " \t")
		if content == "" || content[0] == '#' || line == "---" {
			continue
		}
		if first {
			margin = indentOf(line)
			first = false
		}
		for !strings.HasPrefix(line, margin) {
			margin = margin[:len(margin)-1]
		}
	}
	return margin
}

// hiddenTab stands for a tab inside a value, which the lexer would drop or
// misread. It is a noncharacter, which Unicode keeps for such use.
const hiddenTab = "\ufdd0"

var separatingTabs = regexp.MustCompile(`(^-|[:,\[{]) *\t[ \t]*|\t[ \t]*[#\]}]`)

func hideTabs(line string) string {
	indent := indentOf(line)
	rest := separatingTabs.ReplaceAllStringFunc(line[len(indent):], func(gap string) string {
		return strings.ReplaceAll(gap, "\t", " ")
	})
	return indent + strings.ReplaceAll(rest, "\t", hiddenTab)
}

func restoreTabs(text string) string { return strings.ReplaceAll(text, hiddenTab, "\t") }

func indentOf(line string) string {
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
