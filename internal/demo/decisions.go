package demo

import (
	"context"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

// addDecisions adds pull requests that are fixed, approved, overridden, merged and closed, and two that still wait.
func (s *story) addDecisions(ctx context.Context, repo *fakehub.Repo) error {
	editsCI := func(agent, name, brief string) change {
		workflow := files{".github/workflows/" + name + ".yml": "on: push\n"}
		return change{agent, name, workflow, brief, claimsTests, "needs_approval"}
	}
	breaksFees := func(branch, brief string) change {
		return change{builder, branch, files{"fees.sh": wrongFees}, brief, claimsTests, "claim_refuted"}
	}
	leaveOpen := func(*fakehub.Pull) error { return nil }
	for _, step := range []struct {
		change
		then func(*fakehub.Pull) error
	}{
		{editsCI(planner, "nightly", "Run the tests every night"), leaveOpen},
		{editsCI(tidier, "lint", "Lint the shell scripts in CI"), func(pull *fakehub.Pull) error {
			gate, _ := pull.Gate()
			if err := s.command(ctx, pull, approveCommand.FindString(gate.Summary)); err != nil {
				return err
			}
			return pull.Merge(s.maintainer)
		}},
		{breaksFees("inline", "Inline the fee's cases"), func(pull *fakehub.Pull) error {
			fix := files{"fees.sh": "# Refunds come first.\n" + rightFees}
			repair := change{builder, "inline", fix, "Keep refunds free", claimsTests, ""}
			_, err := s.showBriefly(ctx, repo, pull, repair)
			return err
		}},
		{breaksFees("refund-fee", "Charge the least fee on refunds"), func(pull *fakehub.Pull) error {
			const reason = "finance has asked for it, and the test follows"
			return s.command(ctx, pull, "/handoff override "+pull.Head()+" "+reason)
		}},
		{editsCI(builder, "deploy", "Deploy from every branch"), func(pull *fakehub.Pull) error {
			pull.Close(s.maintainer)
			return nil
		}},
		{editsCI(builder, "cache", "Cache the tools in CI"), leaveOpen},
	} {
		pull, err := s.showBriefly(ctx, repo, nil, step.change)
		if err != nil {
			return err
		}
		if err := step.then(pull); err != nil {
			return err
		}
	}
	return nil
}

// command has the maintainer comment, and waits for the pass that this brings.
func (s *story) command(ctx context.Context, pull *fakehub.Pull, text string) error {
	pull.AddComment(s.maintainer, text)
	return s.hub.Wait(ctx, func() bool {
		gate, _ := pull.Gate()
		return gate.Passes()
	})
}
