// Package brief tells the next agent where a pull request or a saved handoff stands: what is left
// to do, what the App verified, what is only claimed, what binds it, and how its checkout differs.
package brief

import (
	"context"
	"fmt"
	"io"

	"github.com/handoff-gate/handoff/internal/agent/remote"
	"github.com/handoff-gate/handoff/internal/receipt"
)

// Options say which pull request to read.
type Options struct {
	// Dir is the folder to compare it with, which need not be a checkout.
	Dir string
	// Pull is in any form that remote.Open takes.
	Pull string
	// App is the id or slug of the App to trust. Empty means to find it out.
	App string
}

// A Brief is the text for the next agent, and the parts of it that a program can enforce.
type Brief struct {
	Text string
	// Rules are those in force, from the policy and from the thread.
	Rules []receipt.Rule
}

// Run prints the brief. It changes nothing, here or on GitHub.
func Run(ctx context.Context, out io.Writer, o Options) error {
	pull, err := remote.Open(ctx, o.Dir, o.Pull)
	if err != nil {
		return err
	}
	b, err := Read(ctx, pull, o.Dir, o.App)
	if err != nil {
		return err
	}
	_, err = io.WriteString(out, b.Text)
	return err
}

// Read makes the brief of a pull request. dir and app are as in Options.
func Read(ctx context.Context, pull *remote.Pull, dir, app string) (Brief, error) {
	s, err := readState(ctx, pull, app)
	if err != nil {
		return Brief{}, fmt.Errorf("%s: %w", pull.Name(), err)
	}
	p := s.readProgress(ctx, dir)
	return s.render(plain(pull.Name()), s.header(p), p, s.drift(ctx, dir)), nil
}
