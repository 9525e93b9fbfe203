package tally

import (
	"slices"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/words"
)

var (
	colour    = regexp.MustCompile(words.ControlSequence)
	cutMark   = regexp.MustCompile(`^\[\d+ bytes of output cut\]$`)
	figure    = regexp.MustCompile(`(\d+) ([a-z]+)`)
	className = regexp.MustCompile(`^((?:[a-z_]\w*\.)*)([A-Z]\w*)`)
)

// Lines splits output into the lines that a terminal would show, without colours.
func Lines(output string) []string {
	lines := strings.Split(colour.ReplaceAllString(output, ""), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r ")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return lines
}

// IsCut reports whether a line stands for the part of a long output that the sandbox left out.
func IsCut(line string) bool { return cutMark.MatchString(line) }

// Figures reads a summary such as "1 failed, 2 passed" by word.
func Figures(summary string) map[string]int {
	found := map[string]int{}
	for _, m := range figure.FindAllStringSubmatch(summary, -1) {
		found[m[2]] += Number(m[1])
	}
	return found
}

// Number is 0 for anything but a plausible count.
func Number(digits string) int {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}

// After returns the lines between line i and the next match of end, up to a limit that keeps reading linear.
func After(lines []string, i int, end *regexp.Regexp) []string {
	rest := lines[i+1 : min(i+200, len(lines))]
	if n := slices.IndexFunc(rest, end.MatchString); n >= 0 {
		return rest[:n]
	}
	return rest
}

// Indent counts the spaces that start a line.
func Indent(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// ClassFailure is the failure of a test named like package.Class.method. Its trace
// starts with the lines of the test's own class, which the framework's frames would bury.
func ClassFailure(name string, body []string) Failure {
	f := Failure{Name: name, Message: body}
	if m := className.FindStringSubmatch(name); m != nil {
		f.Package = strings.ReplaceAll(strings.TrimSuffix(m[1], "."), ".", "/")
		for _, line := range body {
			if strings.Contains(line, m[2]+".") {
				f.Trace = append(f.Trace, line)
			}
		}
	}
	f.Trace = append(f.Trace, body...)
	return f
}
