package wait

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/agent/brief"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/publish"
	"github.com/handoff-gate/handoff/internal/report"
	"github.com/handoff-gate/handoff/internal/words"
)

const (
	// commandGrace is how long the App gets to act on a slash command. Nothing shows us that it has.
	commandGrace = 5 * time.Second
	// installGrace is how long a first check is waited for where nothing shows that Handoff is installed.
	installGrace = 2 * time.Minute
)

func (w *waiter) readGate(ctx context.Context) (reading, error) {
	if w.running != nil && w.pull.Open {
		if err := w.followRun(ctx); err != nil {
			return reading{}, err
		}
		if w.running != nil {
			return w.awaitRun(*w.running), nil
		}
	}
	s, err := brief.ReadGateStatus(ctx, w.pull, w.App)
	if err != nil {
		return reading{}, err
	}
	var r reading
	switch {
	case s.Hopeless:
		return reading{}, errors.New(s.Missing)
	case s.Run != nil:
		r, err = w.readAppsRun(s)
	default:
		r, err = w.readWithoutApp(ctx, s)
	}
	if err == nil && r.result == nil && !w.pull.Open {
		err = fmt.Errorf("%s is closed, and has no verdict on its last commit and handoff", w.pull.Name())
	}
	return r, err
}

// followRun costs one request where a whole reading costs five or more. It never gives a verdict.
func (w *waiter) followRun(ctx context.Context) error {
	runs, err := w.pull.Client.RunsNamed(ctx, w.pull.Head, publish.GateName)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(runs, func(run github.PostedRun) bool { return run.AppID == w.running.AppID })
	w.running = nil
	if i >= 0 && isAtWork(runs[i]) {
		w.running = &runs[i]
	}
	return nil
}

func isAtWork(run github.PostedRun) bool {
	return run.Conclusion == github.InProgress && waitsFor(run) == ""
}

// waitsFor reads from the title what the gate lacks. A gate in progress has no receipt to say it.
func waitsFor(run github.PostedRun) checks.Wait {
	for _, wait := range []checks.Wait{checks.WaitForChange, checks.WaitForReport} {
		if run.Conclusion == github.InProgress && run.Title == report.Title(checks.Verdict{WaitsFor: wait}) {
			return wait
		}
	}
	return ""
}

func (w *waiter) awaitRun(run github.PostedRun) reading {
	return awaiting("the gate on %s: %s", words.Short(w.pull.Head), words.Printable(run.Title))
}

func (w *waiter) readAppsRun(s brief.GateStatus) (reading, error) {
	run := *s.Run
	isVerdict := slices.Contains(
		[]string{github.Success, github.Neutral, github.ActionRequired, github.Failure}, run.Conclusion)
	hasNewCommand := w.pull.Open && time.Since(s.CommandAt) < commandGrace && w.isWithin(commandGrace)
	switch {
	case isAtWork(run):
		w.running = &run
		return w.awaitRun(run), nil
	case !isVerdict:
		return w.awaitRun(run), w.refuseIdle(run, s)
	case s.Retargeted:
		return awaiting("the App to judge %s against its new base", w.pull.Name()), nil
	case s.Outdated:
		return awaiting("the App to judge the latest handoff on %s", w.pull.Name()), nil
	case hasNewCommand:
		return awaiting("the App to answer the latest command on %s", w.pull.Name()), nil
	case s.Receipt == nil:
		return w.readWithoutReceipt(run, s)
	}
	return reading{result: fromReceipt(*s.Receipt, run)}, nil
}

// readWithoutReceipt goes by the conclusion, which is still the App's word on this commit.
func (w *waiter) readWithoutReceipt(run github.PostedRun, s brief.GateStatus) (reading, error) {
	firstLine, _, _ := strings.Cut(run.Summary, "\n")
	result := fromConclusion(run, w.pull.Head)
	result.Notes = []string{s.Missing + " " + w.howToSeeFindings()}
	switch {
	case s.AboutOther && !strings.Contains(firstLine, publish.WorstOfAll):
		return awaiting("the App to judge %s; its check on this commit is about another pull request", w.pull.Name()), nil
	case !s.AboutOther && result.Passes():
		return reading{}, fmt.Errorf("nothing shows what the pass on %s covers. %s", words.Short(w.pull.Head), s.Missing)
	}
	return reading{result: result}, nil
}

// refuseIdle returns an error if the gate waits for the caller, since both would wait for ever.
func (w *waiter) refuseIdle(run github.PostedRun, s brief.GateStatus) error {
	switch wait := waitsFor(run); {
	case !w.pull.Open:
		return nil
	case wait == checks.WaitForChange:
		return fmt.Errorf("%s changes nothing yet, and its gate waits for that: push a change first", w.pull.Name())
	case wait == checks.WaitForReport && s.Unreported:
		return fmt.Errorf("%s is a draft that reports nothing yet, and its gate waits for that: "+
			"write a handoff, or mark it ready for review", w.pull.Name())
	}
	return nil
}

// readWithoutApp is for a head on which no App that we trust has a check.
func (w *waiter) readWithoutApp(ctx context.Context, s brief.GateStatus) (reading, error) {
	head := words.Short(w.pull.Head)
	job, err := w.findJob(ctx, s.Trust)
	switch {
	case err != nil:
		return reading{}, err
	case job != "":
		return w.readJob(ctx, job, s)
	case s.Expected:
		return awaiting("the App's `handoff` check on %s", head), nil
	}
	// An App writes its report only with its first verdict, so until then its check looks like any other App's.
	for _, run := range s.Untrusted {
		if err := w.refuseIdle(run, s); err != nil {
			return reading{}, err
		}
	}
	if !slices.ContainsFunc(s.Untrusted, isAtWork) && time.Since(w.started) > installGrace {
		return reading{}, fmt.Errorf("no verdict on %s. %s If the Action is the gate here, pass --app %s",
			head, s.Missing, github.ActionsApp)
	}
	return awaiting("a `handoff` check on %s from an App that is known to be Handoff; --app names one", head), nil
}

func (w *waiter) howToSeeFindings() string {
	return fmt.Sprintf("`handoff verify --pr %s` prints the findings.", w.pull.Name())
}
