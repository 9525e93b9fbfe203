package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/words"
)

// A Terminal shows a verdict, and the progress towards it, to a person.
type Terminal struct {
	Out    io.Writer
	Colour bool
}

const (
	red    = "31"
	green  = "32"
	yellow = "33"
	// dim has two digits like the others, so that coloured columns line up.
	dim = "02"
)

var levelColours = map[checks.Level]string{checks.LevelFail: red, checks.LevelReview: yellow, checks.LevelNotice: dim}

func (t Terminal) paint(colour, text string) string {
	if !t.Colour {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// Note prints a sentence that is no part of the verdict.
func (t Terminal) Note(text string) { fmt.Fprintln(t.Out, t.paint(yellow, "note:"), oneLine(text)) }

// Preparing reports a command that installs or builds what the checks need.
func (t Terminal) Preparing(name, dir string) {
	fmt.Fprintln(t.Out, t.paint(dim, "preparing: "+short(name, 100)+inFolder(dir)))
}

func inFolder(dir string) string {
	if dir == "" || dir == "." {
		return ""
	}
	return " in " + short(dir, 60)
}

// Progress reports a step as it starts, with no result, and as it ends.
func (t Terminal) Progress(run checks.Run, step checks.Step, result *checks.Result) {
	what := short(step.Script, 100) + inFolder(step.Dir) + " at " + words.Short(run.Commit)
	switch {
	case result == nil && run.Graft.From != "":
		fmt.Fprintf(t.Out, "running %s with the tests of %s … ", what, words.Short(run.Graft.From))
	case result == nil && run.Attempt > 0:
		fmt.Fprintf(t.Out, "retrying %s … ", what)
	case result == nil:
		fmt.Fprintf(t.Out, "running %s … ", what)
	case result.Passed():
		fmt.Fprintln(t.Out, t.paint(green, "ok"), duration(result.Seconds))
	case result.TimedOut:
		fmt.Fprintln(t.Out, t.paint(yellow, "timed out"), duration(result.Seconds))
	default:
		fmt.Fprintln(t.Out, t.paint(red, fmt.Sprint("exit ", result.ExitCode)), duration(result.Seconds))
	}
}

var toneColours = map[Tone]string{ToneFail: red, ToneReview: yellow, ToneRunning: dim, TonePass: green, ToneNotice: dim}

// Summary prints what the agent said beside what was found.
func (t Terminal) Summary(s Summary) {
	said := func(r Row) string {
		if r.Quote != "" {
			return `"` + short(r.Quote, 60) + `"`
		}
		return short(r.Said, 70)
	}
	table := tabwriter.NewWriter(t.Out, 0, 0, 3, ' ', 0)
	for _, part := range []struct {
		heading string
		rows    []Row
	}{{"THE AGENT SAID\t" + t.paint(dim, "WE FOUND") + "\tEVIDENCE", s.Checked}, {"NOT CHECKED", s.Unchecked}} {
		if len(part.rows) > 0 {
			fmt.Fprintln(table, "\n"+part.heading)
		}
		for _, r := range part.rows {
			fmt.Fprintf(table, "%s\t%s\t%s\n", said(r), t.paint(toneColours[r.Tone], r.Found), short(r.Evidence, 200))
		}
	}
	_ = table.Flush() // an error on the terminal cannot be reported anywhere
	if len(s.Checked)+len(s.Unchecked) > 0 {
		fmt.Fprintln(t.Out)
	}
}

// Verdict prints the summary and the findings, and last the verdict itself.
func (t Terminal) Verdict(v checks.Verdict) {
	t.Summary(Summarize(v))
	if v.TestChanges != nil {
		fmt.Fprintf(t.Out, "%s\n\n", v.TestChanges)
	}
	if v.Probes != nil && !v.Probes.Running {
		t.probes(*v.Probes)
	}
	t.Findings(v.Findings)
	t.Outcome(v, Title(v))
}

// Findings prints each finding with its fix.
func (t Terminal) Findings(findings []checks.Finding) {
	for _, f := range findings {
		heading := t.paint(levelColours[f.Level], string(f.Level)+": "+f.Code)
		fmt.Fprintf(t.Out, "%s %s\n  %s\n", heading, t.paint(dim, "(id "+f.ID+")"), oneLine(f.Message))
		if f.Lifted != nil {
			fmt.Fprintf(t.Out, "  %s\n\n", t.paint(green, "Lifted by "+oneLine(f.Lifted.By)+"."))
			continue
		}
		for line := range strings.Lines(printable(strings.TrimSpace(f.Excerpt + "\n\n" + f.Diff))) {
			fmt.Fprintln(t.Out, t.paint(dim, "  │ "+clip(strings.TrimRight(line, "\n"), 300)))
		}
		fmt.Fprintf(t.Out, "  Fix: %s\n\n", oneLine(f.Fix))
	}
}

// Outcome prints the last line of a verdict.
func (t Terminal) Outcome(v checks.Verdict, title string) {
	word := t.paint(red, "BLOCKED")
	if v.Outcome == checks.Pass {
		word = t.paint(green, "PASS")
	}
	fmt.Fprintf(t.Out, "%s at %s. %s\n", word, words.Short(v.Commit), oneLine(title))
}
