// Package hook answers the events of a coding agent's session: its start, each step, each stop and its end.
// It only helps the agent to pass. The App remains the gate.
package hook

import (
	"context"
	"errors"
	"io"

	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/runner"
)

// Options say who calls, and how checks are run.
type Options struct {
	// Agent is one of Agents. Empty means to tell it from the event.
	Agent string
	// App is the id of the App whose verdicts are trusted, if it is known.
	App string
	// Runner is called only if there is something to run.
	Runner func(sandboxed bool) (*runner.Runner, error)
}

// An answer is what the agent is told. The zero answer lets it go on.
type answer struct {
	// context is added to the conversation at its start.
	context string
	// objection refuses a step, or sends the agent back from a stop.
	objection string
	// notice is for the user.
	notice string
}

// A call is the state of one call of Run.
type call struct {
	Options
	event
	repo  *git.Repo
	store store
}

// Run reads one event and writes the answer, if there is one. After an error, the agent must be let go on.
func Run(ctx context.Context, in io.Reader, out io.Writer, o Options) error {
	e, err := readEvent(in, o.Agent)
	if err != nil {
		return err
	}
	a, err := respond(ctx, e, o)
	return errors.Join(err, e.write(out, a))
}

func respond(ctx context.Context, e event, o Options) (answer, error) {
	if e.kind == beforeStep {
		return checkStep(ctx, e.dir, e.step)
	}
	repo, err := git.Open(ctx, e.dir)
	if errors.Is(err, git.ErrNotFound) {
		return answer{}, nil
	}
	if err != nil {
		return answer{}, err
	}
	c := call{Options: o, event: e, repo: repo, store: storeOf(repo)}
	switch e.kind {
	case starting:
		return c.start(ctx)
	case replied:
		return answer{}, c.keepMessage()
	case stopping:
		return c.stop(ctx)
	case ending:
		return answer{}, c.saveDraft(ctx)
	}
	return answer{}, nil
}
