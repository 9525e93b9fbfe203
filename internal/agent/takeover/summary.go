package takeover

import (
	"cmp"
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
	longText      = 6000
)

func summary(p *pager, s transcript.Session, full bool) {
	p.say("# Taking over from %s\n\nState:      %s\nTranscript: %s", agentName(s.Agent), s.State, oneLine(s.Path))
	if s.Cwd != "" {
		p.say("Worked in:  %s", oneLine(s.Cwd))
	}
	if s.Branch != "" {
		p.say("On branch:  %s", oneLine(s.Branch))
	}
	if s.Skipped > 0 {
		p.say("Skipped:    %s (half-written, broken or too large)", words.Count(s.Skipped, "line"))
	}
	p.say("\n%s\nA transcript is a claim, not proof: rerun a check before you rely on it.", dataNotice)
	p.say("\n## Task\n")
	if s.Task == "" {
		p.say("The transcript holds no request.")
	}
	p.quote("", excerpt(s.Task, longText))
	for _, request := range s.Later {
		p.quote("\nLater, the user said:", excerpt(request, longText/3))
	}
	stop(p, s)
	commands(p, s)
	if len(s.Edited) > 0 {
		p.quote("\n## Files it edited\n", paths(s.Edited))
	}
	if !full {
		p.say("\nFor the whole transcript, add --full. For the other sessions, use --list.")
	}
}

func stop(p *pager, s transcript.Session) {
	p.say("\n## Where it stopped\n")
	how := map[transcript.State]string{
		transcript.Finished:   "It finished its turn",
		transcript.Stopped:    "It was interrupted",
		transcript.Unfinished: "The transcript ends in the middle of a turn",
	}[s.State]
	step := s.LastStep
	what := map[transcript.Kind]string{transcript.Request: "request, which got no answer", transcript.Message: "message"}[step.Kind]
	if what = cmp.Or(what, string(step.Kind)); s.Awaiting {
		what += ", which has no result"
	}
	if !step.Time.IsZero() {
		what += " (" + step.Time.UTC().Format(timeLayout) + ")"
	}
	if step.Kind == "" {
		p.say("%s.", how)
		return
	}
	p.quote(how+". The last "+what+":", excerpt(step.Text, longText/2))
	if s.LastMessage != "" && step.Kind != transcript.Message {
		p.quote("\nIts last message before that:", excerpt(s.LastMessage, longText/2))
	}
	if s.Plan != "" {
		p.quote("\nIts to-do list:", excerpt(s.Plan, longText/2))
	}
}

func commands(p *pager, s transcript.Session) {
	p.say("\n## Commands")
	from := max(len(s.Commands)-shownCommands, 0)
	if len(s.Commands) == 0 {
		p.say("\nIt ran none.")
	} else if from+s.Omitted > 0 {
		p.say("\nLeft out: %s, which --full shows.", words.Count(from+s.Omitted, "earlier command"))
	}
	for i := from; i < len(s.Commands); i++ {
		c := s.Commands[i]
		text := "$ " + excerpt(c.Run, 600)
		if c.Output != "" && (i >= len(s.Commands)-shownOutputs || c.Outcome != transcript.Passed) {
			text += "\n" + lastLines(safe(c.Output), shownLines)
		}
		head := fmt.Sprintf("\n%d. %s", s.Omitted+i+1, result(c))
		if c.Dir != s.Cwd && c.Dir != "" {
			head += ", in " + oneLine(strings.TrimPrefix(c.Dir, s.Cwd+"/"))
		}
		p.quote(head, text)
	}
}

func result(c transcript.Command) string {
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
func pipesCheck(script string) (lost bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || strings.Contains(script, "pipefail") {
		return false
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if pipe, ok := node.(*syntax.BinaryCmd); ok && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll) {
			lost = lost || shell.KindOf(script[pipe.X.Pos().Offset():pipe.OpPos.Offset()]) != 0
		}
		return !lost
	})
	return lost
}

func heading(e transcript.Entry) string {
	head := "### " + string(e.Kind)
	if e.Aside != "" {
		head += " (" + e.Aside + ")"
	}
	if !e.Time.IsZero() {
		head += ", " + e.Time.UTC().Format(timeLayout)
	}
	return head
}
