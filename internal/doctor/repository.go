package doctor

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/words"
)

func (e *checkup) checkRepository(ctx context.Context) {
	in, err := e.app.InstallationOn(ctx, e.Repo)
	switch {
	case github.Status(err) == http.StatusNotFound:
		e.fail("installation", fmt.Sprintf("the App is not installed on %s, or there is no such repository", e.Repo),
			"Check the name, and select the repository at "+e.installPage())
	case err != nil:
		e.failToRead("installation", err)
	case e.checkInstallation(in) && e.openRepository(ctx, in):
		e.checkPolicy(ctx)
		e.checkGate(ctx)
		return
	}
	e.skip("repository", "the policy and the gate need an installation that works")
}

// openRepository comes first, because a 404 for the App's token would otherwise read as "there is no policy".
func (e *checkup) openRepository(ctx context.Context, in github.Installation) bool {
	client := e.app.Repository(in.ID, e.Repo)
	branch, err := client.DefaultBranch(ctx)
	if err != nil {
		e.failToRead("repository", err)
		return false
	}
	e.client = client
	e.installation = in
	e.base = branch
	return true
}

func (e *checkup) checkPolicy(ctx context.Context) {
	found, err := gather.FindPolicy(ctx, e.client.DefaultBranchFile, e.Repo.Name)
	if err != nil {
		e.failToRead("policy", err)
		return
	}
	if found.File == nil {
		e.pass("policy", "there is no "+config.PolicyPath+", so the defaults apply; `handoff init` writes one")
		return
	}
	where := found.Path + " in " + e.Repo.Owner + "/" + found.Repository
	policy, broken := found.Parse()
	if broken != nil {
		if broken.Line > 0 {
			where += fmt.Sprintf(", line %d", broken.Line)
		}
		e.fail("policy", where+": "+broken.Cause,
			"Correct it on the default branch. Until then, the gate blocks the pull requests that it applies to.")
		return
	}
	e.pass("policy", fmt.Sprintf("%s is valid, with %s", where, words.Count(len(policy.Checks), "check")))
	if policy.Mode == "report" {
		e.warn("policy", "it sets `mode: report`, so the gate blocks nothing",
			"Set `mode: enforce` once you agree with its verdicts.")
	}
	if len(policy.ReviewApproves) > 0 && !slices.Contains(e.registration.Events, reviewEvent) {
		e.fail("policy", "it sets `review_approves`, but the App is not subscribed to "+reviewEvent, e.reviewEventFix())
	}
	_, caps := e.Settings.Limits().Apply(policy.Sandbox)
	for _, c := range caps {
		e.warn("policy", fmt.Sprintf("it sets %s to %s, but the server allows only %s", c.Key, c.Asked, c.Limit),
			fmt.Sprintf("Raise %s, or lower %s.", c.Setting, c.Key))
	}
}
