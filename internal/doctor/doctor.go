// Package doctor finds what keeps an install from gating a repository, and says how to fix it.
// Run changes nothing, on GitHub or on this machine. RunLive tries the gate with real pull requests.
package doctor

import (
	"context"
	"fmt"
	"io"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
)

// Options say what to examine.
type Options struct {
	Settings config.Settings
	// Needs are the permissions and events of the App's manifest.
	Needs github.Grants
	// Repo has no name when only the server and the App are to be examined.
	Repo github.Repo
	// ExamineDatabase is the server's own test, which also says whether a server has used the database.
	ExamineDatabase func(context.Context, config.Settings) (used bool, err error)
}

type checkup struct {
	Options
	out                       io.Writer
	failures, warnings, skips int

	server       serverState
	app          *github.App
	registration github.Registration
	// client, installation and base, the default branch, are set once the App can work in the repository.
	client       *github.Client
	installation github.Installation
	base         string
	needsRuleset bool // the gate is not a required check
	eventsFail   bool // the server cannot take GitHub's events

	// live is nil unless real pull requests follow.
	live *Live
}

// Run prints each check's result as it comes, and reports whether none failed.
func Run(ctx context.Context, out io.Writer, options Options) bool {
	e := &checkup{Options: options}
	return e.checkUntilInterrupted(ctx, out) && e.finish()
}

// checkUntilInterrupted reports whether it came to the end.
func (e *checkup) checkUntilInterrupted(ctx context.Context, out io.Writer) bool {
	e.out = untilDone{ctx, out}
	e.checkInstall(ctx)
	e.out = out
	if ctx.Err() != nil {
		fmt.Fprintln(out, "\nThe checks were interrupted. Nothing was changed.")
		return false
	}
	return true
}

func (e *checkup) checkInstall(ctx context.Context) {
	e.checkSandbox(ctx)
	e.checkServer(ctx)
	e.checkDatabase(ctx)
	if !e.checkKey(ctx) {
		e.skip("github", "the other checks, the webhook secret and the client secret among them, "+
			"need a key that GitHub accepts")
		return
	}
	e.checkGrants()
	e.checkWebhookSecret(ctx, e.checkWebhook(ctx))
	e.checkPages()
	e.checkClientSecret(ctx)
	if e.Repo.Name == "" {
		e.checkInstallations(ctx)
	} else {
		e.checkRepository(ctx)
	}
}
