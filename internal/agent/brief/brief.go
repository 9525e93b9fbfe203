// Package brief tells the next agent where a pull request stands: what the App
// verified, what is only claimed, what binds it, and how its checkout differs.
package brief

import (
	"context"
	"fmt"
	"io"

	"github.com/handoff-gate/handoff/internal/agent/remote"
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

// Run prints the brief. It changes nothing, here or on GitHub.
func Run(ctx context.Context, out io.Writer, o Options) error {
	pull, err := remote.Open(ctx, o.Dir, o.Pull)
	if err != nil {
		return err
	}
	s, err := readState(ctx, pull, o.App)
	if err != nil {
		return fmt.Errorf("%s: %w", pull.Name(), err)
	}
	_, err = io.WriteString(out, s.render(s.drift(ctx, o.Dir)))
	return err
}
