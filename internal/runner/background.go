package runner

import (
	"context"
	"sync"
	"time"

	"github.com/handoff-gate/handoff/checks"
)

// quietTime is how long after a run the machine counts as busy, since one run of a verdict often follows another.
const quietTime = time.Second

// WarmBaseline makes a baseline run whose steps the default branch chose, so that its results are kept.
// It runs only while no call of Run does: one that comes stops it, and it starts again later.
func (r *Runner) WarmBaseline(ctx context.Context, source Source, run checks.Run) ([]checks.Result, error) {
	for {
		untilBusy, release, err := r.activity.awaitIdle(ctx)
		if err != nil {
			return nil, err
		}
		active := &activeRun{Runner: r, source: source, run: run, trustedSteps: true}
		results, err := active.complete(untilBusy)
		release()
		if err == nil {
			return results, nil
		}
	}
}

// An activity follows the runs that someone waits for, so that background work can give way to them.
type activity struct {
	mu      sync.Mutex
	running int
	lastEnd time.Time
	// idle is not nil while nothing runs and background work has asked. The next run ends it.
	idle    context.Context
	endIdle context.CancelFunc
}

// begin stops the background work. Call end when the run is over.
func (a *activity) begin() (end func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.running++
	if a.idle != nil {
		a.endIdle()
		a.idle = nil
	}
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.running--
		a.lastEnd = time.Now()
	}
}

// awaitIdle waits for a quiet machine, and returns a context that ends when the next run begins.
func (a *activity) awaitIdle(ctx context.Context) (untilBusy context.Context, release func(), err error) {
	for ctx.Err() == nil {
		if idle := a.idlePeriod(); idle != nil {
			untilBusy, cancel := context.WithCancel(ctx)
			stop := context.AfterFunc(idle, cancel)
			return untilBusy, func() {
				stop()
				cancel()
			}, nil
		}
		select {
		case <-ctx.Done():
		case <-time.After(quietTime / 4):
		}
	}
	return nil, nil, ctx.Err()
}

// idlePeriod is nil if the machine is busy.
func (a *activity) idlePeriod() context.Context {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.running > 0 || time.Since(a.lastEnd) < quietTime {
		return nil
	}
	if a.idle == nil {
		a.idle, a.endIdle = context.WithCancel(context.Background())
	}
	return a.idle
}
