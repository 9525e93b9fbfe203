package limit

import (
	"context"
	"time"
)

// watch returns true as soon as isOver does, and false when ctx ends. It waits before each measurement.
func watch(ctx context.Context, shortestPause time.Duration, isOver func() bool) bool {
	pause := shortestPause
	for {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pause):
		}
		start := time.Now()
		if isOver() {
			return true
		}
		pause = max(shortestPause, 10*time.Since(start)) // leave the processor to the command
	}
}
