package secret

import (
	"sort"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/words"
)

// colourCode leaves titles and links in the text, since they may hold a secret.
var colourCode = regexp.MustCompile(words.ControlSequence)

// RedactLog is Redact for a command's output, where a secret may be coloured and a key may lack its start or its end.
func RedactLog(text string) string { return redact(text, findInLog(text), 0, len(text)) }

func findInLog(text string) []match {
	plain := withoutColours(text)
	keys, _ := findKeyParts(plain.text)
	var matches []match
	for _, m := range append(keys, find("", plain.text)...) {
		matches = append(matches, match{start: plain.source(m.start), end: plain.source(m.end-1) + 1})
	}
	return join(matches)
}

// A plainText is a text without its colour codes.
type plainText struct {
	text  string
	codes []removedCode
}

// A removedCode stood before the byte at. removed counts its bytes and those of the codes before it.
type removedCode struct{ at, removed int }

func withoutColours(text string) plainText {
	var plain strings.Builder
	var codes []removedCode
	done := 0
	for _, code := range colourCode.FindAllStringIndex(text, -1) {
		plain.WriteString(text[done:code[0]])
		done = code[1]
		codes = append(codes, removedCode{at: plain.Len(), removed: done - plain.Len()})
	}
	return plainText{plain.String() + text[done:], codes}
}

// source is where the byte at i stands in the coloured text.
func (p plainText) source(i int) int {
	before := sort.Search(len(p.codes), func(n int) bool { return p.codes[n].at > i })
	if before == 0 {
		return i
	}
	return i + p.codes[before-1].removed
}
