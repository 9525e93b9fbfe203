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
	dim    = "2"
)

var levelColours = map[checks.Level]string{checks.LevelFail: red, checks.LevelReview: yellow, checks.LevelNotice: dim}

func (t Terminal) paint(colour, text string) string {
	if !t.Colour {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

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

// Verdict prints the checks and the findings, and last the verdict itself.
func (t Terminal) Verdict(v checks.Verdict) {
	if len(v.Checks) > 0 {
		table := tabwriter.NewWriter(t.Out, 0, 0, 3, ' ', 0)
		fmt.Fprintln(table, "\nCHECK\tCLAIMED\tOBSERVED\tTIME")
		for _, check := range v.Checks {
			seen := observed(check)
			if check.Reason != "" {
				seen += ": " + short(check.Reason, 60)
			}
			name := short(check.Name, 60)
			if check.FromRepository() {
				name = short(check.Run, 60) + inFolder(check.Dir)
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", name, claimed(check), seen, took(check))
		}
		_ = table.Flush() // an error on the terminal cannot be reported anywhere
		fmt.Fprintln(t.Out)
	}
	for i, claim := range v.Claims {
		fmt.Fprintf(t.Out, "Claim: %s: %s\n", short(claim.Text, 200), claimStatus(claim, oneLine))
		if i == len(v.Claims)-1 {
			fmt.Fprintln(t.Out)
		}
	}
	for _, f := range v.Findings {
		heading := t.paint(levelColours[f.Level], string(f.Level)+": "+f.Code)
		fmt.Fprintf(t.Out, "%s %s\n  %s\n", heading, t.paint(dim, "(id "+f.ID+")"), oneLine(f.Message))
		for line := range strings.Lines(printable(strings.TrimSpace(f.Excerpt + "\n\n" + f.Diff))) {
			fmt.Fprintln(t.Out, t.paint(dim, "  │ "+clip(strings.TrimRight(line, "\n"), 300)))
		}
		fmt.Fprintf(t.Out, "  Fix: %s\n\n", oneLine(f.Fix))
	}
	word := t.paint(red, "BLOCKED")
	if v.Outcome == checks.Pass {
		word = t.paint(green, "PASS")
	}
	fmt.Fprintf(t.Out, "%s at %s. %s\n", word, words.Short(v.Commit), Title(v))
}
