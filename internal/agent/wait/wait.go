// Package wait waits for the gate on a pull request's head. It only reads from GitHub.
package wait

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/handoff-gate/handoff/internal/agent/remote"
	"github.com/handoff-gate/handoff/internal/github"
)

// The pause between two readings grows by half each time.
const (
	firstPause = 500 * time.Millisecond
	lastPause  = 20 * time.Second
	// anonymousPause is longer, because GitHub allows 60 requests an hour without a token.
	anonymousPause = 2 * time.Minute
	// lastReading is how long the reading that starts at the deadline may take.
	lastReading = 15 * time.Second
)

// Options say what to wait for.
type Options struct {
	// Dir is the folder of the checkout, if there is one.
	Dir string
	// Pull is in any form that remote.Open takes.
	Pull string
	// App is the id or slug of the App to trust. Empty means to find it out.
	App string
	// Timeout is 0 to read the gate once.
	Timeout time.Duration
	// Progress is told what is waited for, each time that changes.
	Progress func(text string)
}

// A waiter is the state of one call of Run.
type waiter struct {
	Options
	started time.Time
	// pull and local are set by the first reading.
	pull  *remote.Pull
	local localCommit
	// running is our App's check run, if the last reading found it at work.
	running *github.PostedRun
}

// A reading is a result, or else what is waited for.
type reading struct {
	result   *Result
	awaiting string
}

func awaiting(format string, args ...any) reading {
	return reading{awaiting: fmt.Sprintf(format, args...)}
}

// Run returns the verdict on the head, which may move meanwhile. An error says why there is none.
func Run(ctx context.Context, o Options) (*Result, error) {
	w := &waiter{Options: o, started: time.Now()}
	deadline := w.started.Add(o.Timeout)
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(lastReading))
	defer cancel()
	shown := ""
	for pause := firstPause; ; pause = min(pause+pause/2, w.longestPause()) {
		r, err := w.read(ctx)
		switch {
		case errors.Is(ctx.Err(), context.Canceled):
			return nil, errors.New("interrupted before there was a verdict")
		case w.mayPass(err):
			r = awaiting("GitHub to answer (%v)", err)
		case err != nil && w.pull != nil:
			return nil, w.pull.Explain(err)
		case err != nil || r.result != nil:
			return r.result, err
		}
		if o.Timeout == 0 {
			return nil, fmt.Errorf("no verdict yet: waiting for %s", r.awaiting)
		}
		if !time.Now().Before(deadline) {
			return nil, fmt.Errorf("timed out after %s, waiting for %s", o.Timeout, r.awaiting)
		}
		if r.awaiting != shown {
			o.Progress("waiting for " + r.awaiting)
			shown = r.awaiting
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}

func (w *waiter) longestPause() time.Duration {
	if w.pull != nil && w.pull.Token() == "" {
		return anonymousPause
	}
	return lastPause
}

// mayPass reports whether an error is worth another try. An address that has never answered is probably wrong.
func (w *waiter) mayPass(err error) bool {
	return github.Busy(err) || (w.pull != nil && github.Unreachable(err))
}

func (w *waiter) read(ctx context.Context) (reading, error) {
	if err := w.readPull(ctx); err != nil {
		return reading{}, err
	}
	if r, isBehind := w.awaitPush(); isBehind {
		return r, nil
	}
	r, err := w.readGate(ctx)
	if err != nil || r.result == nil {
		return r, err
	}
	// The verdict took several requests to read, and a push may have come between them.
	before := w.pull.Pull
	if err := w.readPull(ctx); err != nil {
		return reading{}, err
	}
	if w.pull.Head != before.Head || w.pull.Description.Body != before.Description.Body {
		return awaiting("the gate of %s, which has just changed", w.pull.Name()), nil
	}
	r.result.Notes = append(r.result.Notes, w.local.notes(w.pull.Head)...)
	return r, nil
}

func (w *waiter) readPull(ctx context.Context) (err error) {
	if w.pull == nil {
		if w.pull, err = remote.Open(ctx, w.Dir, w.Pull); err == nil {
			w.local = findLocalCommit(ctx, w.Dir, w.pull.Pull)
		}
		return err
	}
	live, err := w.pull.Client.Pull(ctx, w.pull.Number)
	if err == nil {
		w.pull.Pull = live
	}
	return err
}
