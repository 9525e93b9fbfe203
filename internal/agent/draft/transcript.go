package draft

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/agent/transcript"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/testrun"
)

// cutLog finds the signs that the agent, or the reader of its transcript, kept only part of a log.
var cutLog = regexp.MustCompile(`(?i)^…|truncated|omitted|output too large`)

// A pastRun is a check found in a transcript.
type pastRun struct {
	comments.Check
	// doubt says why its result is not_run.
	doubt string
}

// fromTranscript lists the last run of each check, apart from those that are about to run again.
func (d *drafter) fromTranscript(given []comments.Check) (found []comments.Check, err error) {
	if d.Transcript == "" {
		return nil, nil
	}
	session, err := d.session()
	if err != nil {
		return nil, fmt.Errorf("--transcript: %w", err)
	}
	d.say("reading %s", session.Path)
	runs := slices.DeleteFunc(d.lastRuns(session), func(r pastRun) bool { return slices.ContainsFunc(given, sameAs(r.Check)) })
	if extra := len(runs) + len(given) - maxChecks; extra > 0 {
		d.warn("a handoff holds %d checks, so the transcript's oldest %d are left out", maxChecks, extra)
		runs = runs[extra:]
	}
	for _, run := range runs {
		if run.doubt != "" {
			d.warn("`%s` is recorded as not_run: %s", run.Run, run.doubt)
		}
		found = append(found, run.Check)
	}
	return found, nil
}

func (d *drafter) session() (transcript.Session, error) {
	if d.Transcript != "auto" {
		return transcript.Read(d.Transcript)
	}
	caller := transcript.Caller()
	candidates, err := transcript.Find(d.Dir)
	if err != nil {
		return transcript.Session{}, err
	}
	for _, candidate := range candidates {
		if caller == "" || candidate.Agent == caller {
			return transcript.Read(candidate.Path)
		}
	}
	return transcript.Session{}, fmt.Errorf("no %s transcript for %s; name its file, or use --run", cmp.Or(caller, "agent's"), d.Dir)
}

func (d *drafter) lastRuns(session transcript.Session) (runs []pastRun) {
	root := d.repo.Root()
	start := cmp.Or(session.Cwd, d.Dir)
	_, above := within(start, root)
	if _, here := within(root, start); !here && !above {
		d.warn("the transcript is of work in %s, so its results may not hold here", start)
		root = start
	}
	for _, command := range session.Commands {
		if !checksCode(command.Run) {
			continue
		}
		dir := command.Dir
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(start, dir)
		}
		script, dropped := essence(command.Run)
		check, inside := place(script, dir, root)
		if !inside || disarmed(check.Run) {
			continue
		}
		if i := slices.IndexFunc(runs, func(r pastRun) bool { return sameAs(check)(r.Check) }); i >= 0 {
			if command.Outcome == transcript.Refused {
				continue
			}
			runs = slices.Delete(runs, i, i+1)
		}
		runs = append(runs, d.judge(check, command, dropped))
	}
	return runs
}

// disarmed reports whether no command of the script could fail even on its own, like `pytest --version`.
func disarmed(script string) bool {
	calls, _ := shell.Calls(script)
	return !slices.ContainsFunc(calls, func(c shell.Call) bool { return checksCode(c.String()) && shell.Hollow(c.String()) == "" })
}

// judge gives a check the result that the transcript proves. If shared, other commands had a say in the exit status.
func (d *drafter) judge(check comments.Check, command transcript.Command, shared bool) pastRun {
	report := testrun.Read(testrun.Input{Output: command.Output, Files: func() []string { return nil }})
	passed := command.Outcome == transcript.Passed
	switch why := hidden(command.Run); {
	case !passed && command.Outcome != transcript.Failed:
		return pastRun{check, "the transcript does not show it finishing"}
	case why != "":
		return pastRun{check, why}
	case !passed && shared && (report == nil || len(report.Failures) == 0):
		return pastRun{check, "another command on its line may be the one that failed"}
	case !passed:
		check.Result = comments.Failed
	case command.BeforeLastEdit:
		return pastRun{check, "it passed before the last edit"}
	case report != nil && report.None:
		return pastRun{check, "it ran no test"}
	default:
		check.Result = comments.Passed
		if !strings.Contains(command.Run, "|") && !cutLog.MatchString(command.Output) {
			check.Tests = d.count(report, command.Output)
		}
	}
	return pastRun{Check: check}
}
