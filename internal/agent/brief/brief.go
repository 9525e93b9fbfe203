// Package brief tells the next agent where a pull request or a saved handoff stands: what is left
// to do, what the App verified, what is only claimed, what binds it, and how its checkout differs.
package brief

import (
	"context"
	"fmt"

	"github.com/handoff-gate/handoff/internal/agent/remote"
	"github.com/handoff-gate/handoff/internal/receipt"
)

// A Brief is the text for the next agent, and the parts of it that a program can enforce.
type Brief struct {
	Text string
	// Rules are those in force, from the policy and from the thread.
	Rules []receipt.Rule
}

// Read makes the brief of a pull request, and compares it with dir, which need not be a checkout.
// app is the id or slug of the App to trust. Empty means to find it out.
func Read(ctx context.Context, pull *remote.Pull, dir, app string) (Brief, error) {
	s, err := readState(ctx, pull, app)
	if err != nil {
		return Brief{}, fmt.Errorf("%s: %w", pull.Name(), err)
	}
	p := s.readProgress(ctx, dir)
	return s.render(plain(pull.Name()), s.header(p), p, s.drift(ctx, dir)), nil
}
