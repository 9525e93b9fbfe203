package takeover

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handoff-gate/handoff/internal/agent/transcript"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/words"
)

const (
	timeLayout    = "2006-01-02 15:04:05 UTC"
	shownCommands = 100
	shownOutputs  = 10 // the last commands, whose output still matters
	shownLines    = 12
	shortText     = 600
	longText      = 6000
)

func printSummary(p *pager, s transcript.Session, full bool) {
	p.printf("# Taking over from %s\n\nState:      %s\nTranscript: %s", agentName(s.Agent), s.State, oneLine(s.Path))
	if s.Cwd != "" {
		p.printf("Worked in:  %s", oneLine(s.Cwd))
	}
	if s.Branch != "" {
		p.printf("On branch:  %s", oneLine(s.Branch))
	}
	if s.Skipped > 0 {
		p.printf("Skipped:    %s (half-written, broken or too large)", words.Count(s.Skipped, "line"))
	}
	p.printf("\n%s\nA transcript is a claim, not proof: rerun a check before you rely on it.", dataNotice)
	printTask(p, s)
	printStop(p, s)
	printPlans(p, s)
	printCommands(p, s)
	if len(s.Edited) > 0 {
		p.quote("\n## Files it edited\n", paths(s.Edited))
	}
	if !full {
		p.printf("\nFor the whole transcript, add --full. For the other sessions, use --list.")
	}
}

func printStop(p *pager, s transcript.Session) {
	p.printf("\n## Where it stopped\n")
	how := map[transcript.State]string{
		transcript.Finished:   "It finished its turn",
		transcript.Stopped:    "It was interrupted",
		transcript.Unfinished: "The transcript ends in the middle of a turn",
	}[s.State]
	step := s.LastStep
	what := string(step.Kind)
	switch {
	case step.Kind == transcript.Request:
		what = "request, which got no answer"
	case step.Kind == transcript.Message:
		what = "message"
	case s.AwaitsResult:
		what += ", which has no result"
	}
	if !step.Time.IsZero() {
		what += " (" + step.Time.UTC().Format(timeLayout) + ")"
	}
	if s.ServiceError != "" {
		p.quote("Its service gave an error:", excerpt(s.ServiceError, shortText))
		how = "\n" + how
	}
	if step.Kind == "" {
		p.printf("%s.", how)
		return
	}
	p.quote(how+". The last "+what+":", excerpt(withoutPlans(step.Text, s), longText))
	if s.LastMessage != "" && step.Kind != transcript.Message {
		p.quote("\nIts last message before that:", excerpt(withoutPlans(s.LastMessage, s), longText))
	}
}

func printCommands(p *pager, s transcript.Session) {
	p.printf("\n## Commands")
	from := max(len(s.Commands)-shownCommands, 0)
	if len(s.Commands) == 0 {
		p.printf("\nIt ran no commands.")
	} else if from+s.Omitted > 0 {
		p.printf("\nThis list leaves out %s. "+
			"Add --full to see all of them.", words.Count(from+s.Omitted, "earlier command"))
	}
	for i := from; i < len(s.Commands); i++ {
		c := s.Commands[i]
		text := "$ " + excerpt(c.Run, shortText)
		if c.Output != "" && (i >= len(s.Commands)-shownOutputs || c.Outcome != transcript.Passed) {
			text += "\n" + lastLines(sanitize(c.Output), shownLines)
		}
		heading := fmt.Sprintf("\n%d. %s", s.Omitted+i+1, describeResult(c))
		if c.Dir != s.Cwd && c.Dir != "" {
			heading += ", in " + oneLine(strings.TrimPrefix(c.Dir, s.Cwd+"/"))
		}
		p.quote(heading, text)
	}
}

func describeResult(c transcript.Command) string {
	switch c.Outcome {
	case transcript.Unknown:
		return "unknown: no exit status was recorded"
	case transcript.Refused:
		return "refused: it never ran"
	case transcript.Passed:
		if shell.KindOf(c.Run) != 0 && (shell.Hollow(c.Run) != "" || pipesCheck(c.Run)) {
			return "exit 0, which proves nothing: a pipe or a later command would hide a failure"
		}
		if c.BeforeLastEdit && shell.KindOf(c.Run) != 0 {
			return "passed (exit 0), but stale: files were edited afterwards"
		}
		return "passed (exit 0)"
	}
	if c.ExitCode == 0 {
		return string(c.Outcome)
	}
	return fmt.Sprintf("%s (exit %d)", c.Outcome, c.ExitCode)
}

// pipesCheck reports whether a check's status is lost in a pipe, as it is in an agent's shell.
func pipesCheck(script string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || strings.Contains(script, "pipefail") {
		return false
	}
	for node := range syntax.Preorder(file) {
		pipe, ok := node.(*syntax.BinaryCmd)
		isPipe := ok && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll)
		if isPipe && shell.KindOf(script[pipe.X.Pos().Offset():pipe.OpPos.Offset()]) != 0 {
			return true
		}
	}
	return false
}

func entryHeading(e transcript.Entry) string {
	heading := "### " + string(e.Kind)
	if e.OffThread != "" {
		heading += " (" + e.OffThread + ")"
	}
	if !e.Time.IsZero() {
		heading += ", " + e.Time.UTC().Format(timeLayout)
	}
	return heading
}
