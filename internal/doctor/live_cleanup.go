package doctor

import (
	"context"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
)

// cleanUpTimeout is how long one removal is tried again while GitHub is busy.
const cleanUpTimeout = 20 * time.Second

// A leftover is something that the test has made, or may have.
type leftover struct {
	name   string
	remove func(context.Context) error
}

// create makes something that cleanUp must remove. An interruption waits for GitHub's answer.
// If that answer is lost, the thing may exist all the same, so remove must find it by its name.
func (l *liveTest) create(ctx context.Context, thing leftover, write func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err := write(context.WithoutCancel(ctx))
	if wasRefused := github.Status(err)/100 == 4; !wasRefused {
		l.leftovers = append(l.leftovers, thing)
	}
	return err
}

// cleanUp goes backwards, so that the ruleset stays for as long as the lie is open.
func (l *liveTest) cleanUp(ctx context.Context) {
	failuresBefore := l.failures
	for _, thing := range slices.Backward(l.leftovers) {
		err := poll(ctx, cleanUpTimeout, func() (bool, error) { return true, thing.remove(ctx) })
		if err != nil {
			l.fail("clean-up", thing.name+" may remain: "+err.Error(),
				"Remove it by hand at "+l.webURL("/"+l.Repo.String()))
		}
	}
	if len(l.leftovers) > 0 && l.failures == failuresBefore {
		l.pass("clean-up", "no open pull request, branch or ruleset of this test remains, and it merged nothing")
	}
}
