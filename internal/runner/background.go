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

// whenSpare does a probe's work in a slot that no run needs.
func (r *Runner) whenSpare(ctx context.Context, work func(context.Context) error) error {
	if r.options.Slots == 0 {
		return work(ctx)
	}
	return r.activity.giveWay(ctx, room{busyAt: int64(r.options.Slots)}, work)
}

// A room is what background work needs: that the runs take less than busyAt, and that none has ended for a while.
type room struct {
	busyAt int64
	quiet  time.Duration
}

// An activity follows the runs that someone waits for, so that background work can give way to them.
type activity struct {
	mu sync.Mutex
	// shares is the sum of the runs' shares of the machine.
	shares  int64
	lastEnd time.Time
	// background holds the work that is going on, each with what stops it.
	background map[*room]context.CancelFunc
}

// begin stops the background work that has no room left. Call end when the run is over.
func (a *activity) begin(share int64) (end func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.shares += share
	for needs, stop := range a.background {
		if a.shares >= needs.busyAt {
			stop()
		}
	}
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.shares -= share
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
	if a.shares >= needs.busyAt || time.Since(a.lastEnd) < needs.quiet {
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
