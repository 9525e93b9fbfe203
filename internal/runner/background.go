package runner

import (
	"context"
	"sync"
	"time"

	"github.com/handoff-gate/handoff/checks"
)

const (
	// quietTime is how long after a run the machine counts as busy, since one run of a verdict often follows another.
	quietTime = time.Second
	// roomInterval is how often waiting work looks for room.
	roomInterval = 50 * time.Millisecond
)

// WarmBaseline makes a baseline run whose steps the default branch chose, so that its results are kept.
// It runs only while no call of Run does: one that comes stops it, and it starts again later.
func (r *Runner) WarmBaseline(ctx context.Context, source Source, run checks.Run) (results []checks.Result, err error) {
	err = r.activity.giveWay(ctx, room{busyAt: 1, quiet: quietTime}, func(untilBusy context.Context) (err error) {
		active := &activeRun{Runner: r, source: source, run: run, trustedSteps: true}
		results, err = active.complete(untilBusy)
		return err
	})
	return results, err
}

// ClaimQuiet succeeds if no run is going on, and then fails for every other caller until release is called.
// It is for a retry, whose first try may have failed only because the machine was busy. It holds no run up.
func (r *Runner) ClaimQuiet() (release func(), isQuiet bool) {
	a := &r.activity
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.load != (load{}) {
		return nil, false
	}
	return a.add(load{retries: 1}), true
}

// whenSpare does a probe's work in a slot that no run needs. A retry stops it too, unless a gate waits for it.
func (p *prober) whenSpare(ctx context.Context, work func(context.Context) error) error {
	if p.options.Slots == 0 {
		return work(ctx)
	}
	return p.activity.giveWay(ctx, room{busyAt: p.options.Slots, besideRetries: p.probe.Awaited}, work)
}

// A load counts runs that someone waits for, and the retries among them or about to start.
type load struct{ runs, retries int }

func loadOf(run checks.Run) load { return load{runs: 1, retries: min(run.Attempt, 1)} }

// A room is what background work needs: fewer runs than busyAt, and that none has ended for a while.
type room struct {
	busyAt        int
	besideRetries bool
	quiet         time.Duration
}

func (r room) isLeftBy(l load) bool { return l.runs < r.busyAt && (l.retries == 0 || r.besideRetries) }

// An activity follows the runs that someone waits for, so that background work can give way to them.
type activity struct {
	mu      sync.Mutex
	load    load
	lastEnd time.Time
	// background holds the work that is going on, each with what stops it.
	background map[*room]context.CancelFunc
}

// begin stops the background work that has no room left. Call end when the run is over.
func (a *activity) begin(more load) (end func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.add(more)
}

// add is begin for a caller that holds the lock.
func (a *activity) add(more load) (end func()) {
	a.load.runs += more.runs
	a.load.retries += more.retries
	for needs, stop := range a.background {
		if !needs.isLeftBy(a.load) {
			stop()
		}
	}
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.load.runs -= more.runs
		a.load.retries -= more.retries
		a.lastEnd = time.Now()
	}
}

// giveWay waits for room and does the work. If a run stops it, it starts again.
func (a *activity) giveWay(ctx context.Context, needs room, work func(untilBusy context.Context) error) error {
	for ctx.Err() == nil {
		untilBusy, stop := context.WithCancel(ctx)
		if a.enter(&needs, stop) {
			err := work(untilBusy)
			a.leave(&needs)
			if err == nil || untilBusy.Err() == nil {
				stop()
				return err
			}
		}
		stop()
		select {
		case <-ctx.Done():
		case <-time.After(roomInterval):
		}
	}
	return ctx.Err()
}

// enter reports false if there is no room.
func (a *activity) enter(needs *room, stop context.CancelFunc) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !needs.isLeftBy(a.load) || time.Since(a.lastEnd) < needs.quiet {
		return false
	}
	if a.background == nil {
		a.background = map[*room]context.CancelFunc{}
	}
	a.background[needs] = stop
	return true
}

func (a *activity) leave(needs *room) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.background, needs)
}
