package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/sandbox"
	"github.com/handoff-gate/handoff/internal/testrun"
)

const watchInterval = 25 * time.Millisecond

var (
	errSettled = errors.New("the tests have given their answer")
	errHung    = errors.New("the tests make no progress")
)

// A probeCommand is one step as a probe runs it.
type probeCommand struct {
	step int
	// only is empty for all the tests.
	only []checks.TestCase
	// points ask for coverage.
	points []lang.Point
	// files are written over those of the tree.
	files map[*changedFile][]byte
	// A command that is not for coverage ends once its tests have, or at their first failure if stopsAtFailure is set.
	stopsAtFailure bool
	// patience, if set, is how long it may go without starting or ending a test.
	patience time.Duration
}

// execute runs a command within the budget, and puts the tracked files back.
// It also removes what tests have written, since that could hide a fault from the next run.
func (p *prober) execute(ctx context.Context, c probeCommand) (outcome probeOutcome, err error) {
	before, err := p.workspace.List(isCache)
	if err != nil {
		return outcome, err
	}
	err = p.spend(ctx, p.budget-p.spent-p.reserve, func(ctx context.Context) (err error) {
		outcome, err = p.executeOnce(ctx, c)
		if p.probe.Steps[c.step].Tests {
			err = errors.Join(err, p.workspace.RemoveAdded(before))
		}
		_, restoreErr := p.workspace.Restore()
		return errors.Join(err, restoreErr)
	})
	return outcome, err
}

func isCache(folder string) bool {
	return slices.Contains(homeCacheNames, folder) || slices.ContainsFunc(ecosystem.All, func(l lang.Language) bool {
		return l.Probing != nil && l.Probing.Caches != nil && l.Probing.Caches.MatchString(folder)
	})
}

func (p *prober) executeOnce(ctx context.Context, c probeCommand) (outcome probeOutcome, err error) {
	w := p.workspace
	step := p.run.Steps[c.step]
	if err := w.AddFiles(p.refFiles(w.tree, step)); err != nil {
		return outcome, err
	}
	request := w.request(step, c.only)
	request.KeepGoing = true
	request.IsProbe = true
	request.Points = c.points
	request.SpareSeconds = int((p.budget - p.spent).Seconds() / 2)
	files, replace := replacements(w.Paths(), c.files)
	recording, err := w.record(request, step, files)
	if err != nil {
		return outcome, err
	}

	running, stop := context.WithCancelCause(ctx)
	watched := make(chan time.Duration)
	go func() { watched <- p.watch(running, stop, recording, c) }()
	ran, _, err := p.runCommand(running, w, step, replace+recording.prelude, io.Discard)
	stop(nil)
	outcome.longestWait = <-watched
	switch cause := context.Cause(running); {
	case err == nil:
		outcome.Result = checks.Result{
			ExitCode: ran.ExitCode, TimedOut: ran.TimedOut, Limit: ran.Limit, Unready: ran.Unready, Output: ran.Output,
			Seconds: ran.Duration.Seconds(),
		}
	case errors.Is(cause, errSettled), errors.Is(cause, errHung):
		outcome.Result = checks.Result{ExitCode: 1, TimedOut: errors.Is(cause, errHung)}
	default:
		return outcome, err
	}
	output := w.testInput(step, outcome.Result)
	outcome.Tests = readTests(output)
	outcome.Cases = recording.cases(output)
	if len(c.points) > 0 {
		outcome.hits, err = recording.hits(output, request)
		return outcome, err
	}
	return outcome, nil
}

// replacements returns files for the scratch folder, and shell code that copies them into the tree.
// The shell keeps each file's mode, and gives it a new time, so that no build takes it for unchanged.
func replacements(paths sandbox.Paths, contents map[*changedFile][]byte) (files map[string]string, script string) {
	files = map[string]string{}
	for file, content := range contents {
		name := fmt.Sprint("source-", len(files))
		target := path.Join(paths.Tree, file.path)
		files[name] = string(content)
		script += fmt.Sprintf("cat %s >%s; ", lang.Quote(path.Join(paths.Scratch, name)), lang.Quote(target))
		if dropCompiled := file.language.Probing.DropCompiled; dropCompiled != nil {
			script += dropCompiled(target) + "; "
		}
	}
	return files, script
}

// watch follows the records until ctx ends. It stops the command when its answer is known, or it makes no progress.
func (p *prober) watch(
	ctx context.Context, stop context.CancelCauseFunc, recording recording, c probeCommand,
) (longestWait time.Duration) {
	endsEarly := len(c.only) > 0 && len(c.points) == 0
	input := p.workspace.treeInput(p.run.Steps[c.step])
	lastSize := 0
	lastChange := time.Now()
	pause := watchInterval
	for {
		select {
		case <-ctx.Done():
			return max(longestWait, time.Since(lastChange))
		case <-time.After(pause):
		}
		now := time.Now()
		waited := now.Sub(lastChange)
		longestWait = max(longestWait, waited)
		if size := testrun.RecordsSize(recording.read); size != lastSize {
			lastSize = size
			lastChange = now
			if endsEarly && c.isSettledBy(recording.cases(input)) {
				stop(errSettled)
			}
		} else if c.patience > 0 && waited > c.patience {
			stop(errHung)
		}
		pause = max(watchInterval, 10*time.Since(now)) // long records are read less often
	}
}

func (c probeCommand) isSettledBy(cases []checks.TestCase) bool {
	soFar := probeOutcome{Result: checks.Result{Cases: cases}}
	failed := len(soFar.among(c.only, checks.TestFailed))
	return (c.stopsAtFailure && failed > 0) || failed+len(soFar.among(c.only, checks.TestPassed)) == len(c.only)
}
