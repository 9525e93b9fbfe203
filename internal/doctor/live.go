package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
)

// Live is what a test with real pull requests needs.
type Live struct {
	// Token is the operator's own.
	Token   string
	Version string
	// Timeout limits each wait for the server or for GitHub.
	Timeout time.Duration
	// Lag is how long GitHub may take to catch up. Until then, an unexpected answer is asked for again.
	Lag time.Duration
	// Invite asks the operator for something that only a person can do, and reports whether to wait for it.
	// It is nil if nobody can be asked.
	Invite func(ctx context.Context, task string) bool
}

// LivePlan is what the operator consents to.
func LivePlan(repo github.Repo, githubURL string) string {
	return fmt.Sprintf(`This test changes %s on %s. Use only a scratch repository.
With your token, it will:
  - add a ruleset that requires the handoff check on the default branch, unless there is one. It stops pushes there;
  - push two branches with one new file each, and open a lying and an honest pull request from them;
  - review one and comment on one. As the App, it requests changes, adds a check run and asks for a re-run;
  - if no CI runs on them, push a third branch with a workflow that does nothing. It uses a minute of GitHub Actions.
It never merges. Afterwards, also after an error or Ctrl-C, it closes the pull requests, and deletes its branches and
its ruleset. Closed pull requests stay visible. Your CI and your bots see them like any other.
`, repo, githubURL)
}

// A liveTest has the checkup's client, which acts as the App, and the operator's.
type liveTest struct {
	*checkup
	operator *github.Client
	// name begins the name of everything that the test makes.
	name string
	// tip is the last commit of the default branch.
	tip string
	// earlier are the deliveries from before the test.
	earlier []github.Delivery
	// deliveriesErr says why GitHub does not list them.
	deliveriesErr error

	lie, honest github.Pull
	leftovers   []leftover
	// rulesetErr says why no ruleset requires the gate from the App.
	rulesetErr error
	// rulesetCameLate is set if GitHub took the ruleset only once the App had posted a check.
	rulesetCameLate bool
	// viewer is nil unless GitHub has told this client that only the honest pull request can merge.
	viewer *github.Client
}

// RunLive is Run, followed by a test with real pull requests. The operator must have agreed to the LivePlan.
func RunLive(ctx context.Context, out io.Writer, options Options, live Live) bool {
	fmt.Fprintf(out, "Handoff live report\nhandoff %s on %s/%s, %s, %s\n\n",
		live.Version, runtime.GOOS, runtime.GOARCH, options.Repo, time.Now().UTC().Format(time.RFC3339))
	e := &checkup{Options: options, live: &live}
	if !e.checkUntilInterrupted(ctx, out) {
		return false
	}
	fmt.Fprintln(out)
	isServed := e.client != nil && e.Settings.Serves(e.Repo.Owner)
	if !isServed || !e.server.takesSecret || e.eventsFail {
		e.skip("live", "nothing was opened, because no verdict could come until the failures above are fixed")
	} else {
		test := &liveTest{checkup: e, name: "handoff-doctor-" + strings.ToLower(rand.Text()[:8])}
		test.run(ctx)
	}
	passed := e.finish()
	fmt.Fprintln(out, "\nYou can paste this report into a bug. It has no secret, but names your repository and server.")
	return passed
}

// A stepKind says what follows from a step's error.
type stepKind int

const (
	plainStep stepKind = iota
	// neededStep ends the test.
	neededStep
	// eventStep is only skipped if GitHub does not offer the call that makes the event.
	eventStep
)

func (l *liveTest) run(ctx context.Context) {
	defer l.cleanUp(context.WithoutCancel(ctx))
	steps := []struct {
		check string
		do    func(context.Context) error
		kind  stepKind
	}{
		{"live", l.prepare, neededStep},
		{"pull requests", l.openPulls, neededStep},
		{"verdicts", l.checkVerdicts, neededStep},
		{"merges", l.checkMerges, plainStep},
		{"ruleset", l.checkRuleset, plainStep},
		{"new run", l.checkNewRun, plainStep},
		{"deliveries", l.checkListing, plainStep},
		{"review", l.checkReview, eventStep},
		{"review", l.checkOpinion, eventStep},
		{"buttons", l.checkRerun, eventStep},
		{"command", l.checkCommand, eventStep},
		{"CI", l.checkCI, eventStep},
		{"buttons", l.checkButton, eventStep},
		{"review", l.checkApproval, eventStep},
	}
	for _, step := range steps {
		err := ctx.Err()
		if err == nil {
			err = step.do(ctx)
		}
		switch {
		case err == nil:
			continue
		case ctx.Err() != nil:
			l.fail(step.check, "interrupted")
		case step.kind == eventStep && (github.Unavailable(err) || errors.Is(err, github.ErrNoPayload)):
			l.skip(step.check, "GitHub did not let it be tested: "+err.Error())
		default:
			l.fail(step.check, err.Error(), fixFor(err)...)
		}
		if step.kind == neededStep || ctx.Err() != nil {
			l.skip("questions", "the test ended early, so the remaining ones have no answer")
			return
		}
	}
}

const tokenFix = "Your token needs the repo scope, or write access to contents, pull requests and administration."

func fixFor(err error) []string {
	switch {
	case errors.Is(err, errTimedOut):
		return []string{"Read the server's log, and check that a runner or a worker is free. --timeout allows longer."}
	case github.Unavailable(err):
		return []string{tokenFix}
	}
	return nil
}

// invite reports whether a person will do a task.
func (l *liveTest) invite(ctx context.Context, task string) bool {
	return l.live.Invite != nil && l.live.Invite(ctx, task)
}

// needsPerson is the fix for a question that was skipped because nobody helped.
const needsPerson = "Run this in a terminal, without --yes, and it offers to wait for that."

// prepare only reads.
func (l *liveTest) prepare(ctx context.Context) (err error) {
	if l.operator, err = github.NewUserClient(l.Settings.APIURL(), l.live.Token, l.Repo); err != nil {
		return err
	}
	// A repository that the token cannot see gives a 404, as an empty one does below.
	if _, err := l.operator.DefaultBranch(ctx); err != nil {
		return err
	}
	l.tip, err = l.operator.BranchTip(ctx, l.base)
	if github.Status(err) == http.StatusNotFound {
		return fmt.Errorf("%s has no commit on %s: add a README first", l.Repo, l.base)
	}
	l.earlier, l.deliveriesErr = l.app.Deliveries(ctx, time.Time{}, 100)
	return err
}
