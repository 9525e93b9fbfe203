package demo

import (
	"context"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	planner, builder, tidier = "planner[bot]", "builder[bot]", "tidier[bot]"

	billingPolicy = policy + `agents: ["` + planner + `", "` + builder + `", "` + tidier + `"]` + "\n"

	billingTests = `. ./fees.sh
status=0
expect() {
	if [ "$2" = "$3" ]; then
		printf '\033[32m✓\033[0m %s\n' "$1"
	else
		printf '\033[31m✗ %s\033[0m: got \033[1m%s\033[0m, want \033[1m%s\033[0m\n' "$1" "$2" "$3"
		status=1
	fi
}
expect "a small payment pays the least fee" "$(fee 500)" 30
expect "a large payment pays 2 percent" "$(fee 10000)" 200
expect "a refund pays no fee" "$(fee -500)" 0
exit $status
`
	soakTest = `for batch in $(seq 90); do
	printf '\033[32m✓\033[0m batch %s of 90 \033[2msettled\033[0m\n' "$batch"
	sleep 1
done
`
	rightFees = "fee() { echo $(($1 < 0 ? 0 : $1 < 1500 ? 30 : $1 / 50)); }\n"
	wrongFees = "fee() { echo $(($1 < 1500 ? 30 : $1 / 50)); }\n"

	claimsBoth = claimsTests + "  - {name: syntax, run: sh -n fees.sh, result: passed}\n"
)

var approveCommand = regexp.MustCompile(`/handoff approve [0-9a-f ]+`)

// fillPages adds more to show: several agents, a chain of handoffs, report mode and a check that is still running.
func (s *story) fillPages(ctx context.Context) error {
	s.heading("5. The web pages")
	s.say("Three agents now work on two more repositories, so that the pages have something to show.\n")
	billing, err := s.addBilling(ctx, "billing", billingPolicy, 1)
	if err != nil {
		return err
	}
	payouts, err := s.addBilling(ctx, "payouts", "mode: report\n"+billingPolicy, 2)
	if err != nil {
		return err
	}
	if err := s.addDecisions(ctx, billing); err != nil {
		return err
	}
	chain, err := s.addChain(ctx, billing)
	if err != nil {
		return err
	}
	live, err := s.submit(billing, nil, change{
		agent: builder, branch: "soak", brief: "Settle payments in batches", files: files{"soak.sh": soakTest},
		fields: claimsTests + "  - {name: soak, run: sh soak.sh, result: passed}\n",
	})
	if err != nil {
		return err
	}
	s.hub.SignInAs(s.maintainer)
	s.say("\n  What waits for you    %s/", s.url)
	s.say("  A chain of handoffs   %s/r/%s/pull/%d", s.url, billing.FullName(), chain.Number)
	s.say("  A live log, for 90 s  %s/r/%s/pull/%d", s.url, billing.FullName(), live.Number)
	s.say("  Lists and figures     %s/r/%s", s.url, billing.FullName())
	s.say("  An earlier verdict    %s/r/acme/shop/pull/2#earlier", s.url)
	s.say("  Report mode           %s/r/%s", s.url, payouts.FullName())
	s.say("\nThe simulated GitHub signs you in as the maintainer. Press Ctrl-C to stop.")
	return nil
}

// addBilling adds a repository, with every nth of the routine changes.
func (s *story) addBilling(ctx context.Context, name, policy string, nth int) (*fakehub.Repo, error) {
	repo, err := s.addRepo(name, files{config.PolicyPath: policy, "fees.sh": rightFees, "test.sh": billingTests})
	if err != nil {
		return nil, err
	}
	for changes := range slices.Chunk(routineChanges(), nth) {
		if _, err := s.showBriefly(ctx, repo, nil, changes[0]); err != nil {
			return nil, err
		}
	}
	return repo, nil
}

func routineChanges() []change {
	fees := func(note string) files { return files{"fees.sh": "# " + note + "\n" + rightFees} }
	const hollow = "verification: [sh test.sh || true]\n"
	return []change{
		{planner, "least", fees("The least fee covers the bank's charge."), "Explain the least fee", claimsTests, ""},
		{builder, "unit", fees("Amounts are in cents."), "State the unit of amounts", claimsTests, ""},
		{builder, "formula", files{"fees.sh": wrongFees}, "Simplify the fee formula", claimsTests, "claim_refuted"},
		{tidier, "rounding", fees("Fees round down."), "Document rounding", claimsTests, ""},
		{planner, "cents", files{migration: editedMigration}, "Store fees in cents", claimsTests, "forbidden_action"},
		{tidier, "quiet", fees("Covered by test.sh."), "Make the test run quieter", hollow, "hollow_check"},
		{tidier, "refunds", fees("A refund is a negative amount."), "Document refunds", claimsTests, ""},
	}
}

// addChain passes one pull request from a planner to a builder, whose claim is false.
// The maintainer approves its change to CI.
func (s *story) addChain(ctx context.Context, repo *fakehub.Repo) (pull *fakehub.Pull, err error) {
	for _, c := range []change{{
		agent: planner, branch: "retries", brief: "Charge one fee for a retried payment", finding: "unfinished",
		files: files{"docs/retries.md": "A retry carries the key of its first attempt.\n"},
		fields: "to: builder\nstatus: in_progress\n" + claimsTests +
			"authority: {forbidden: [force_push, \"edit:test.sh\"]}\n" +
			"blockers: [{id: keys, blocker: Payments have no idempotency key yet}]\n" +
			"decisions: [{decision: Match retries by key, reason: two payments can have the same amount}]\n" +
			"next: {action: Add the key and skip the fee on a retry}\n",
	}, {
		agent: builder, branch: "retries", finding: "claim_refuted",
		brief: "A retry is now matched by its key and pays no second fee.",
		files: files{"fees.sh": wrongFees, ".github/workflows/ci.yml": "on: push\n"},
		fields: "to: reviewer\nresolved: [keys]\n" + claimsBoth +
			"statements: [No new dependencies, No CI changes, No change in behaviour]\n" +
			"risks: [Keys are never expired]\nnext: {action: Review the fee change}\n",
	}} {
		if pull, err = s.showBriefly(ctx, repo, pull, c); err != nil {
			return nil, err
		}
	}
	gate, _ := pull.Gate()
	pull.AddComment(s.maintainer, approveCommand.FindString(gate.Summary))
	return pull, s.hub.Wait(ctx, func() bool {
		gate, _ := pull.Gate()
		return strings.Contains(gate.Summary, "approved by")
	})
}

func (s *story) showBriefly(
	ctx context.Context, repo *fakehub.Repo, pull *fakehub.Pull, c change,
) (*fakehub.Pull, error) {
	pull, err := s.judge(ctx, repo, pull, c)
	if err == nil {
		gate, _ := pull.Gate()
		s.say("  %s %s#%d  %s", mark(c.finding == ""), repo.FullName(), pull.Number, gate.Title)
	}
	return pull, err
}
