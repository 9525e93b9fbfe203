package runner_test

import (
	"context"
	"sync"
	"testing"

	"github.com/handoff-gate/handoff/internal/runner"
)

func TestRetryHoldsNoRunUp(t *testing.T) {
	t.Parallel()
	c := newCachedRepo(t)
	r := newRunner(t, runner.Options{})
	release, isQuiet := r.ClaimQuiet()
	if _, twice := r.ClaimQuiet(); !isQuiet || twice {
		t.Fatalf("an idle machine was claimed: %v; and again: %v", isQuiet, twice)
	}
	retry := c.at(c.base, "sleep 600")
	retry.Attempt = 1
	started := make(chan struct{})
	source := c.source
	noteStart := sync.OnceFunc(func() { close(started) })
	source.Live = func(int, string) { noteStart() }
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { _, _ = r.Run(ctx, source, retry) })
	<-started

	results, err := r.Run(t.Context(), c.source, c.at(c.base, "true"))
	if err != nil || !results[0].Passed() {
		t.Errorf("beside a retry: %v, %+v", err, results)
	}
	cancel()
	running.Wait()
	release()
	if _, isQuiet := r.ClaimQuiet(); !isQuiet {
		t.Error("the machine stays busy after its runs")
	}
}
