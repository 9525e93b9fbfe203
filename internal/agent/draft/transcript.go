package draft

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/agent/transcript"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/testrun"
)

// cutLog finds the signs that the agent, or the reader of its transcript, kept only part of a log.
var cutLog = regexp.MustCompile(`(?i)^…|truncated|omitted|output too large`)

// A pastRun is a check found in a transcript.
type pastRun struct {
	comments.Check
	// whyNotRun says why its result is not_run.
	whyNotRun string
}

// fromTranscript lists the last run of each check, apart from those that are about to run again.
func (d *drafter) fromTranscript(ctx context.Context, given []comments.Check) (found []comments.Check, err error) {
	if d.Transcript == "" {
		return nil, nil
	}
	session, err := d.session(ctx)
	if err != nil {
		return nil, fmt.Errorf("--transcript: %w", err)
	}
	d.printf("reading %s", session.Path)
	d.cutShort = d.wasCutShort(session)
	willRunAgain := func(r pastRun) bool { return slices.ContainsFunc(given, sameAs(r.Check)) }
	runs := slices.DeleteFunc(d.lastRuns(session), willRunAgain)
	if extra := len(runs) + len(given) - maxChecks; extra > 0 {
		d.warn("a handoff holds at most %d checks, so the oldest %d in the transcript are left out.", maxChecks, extra)
		runs = runs[extra:]
	}
	for _, run := range runs {
		if run.whyNotRun != "" {
			d.warn("`%s` is recorded as not_run: %s.", run.Run, run.whyNotRun)
		}
		found = append(found, run.Check)
	}
	return found, nil
}

func (d *drafter) session(ctx context.Context) (transcript.Session, error) {
	if d.Transcript != "auto" {
		return transcript.Read(ctx, d.Transcript)
	}
	caller := transcript.CallingAgent()
	candidates, err := transcript.Find(d.Dir)
	if err != nil {
		return transcript.Session{}, err
	}
	for _, candidate := range candidates {
		if caller == "" || candidate.Agent == caller {
			return transcript.Read(ctx, candidate.Path)
		}
	}
	return transcript.Session{}, fmt.Errorf("no %s transcript was found for %s: name its file, or use --run",
		cmp.Or(caller, "agent"), d.Dir)
}

// wasCutShort does not count the session that is drafting, which is always in the middle of a turn.
func (d *drafter) wasCutShort(session transcript.Session) bool {
	if session.State != transcript.Unfinished {
		return session.State == transcript.Stopped
	}
	isOwn := d.Transcript == "auto" && session.Agent == transcript.CallingAgent()
	return !isOwn && !session.IsCaller("draft")
}

func (d *drafter) lastRuns(session transcript.Session) (runs []pastRun) {
	root := d.repo.Root()
	start := cmp.Or(session.Cwd, d.Dir)
	_, above := relativeTo(start, root)
	if _, here := relativeTo(root, start); !here && !above {
		d.warn("the transcript records work in %s, so its results may not be true for this folder.", start)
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
		script, dropped := extractChecks(command.Run)
		check, inside := relativeCheck(script, dir, root)
		if !inside || cannotFail(check.Run) {
			continue
		}
		if i := slices.IndexFunc(runs, func(r pastRun) bool { return sameAs(check)(r.Check) }); i >= 0 {
			if command.Outcome == transcript.Refused {
				continue
			}
			runs = slices.Delete(runs, i, i+1)
		}
		runs = append(runs, d.resultFromTranscript(check, command, dropped))
	}
	return runs
}

// cannotFail reports whether no command of the script could fail even on its own, like `pytest --version`.
func cannotFail(script string) bool {
	calls, _ := shell.Calls(script)
	canFail := func(c shell.Call) bool { return checksCode(c.String()) && shell.Hollow(c.String()) == "" }
	return !slices.ContainsFunc(calls, canFail)
}

// resultFromTranscript gives a check the result that the transcript proves.
// shared means that other commands on its line could also have set the exit status.
func (d *drafter) resultFromTranscript(check comments.Check, command transcript.Command, shared bool) pastRun {
	report := testrun.Read(testrun.Input{Output: command.Output, Files: noFiles})
	passed := command.Outcome == transcript.Passed
	// What is installed now says nothing about what was then.
	wasAbsent := func(string) bool { return true }
	missing := failure{command.Run, command.Output, command.ExitCode, report, wasAbsent}.missingProgram()
	switch why := whyStatusHidden(command.Run); {
	case !passed && command.Outcome != transcript.Failed:
		return pastRun{check, "the transcript does not show it finishing"}
	case !passed && missing != "":
		return pastRun{check, "the command `" + missing + "` was not found"}
	case !passed && testsFailed(report) && command.ExitCode == exitNotFound: // whatever was missing after that
		check.Result = comments.Failed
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
			check.Tests = d.testCount(report, command.Output)
		}
	}
	return pastRun{Check: check}
}
