// Package words holds the turns of phrase that every kind of output shares.
package words

import (
	"fmt"
	"strings"
	"unicode"
)

// Count gives "1 check" or "2 checks".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Short abbreviates a commit.
func Short(sha string) string { return sha[:min(len(sha), 7)] }

// Printable drops the characters that control a terminal or turn text around.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, text)
}
