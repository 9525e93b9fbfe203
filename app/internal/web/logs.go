package web

import (
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/report"
	"github.com/handoff-gate/handoff/internal/words"
)

// A logHead is what stands above a log.
type logHead struct {
	Command foldedCommand `json:"command"`
	// Note says where and why the command runs, if that is unusual.
	Note  string `json:"note"`
	Tone  string `json:"tone"`
	State string `json:"state"`
	// Ending has the exit status and the time.
	Ending string `json:"ending"`
}

// A foldedCommand has its whole text in Long only if Short leaves something out.
type foldedCommand struct {
	Short string `json:"short"`
	Long  string `json:"long"`
}

func fold(script string) foldedCommand {
	const longest = 60
	script = strings.TrimSpace(words.Printable(script))
	first, _, hasMore := strings.Cut(script, "\n")
	if !hasMore && utf8.RuneCountInString(first) <= longest {
		return foldedCommand{Short: script}
	}
	return foldedCommand{Short: fmt.Sprintf("%.*s…", longest, first), Long: script}
}

// headOf describes a step, which is running if end is nil.
func headOf(script, dir, purpose string, end *store.StepEnd) logHead {
	head := logHead{Command: fold(script), Note: purpose, Tone: "running", State: "running"}
	if dir != "" {
		head.Note = strings.TrimSpace("in " + words.Printable(dir) + " " + purpose)
	}
	if end == nil {
		return head
	}
	head.Tone = "fail"
	head.State = "failed"
	head.Ending = fmt.Sprintf("exit status %d · %s", end.ExitCode, duration(end.Seconds))
	switch {
	case end.Passed:
		head.Tone = "pass"
		head.State = "passed"
	case end.NotRun:
		head.Tone = "review"
		head.State = "could not run"
		head.Ending = ""
	case end.TimedOut:
		head.Ending = "timed out · " + duration(end.Seconds)
	}
	return head
}

// A checkLog is the log of a check that has ended.
type checkLog struct {
	logHead
	Index    int
	Name     string
	Open     bool
	Download string
	// Failure is the line of the first failure. Without one, the whole log is in Before.
	Before, Failure, After []span
}

// Logs lists the logs that the verdict holds.
func (p pullView) Logs() (logs []checkLog) {
	for i, check := range p.Verdict.Checks {
		if check.Result == nil {
			continue
		}
		log := checkLog{
			logHead: headOf(check.Run, check.Dir, "", store.EndOf(*check.Result)),
			Index:   i, Name: words.Printable(check.Name), Open: !check.Result.Passed() || len(p.Verdict.Checks) == 1,
			Download: fmt.Sprintf("%s/%s/logs/%d?commit=%s", p.Path(), p.Subject.Path(), i, url.QueryEscape(p.Verdict.Commit)),
		}
		if check.Observed == checks.CouldNotRun {
			log.Tone = "review"
			log.State = "could not run"
		}
		log.paint(check.Result)
		logs = append(logs, log)
	}
	return logs
}

func (l *checkLog) paint(result *checks.Result) {
	if !result.Passed() {
		if lines, at := report.FirstFailure(result); at >= 0 {
			var pen pen
			l.Before = pen.paint(strings.Join(lines[:at], ""))
			l.Failure = pen.paint(lines[at])
			l.After = pen.paint(strings.Join(lines[at+1:], ""))
			return
		}
	}
	l.Before = paint(result.Output)
}

// plainText is what the page shows of some output, without its colours.
func plainText(output string) string {
	var text strings.Builder
	for _, span := range paint(output) {
		text.WriteString(span.Text)
	}
	return text.String()
}
