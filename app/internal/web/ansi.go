package web

import (
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/words"
)

// A span is some text in one style. The classes are ours; nothing from the log gets into them.
type span struct {
	Class string `json:"class"`
	Text  string `json:"text"`
}

// escapeCode matches a control sequence, an operating system command or a short escape.
// Its group holds a style's numbers.
var escapeCode = regexp.MustCompile(`\x1b\[([0-9;:]*)m|` + words.ControlSequence +
	`|\x1b(?:\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])`)

// A pen is a terminal's current style. A colour is empty, or the number of one of the 16.
type pen struct {
	ink, paper                   string
	bold, dim, italic, underline bool
}

func paint(text string) []span { return new(pen).paint(text) }

// paint turns text into spans. Of a line that redraws itself, such as a progress bar, the last state stays.
func (p *pen) paint(text string) []span {
	spans := []span{}
	var run strings.Builder
	class := ""
	write := func(text string) {
		if next := p.class(); next != class && text != "" {
			if run.Len() > 0 {
				spans = append(spans, span{class, run.String()})
			}
			class = next
			run.Reset()
		}
		run.WriteString(words.Printable(text))
	}
	for line := range strings.Lines(text) {
		at := 0
		redrawn := strings.LastIndexByte(strings.TrimRight(line, "\r\n"), '\r') + 1
		for _, match := range escapeCode.FindAllStringSubmatchIndex(line, -1) {
			write(line[min(max(at, redrawn), match[0]):match[0]])
			at = match[1]
			if match[2] >= 0 {
				p.set(strings.Split(line[match[2]:match[3]], ";"))
			}
		}
		write(line[max(at, redrawn):])
	}
	if run.Len() > 0 {
		spans = append(spans, span{class, run.String()})
	}
	return spans
}

func (p *pen) set(codes []string) {
	for len(codes) > 0 {
		parts := strings.Split(codes[0], ":")
		codes = codes[1:]
		switch n := number(parts[0]); {
		case n == 0:
			*p = pen{}
		case n == 1:
			p.bold = true
		case n == 2:
			p.dim = true
		case n == 22:
			p.bold = false
			p.dim = false
		case n == 3 || n == 23:
			p.italic = n == 3
		case n == 4 || n == 24:
			p.underline = n == 4
		case n/10 == 3 || n/10 == 9:
			p.ink, codes = colour(n, parts[1:], codes)
		case n/10 == 4 || n/10 == 10:
			p.paper, codes = colour(n, parts[1:], codes)
		}
	}
}

// colour reads the code n. One that ends in 8 has arguments: after colons, or else in the codes that follow.
func colour(n int, arguments, codes []string) (name string, rest []string) {
	switch {
	case n%10 < 8:
		return strconv.Itoa(n%10 + n/90*8), codes
	case n%10 == 9:
		return "", codes
	case len(arguments) == 0 && len(codes) >= 2 && codes[0] == "5":
		arguments = codes[:2]
		codes = codes[2:]
	case len(arguments) == 0 && len(codes) >= 4:
		arguments = codes[:4]
		codes = codes[4:]
	}
	if last := len(arguments) - 1; last >= 3 {
		return nearest(number(arguments[last-2]), number(arguments[last-1]), number(arguments[last])), codes
	} else if last != 1 {
		return "", nil
	}
	switch i := number(arguments[1]); {
	case i < 16:
		return strconv.Itoa(i), codes
	case i < 232: // a cube of six levels
		return nearest((i-16)/36*51, (i-16)/6%6*51, (i-16)%6*51), codes
	default: // greys
		return nearest((i-231)*10, (i-231)*10, (i-231)*10), codes
	}
}

// nearest picks one of the 16 colours, since the content security policy allows no style attribute.
func nearest(red, green, blue int) string {
	top := max(red, green, blue)
	hue := 0
	for bit, level := range []int{red, green, blue} {
		if level > top*6/10 {
			hue |= 1 << bit
		}
	}
	if hue == 7 && top < 160 {
		hue = 8
	}
	return strconv.Itoa(hue)
}

// number reads an absent or enormous argument as a terminal would: as 0, or as the largest.
func number(text string) int {
	n, _ := strconv.ParseUint(text, 10, 8)
	return int(n)
}

func (p *pen) class() string {
	var classes []string
	for _, style := range []struct {
		class string
		on    bool
	}{
		{"ink" + p.ink, p.ink != ""}, {"paper" + p.paper, p.paper != ""},
		{"bold", p.bold}, {"dim", p.dim}, {"italic", p.italic}, {"underline", p.underline},
	} {
		if style.on {
			classes = append(classes, style.class)
		}
	}
	return strings.Join(classes, " ")
}

// paintDiff colours the lines that a diff removes and adds.
func paintDiff(diff string) (spans []span) {
	for line := range strings.Lines(diff) {
		spans = append(spans, span{map[byte]string{'-': "ink1", '+': "ink2", '@': "ink6"}[line[0]], words.Printable(line)})
	}
	return spans
}
