package doctor

import (
	"context"
	"errors"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
)

const (
	firstPause = 50 * time.Millisecond
	lastPause  = 3 * time.Second
)

var errTimedOut = errors.New("timed out")

// poll calls done until it reports true, or returns errTimedOut. It bears with a GitHub that is busy.
func poll(ctx context.Context, limit time.Duration, done func() (bool, error)) error {
	deadline := time.Now().Add(limit)
	for pause := firstPause; ; pause = min(pause*2, lastPause) {
		finished, err := done()
		isLate := !time.Now().Before(deadline)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && (isLate || !mayWorkLater(err)):
			return err
		case err == nil && finished:
			return nil
		case isLate:
			return errTimedOut
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func mayWorkLater(err error) bool { return github.Busy(err) || github.Unreachable(err) }
