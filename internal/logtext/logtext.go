// Package logtext compares what commands print, without what differs from one run to the next,
// and finds the line that shows a failure.
package logtext

import (
	"bytes"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// incidental matches what differs between two runs of the same code.
var incidental = regexp.MustCompile(`\x1b\[[\d;]*m|\b\d+(?:\.\d+)? ?(?:[mµn]?s|secs?|seconds?)\b|` +
	`duration_ms:? [\d.]+|\d\d:\d\d:\d\d(?:[.,]\d+)?|0x[0-9a-f]{6,}|` +
	`/tmp/[^\s:'"]+|goroutine \d+|\(cached\)|\S+-debug-\d\.log`)

// Normalize drops times, addresses and colours, and puts one space between the words.
func Normalize(output string) string {
	return strings.Join(strings.Fields(incidental.ReplaceAllString(output, "")), " ")
}

// A Finder looks for a quotation in an output of any length, as it is written.
type Finder struct {
	missing []part
	// pending has not been searched yet. It starts with the end of what has, so that a match can span the two.
	pending []byte
	overlap int
}

// A part is the text between two elisions.
type part struct {
	quoted  string
	pattern *regexp.Regexp
	// word is its longest word. Output that lacks it needs no closer look.
	word []byte
}

const chunkBytes = 256 << 10

var elision = regexp.MustCompile(`\n| \.\.\. |…`)

// NewFinder takes a quotation whose lines, and the parts around "...", may be printed apart.
func NewFinder(quotation string) *Finder {
	f := &Finder{overlap: 4*len(quotation) + 4096}
	for _, quoted := range elision.Split(strings.ToValidUTF8(quotation, "?"), -1) {
		text := Normalize(quoted)
		if text == "" {
			continue
		}
		// "2 passed" is not in "12 passed".
		pattern := regexp.QuoteMeta(text)
		if isDigit(text[0]) {
			pattern = `\D` + pattern
		}
		if isDigit(text[len(text)-1]) {
			pattern += `\D`
		}
		words := append(letters.FindAllString(text, -1), "")
		longest := slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) })
		f.missing = append(f.missing, part{strings.TrimSpace(quoted), regexp.MustCompile(pattern), []byte(longest)})
	}
	return f
}

var letters = regexp.MustCompile(`\pL+`)

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// Write never fails.
func (f *Finder) Write(p []byte) (int, error) {
	if len(f.missing) == 0 {
		return len(p), nil
	}
	f.pending = append(f.pending, p...)
	if len(f.pending) > chunkBytes+f.overlap {
		// Both cuts are at a space, so that neither makes a number look like another.
		end := bytes.LastIndexAny(f.pending, " \n") + 1
		if end < len(f.pending)-f.overlap {
			end = len(f.pending)
		}
		f.search(f.pending[:end])
		start := max(0, end-f.overlap)
		start += max(0, bytes.IndexAny(f.pending[start:end], " \n"))
		f.pending = slices.Clone(f.pending[start:])
	}
	return len(p), nil
}

func (f *Finder) search(output []byte) {
	if !slices.ContainsFunc(f.missing, func(p part) bool { return bytes.Contains(output, p.word) }) {
		return
	}
	text := " " + Normalize(string(output)) + " "
	f.missing = slices.DeleteFunc(f.missing, func(p part) bool { return p.pattern.MatchString(text) })
}

// Missing returns the first part that has not been written, or is empty. Call it after the last Write.
func (f *Finder) Missing() string {
	f.search(f.pending)
	if len(f.missing) == 0 {
		return ""
	}
	return f.missing[0].quoted
}
