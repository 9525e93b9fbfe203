package demo

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/fakehub"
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

	claimsTests = "verification:\n  - {name: tests, run: sh test.sh, result: passed}\n"
	claimsBoth  = claimsTests + "  - {name: syntax, run: sh -n fees.sh, result: passed}\n"
)

var approveCommand = regexp.MustCompile(`/handoff approve [0-9a-f ]+`)

// A piece of work is one agent's commit and handoff. Says is what the gate must then contain.
type work struct {
	agent, brief, fields string
	files                map[string]string
	says                 string
}

// fill gives the pages more to show: several agents, a chain of handoffs, report mode and a check that is still running.
func (s *story) fill(ctx context.Context) error {
	s.heading("5. The pages")
	s.say("Three agents now work on two more repositories, to fill the pages.")
	billing, err := s.addBilling("billing", billingPolicy)
	if err != nil {
		return err
	}
	trial, err := s.addBilling("payouts", "mode: report\n"+billingPolicy)
	if err != nil {
		return err
	}
	for i, w := range routineWork() {
		repos := []*fakehub.Repo{billing}
		if i%2 == 0 {
			repos = append(repos, trial)
		}
		for _, repo := range repos {
			if _, err := s.handOff(ctx, repo, nil, fmt.Sprint("work-", i), w); err != nil {
				return err
			}
		}
	}
	chain, err := s.relay(ctx, billing)
	if err != nil {
		return err
	}
	live, err := s.handOff(ctx, billing, nil, "soak", work{
		agent: builder, brief: "Settle payments in batches", files: map[string]string{"soak.sh": soakTest},
		fields: claimsTests + "  - {name: soak, run: sh soak.sh, result: passed}\n",
	})
	if err != nil {
		return err
	}
	s.hub.SignInAs(s.maintainer)
	s.say("\n  All repositories      %s/", s.url)
	s.say("  A chain of handoffs   %s/r/%s/pull/%d", s.url, billing.FullName(), chain.Number)
	s.say("  A live log, for 90 s  %s/r/%s/pull/%d", s.url, billing.FullName(), live.Number)
	s.say("  Claims by agent       %s/r/%s", s.url, billing.FullName())
	s.say("  Report mode           %s/r/%s", s.url, trial.FullName())
	s.say("\nThe stand-in signs you in as the maintainer. Press Ctrl-C to stop.")
	return nil
}

func routineWork() []work {
	fees := func(code, note string) map[string]string {
		return map[string]string{"fees.sh": "# " + note + "\n" + code}
	}
	return []work{
		{planner, "Explain the least fee", claimsTests, fees(rightFees, "The least fee covers the bank's charge."), "Verified"},
		{builder, "State the unit of amounts", claimsTests, fees(rightFees, "Amounts are in cents."), "Verified"},
		{builder, "Simplify the fee formula", claimsTests, fees(wrongFees, "One branch is enough."), "claim_refuted"},
		{tidier, "Document rounding", claimsTests, fees(rightFees, "Fees round down."), "Verified"},
		{planner, "Store fees in cents", claimsTests, map[string]string{"migrations/001.sql": "create table fees (cents integer);\n"}, "forbidden_action"},
		{tidier, "Quieten the test run", "verification: [sh test.sh || true]\n", fees(rightFees, "Covered by test.sh."), "hollow_check"},
		{tidier, "Document refunds", claimsTests, fees(rightFees, "A refund is a negative amount."), "Verified"},
	}
}

// relay passes one pull request from a planner to a builder, whose claim is false. The maintainer approves its change to CI.
func (s *story) relay(ctx context.Context, repo *fakehub.Repo) (pull *fakehub.Pull, err error) {
	for _, w := range []work{{
		agent: planner, brief: "Charge one fee for a retried payment", says: "unfinished",
		files: map[string]string{"docs/retries.md": "A retry carries the key of its first attempt.\n"},
		fields: "to: builder\nstatus: in_progress\n" + claimsTests +
			"authority: {forbidden: [force_push, \"edit:test.sh\"]}\n" +
			"blockers: [{id: keys, blocker: Payments have no idempotency key yet}]\n" +
			"decisions: [{decision: Match retries by key, reason: two payments can have the same amount}]\n" +
			"next: {action: Add the key and skip the fee on a retry}\n",
	}, {
		agent: builder, brief: "A retry is now matched by its key and pays no second fee.", says: "claim_refuted",
		files: map[string]string{"fees.sh": wrongFees, "retry.sh": "seen() { grep -qx \"$1\" keys; }\n", ".github/workflows/ci.yml": "on: push\n"},
		fields: "to: reviewer\nresolved: [keys]\n" + claimsBoth +
			"risks: [Keys are never expired]\nnext: {action: Review the fee change}\n",
	}} {
		if pull, err = s.handOff(ctx, repo, pull, "retries", w); err != nil {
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

func (s *story) addBilling(name, policy string) (*fakehub.Repo, error) {
	repo, err := s.installation.AddRepo(name)
	if err != nil {
		return nil, err
	}
	repo.SetRole(s.maintainer, "admin")
	_, err = repo.Push(fakehub.Commit{Branch: fakehub.DefaultBranch, Author: s.maintainer, Write: map[string]string{
		config.PolicyPath: policy, "fees.sh": rightFees, "test.sh": billingTests, "migrations/001.sql": "create table fees (amount integer);\n",
	}})
	return repo, err
}

// handOff pushes the work and posts its handoff on pull, or in a new one if that is nil. It waits for a verdict if the work expects one.
func (s *story) handOff(ctx context.Context, repo *fakehub.Repo, pull *fakehub.Pull, branch string, w work) (*fakehub.Pull, error) {
	agent := s.hub.User(w.agent)
	// The push and its handoff arrive together, or the push would first be judged by the handoff before.
	s.hub.HoldWebhooks()
	commit, err := repo.Push(fakehub.Commit{Branch: branch, Author: agent, Write: w.files})
	if err != nil {
		return nil, fmt.Errorf("push %s: %w", branch, err)
	}
	text := fmt.Sprintf("```yaml handoff\nbrief: %s\ncommit: %s\n%s```\n", w.brief, commit, w.fields)
	if pull != nil {
		pull.AddComment(agent, text)
	} else if pull, err = repo.OpenPull(fakehub.NewPull{Author: agent, Branch: branch, Title: w.brief, Body: text}); err != nil {
		return nil, err
	}
	s.hub.ReleaseWebhooks()
	if w.says == "" {
		return pull, nil
	}
	var gate fakehub.CheckRun
	if err := s.hub.Wait(ctx, func() bool {
		gate, _ = pull.Gate()
		return gate.Conclusion != "" && strings.Contains(gate.Title+gate.Summary, w.says)
	}); err != nil {
		return nil, fmt.Errorf("wait for %s on %s#%d: %w", w.says, repo.FullName(), pull.Number, err)
	}
	s.say("  %s %s#%d  %s", mark(gate.Conclusion == "success"), repo.FullName(), pull.Number, gate.Title)
	return pull, nil
}
