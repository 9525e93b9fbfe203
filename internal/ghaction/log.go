package ghaction

import (
	"fmt"
	"io"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/report"
	"github.com/handoff-gate/handoff/internal/words"
)

// A log is the step's output. The runner reads commands in it, so only its methods can write one.
type log struct {
	out io.Writer
	// conceal removes the secrets from a text.
	conceal func(string) string
}

// The runner takes a line for a command if it starts with "::" after any space, or holds "##[" anywhere.
var (
	commandStart = regexp.MustCompile(`(?m)^([\s\p{Z}]*):(:)`)
	oldCommand   = strings.NewReplacer("##[", "## [")

	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C").Replace
)

// print writes whole lines of any text, in which no command is left.
func (l log) print(text string) {
	if text = strings.TrimRight(l.plain(text), "\n"); text != "" {
		fmt.Fprintln(l.out, commandStart.ReplaceAllString(text, "$1: $2"))
	}
}

// plain also drops the carriage return, at which the runner starts a new line.
func (l log) plain(text string) string {
	return oldCommand.Replace(l.conceal(words.Printable(words.WithoutEscapeCodes(text))))
}

// show prints what a terminal would.
func (l log) show(write func(report.Terminal)) {
	var text strings.Builder
	write(report.Terminal{Out: &text})
	l.print(text.String())
}

// group prints a text under a title that folds it away.
func (l log) group(title, text string) {
	fmt.Fprintln(l.out, "::group::"+escapeMessage(strings.TrimSpace(l.plain(title))))
	l.print(text)
	fmt.Fprintln(l.out, "::endgroup::")
}

// annotate takes "error", "warning" or "notice". A mark with no path is about the whole run.
func (l log) annotate(level string, mark report.Mark) {
	properties := "title=" + escapeProperty(l.plain(mark.Title))
	if mark.Path != "" {
		properties = fmt.Sprintf("file=%s,line=%d,%s", escapeProperty(l.plain(mark.Path)), mark.Line, properties)
	}
	fmt.Fprintf(l.out, "::%s %s::%s\n", level, properties, escapeMessage(l.plain(mark.Message)))
}
