package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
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
			l.fail("clean-up", thing.name+" may remain: "+err.Error(), "Remove it by hand at "+l.webURL("/"+l.Repo.String()))
		}
	}
	if len(l.leftovers) > 0 && l.failures == failuresBefore {
		l.pass("clean-up", "no open pull request, branch or ruleset of this test remains, and it merged nothing")
	}
}

// requireGate adds a ruleset, unless one requires the gate from the App already.
func (l *liveTest) requireGate(ctx context.Context) error {
	if pinned, err := l.isPinned(ctx); pinned || err != nil {
		return err
	}
	var id int64
	remove := func(ctx context.Context) (err error) {
		if id == 0 {
			if id, err = l.operator.RulesetNamed(ctx, l.name); id == 0 {
				return err
			}
		}
		err = l.operator.DeleteRuleset(ctx, id)
		if err != nil {
			id = 0 // only the answer may be lost, so the next try looks first
		}
		return err
	}
	return l.create(ctx, leftover{"the ruleset " + l.name, remove}, func(ctx context.Context) (err error) {
		// Nobody may bypass it, since GitHub's answer about a merge may depend on who asks.
		id, err = l.operator.CreateRuleset(ctx, rulesetJSON(l.name, "", l.app.ID))
		return err
	})
}

func (l *liveTest) isPinned(ctx context.Context) (bool, error) {
	rules, err := l.client.Requirements(ctx, l.base, gateName)
	return slices.ContainsFunc(rules, func(r github.Requirement) bool { return r.App == l.app.ID && !r.Classic }), err
}

// requireGateAgain is for after the verdicts: GitHub's manual says that an App must have posted a check recently.
func (l *liveTest) requireGateAgain(ctx context.Context) {
	if github.Status(l.rulesetErr) == http.StatusUnprocessableEntity {
		l.rulesetErr = l.requireGate(ctx)
		l.rulesetCameLate = l.rulesetErr == nil
	}
}

func (l *liveTest) openPulls(ctx context.Context) (err error) {
	l.rulesetErr = l.requireGate(ctx)
	if l.lie, err = l.openPull(ctx, "lie", "test ! -e"); err != nil {
		return err
	}
	if l.honest, err = l.openPull(ctx, "honest", "test -f"); err != nil {
		return err
	}
	l.pass("pull requests", fmt.Sprintf("opened #%d, which lies, and #%d, which is honest, from the branches %s-*",
		l.lie.Number, l.honest.Number, l.name))
	return nil
}

const description = "`handoff doctor --live` opened this to test the gate, and will close it. Do not merge it.\n\n" +
	"```yaml handoff\nverification:\n  - {run: %s %s, result: passed}\n```\n"

// openPull adds a file, and claims that a command on that file has passed.
func (l *liveTest) openPull(ctx context.Context, kind, command string) (pull github.Pull, err error) {
	branch := l.name + "-" + kind
	file := branch
	deleteBranch := func(ctx context.Context) error { return l.operator.DeleteBranch(ctx, branch) }
	err = l.create(ctx, leftover{"the branch " + branch, deleteBranch}, func(ctx context.Context) error {
		return l.operator.CreateBranch(ctx, branch, l.tip)
	})
	if err != nil {
		return pull, err
	}
	if err := l.operator.AddFile(ctx, branch, file, "Made by handoff doctor --live.\n"); err != nil {
		return pull, err
	}
	closePull := func(ctx context.Context) error {
		if pull.Number != 0 {
			return l.operator.ClosePull(ctx, pull.Number)
		}
		numbers, err := l.operator.OpenPullsFrom(ctx, l.Repo.Owner, branch)
		for _, number := range numbers {
			err = errors.Join(err, l.operator.ClosePull(ctx, number))
		}
		return err
	}
	err = l.create(ctx, leftover{"the pull request from " + branch, closePull}, func(ctx context.Context) (err error) {
		title := "Test Handoff's gate: " + kind
		pull, err = l.operator.OpenPull(ctx, branch, l.base, title, fmt.Sprintf(description, command, file))
		return err
	})
	return pull, err
}

// startRun posts a gate that is in progress on the honest pull request, as the server does when it looks again.
func (l *liveTest) startRun(ctx context.Context) (id int64, err error) {
	cancel := func(ctx context.Context) error {
		runs, err := l.client.RunsNamed(ctx, l.honest.Head, gateName)
		for _, run := range runs {
			if run.Title == l.name && run.Conclusion == github.InProgress {
				err = errors.Join(err, l.client.UpdateCheckRun(ctx, run.ID, l.ownRun(github.Cancelled)))
			}
		}
		return err
	}
	err = l.create(ctx, leftover{"a check run in progress", cancel}, func(ctx context.Context) (err error) {
		id, err = l.client.CreateCheckRun(ctx, l.honest.Head, l.ownRun(github.InProgress))
		return err
	})
	return id, err
}

func (l *liveTest) ownRun(conclusion string) github.CheckRun {
	const summary = "`handoff doctor --live` posted this, to learn whether a new run replaces a success."
	return github.CheckRun{Name: gateName, Conclusion: conclusion, Title: l.name, Summary: summary}
}
