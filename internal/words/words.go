// Package words holds the text helpers that every kind of output shares.
package words

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// ControlSequence is the pattern of a terminal's code for a colour or a move of the cursor.
const ControlSequence = `\x1b\[[0-?]*[ -/]*[@-~]`

var escapeCodes = regexp.MustCompile(ControlSequence + `|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)`)

// Count returns "1 check" or "2 checks".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Short abbreviates a commit.
func Short(sha string) string { return sha[:min(len(sha), 7)] }

// WithoutEscapeCodes drops a terminal's colour, cursor and title sequences.
func WithoutEscapeCodes(text string) string { return escapeCodes.ReplaceAllString(text, "") }

// Printable drops the characters that control a terminal or reverse the direction of text.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, text)
}
