// This program uses only the public packages. It prints run keys and finding ids for fixed inputs.
// Every release's keys.txt holds its output, so add cases and never change one.
package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
)

var (
	base    = strings.Repeat("b", 40)
	earlier = strings.Repeat("e", 40)
	head    = strings.Repeat("a", 40)
	agent   = checks.Account{ID: 209825114, Login: "claude[bot]"}
)

const passed = "verification: [{name: unit, run: sh test.sh, result: passed}]\n"

const everyKey = `
version: 1
mode: enforce
require_handoff: all
agents: [builder]
approvers: [acme/maintainers]
self_approval: never
checks: {unit: sh test.sh}
ci: {make e2e: e2e}
forbidden: ["edit:migrations/**", "run:terraform apply", force_push]
needs_approval: [change_ci]
notify: {reviewer: "@review-bot"}
findings: {unverified_claim: notice}
sandbox:
  image: example.com/ci:1
  setup: [make deps]
  services: [redis, {run: serve, ready: ping}]
  env: {A: b}
  network: [example.com]
  timeout: 90s
  memory: 1GiB
  retries: 2
`

func main() {
	printKeys()
	for _, c := range cases() {
		c.print()
	}
}

func printKeys() {
	runs := map[string]checks.Run{
		"empty":    {},
		"no setup": {Commit: head, Steps: []checks.Step{{Script: "true"}}, Sandbox: config.Sandbox{Setup: []string{}}},
		"every field": {
			Commit:  head,
			Graft:   checks.Graft{From: base, Paths: []string{"a_test.go"}},
			Steps:   []checks.Step{{Script: "make <é> && true", Dir: "api", BaseBranch: "main", Base: base, CountTests: true}},
			Attempt: 2,
			Sandbox: config.Sandbox{
				Image: "example.com/ci:1", Setup: []string{"make deps"}, Env: map[string]string{"B": "2", "A": "1"},
				Services: []config.Service{{Name: "redis"}, {Run: "serve", Ready: "ping"}},
				Network:  []string{"example.com"}, Timeout: time.Minute, Memory: 1 << 30, Retries: 2,
			},
		},
	}
	for name, run := range runs {
		fmt.Printf("%s: run %s\n", name, run.Key())
	}
}

// A pullCase is a pull request that changes src/pay.go.
type pullCase struct {
	name     string
	policy   string
	handoffs []string
	// change adjusts the facts.
	change func(*checks.Facts)
	// result gives what a step does. Without it, every step passes.
	result func(checks.Run, checks.Step) checks.Result
}

func failsOnHead(run checks.Run, step checks.Step) checks.Result {
	if run.Commit == head && step.Script == "sh test.sh" {
		return checks.Result{ExitCode: 1, Output: "got 41, want 42"}
	}
	return checks.Result{}
}

func alsoChanges(change checks.Change) func(*checks.Facts) {
	change.Digest = "digest of " + change.Path
	return func(f *checks.Facts) { f.Patch = append(f.Patch, change) }
}

func cases() []pullCase {
	one := func(block string) []string { return []string{block} }
	return []pullCase{
		{name: "no handoff"},
		{name: "nothing checked", handoffs: one("brief: Done.")},
		{name: "refuted", handoffs: one(passed), result: failsOnHead},
		{name: "failed", handoffs: one("verification: [{run: sh test.sh, result: failed}]"), result: failsOnHead},
		{name: "policy check", policy: "checks: {unit: sh test.sh}", handoffs: one("brief: Done."), result: failsOnHead},
		{name: "dropped", handoffs: []string{passed, "verification: [sh lint.sh]"}, result: failsOnHead},
		{name: "hollow", handoffs: one("verification: [sh test.sh || true]")},
		{name: "in a folder", handoffs: one("verification: [{run: sh test.sh, dir: api}]"), result: failsOnHead},
		{name: "counted", handoffs: one("verification: [{run: go test ./..., tests: 3}]")},
		{name: "against the base", handoffs: one("verification: [git diff --check main]")},
		{name: "sandbox", policy: "sandbox: {setup: [], env: {A: b}, timeout: 90s}", handoffs: one(passed)},
		{name: "every policy key", policy: everyKey, handoffs: one(passed)},
		{name: "flaky", handoffs: one(passed), result: func(run checks.Run, _ checks.Step) checks.Result {
			return checks.Result{ExitCode: max(0, 1-run.Attempt)}
		}},
		{name: "rewrote", handoffs: one(passed), result: func(checks.Run, checks.Step) checks.Result {
			return checks.Result{Rewrote: []string{"go.sum"}}
		}},
		{name: "timed out", handoffs: one(passed), result: func(checks.Run, checks.Step) checks.Result {
			return checks.Result{ExitCode: -1, TimedOut: true}
		}},
		{
			name: "weakened", handoffs: one(passed), change: alsoChanges(checks.Change{Path: "tests/pay.sh", Test: true}),
			result: func(run checks.Run, _ checks.Step) checks.Result {
				if run.Graft.From == base {
					return checks.Result{ExitCode: 1, Output: "got 41, want 42"}
				}
				return checks.Result{}
			},
		},
		{name: "forbidden path", policy: `forbidden: ["edit:src/**"]`, handoffs: one(passed)},
		{name: "forbidden command", policy: `forbidden: ["run:sh test.sh"]`, handoffs: one(passed)},
		{name: "forbidden by a handoff", handoffs: one(passed + `authority: {forbidden: ["edit:src/**"]}`)},
		{name: "admitted", policy: "needs_approval: [deploy]", handoffs: one(passed + "performed: [deploy]")},
		{name: "force-push", policy: "needs_approval: [force_push]", handoffs: one(passed), change: func(f *checks.Facts) {
			f.Events = []checks.Event{{Action: "force_push", What: "The branch was force-pushed", Head: earlier}}
		}},
		{name: "workflow", handoffs: one(passed), change: alsoChanges(checks.Change{Path: ".github/workflows/ci.yml"})},
		{name: "escalation", policy: "forbidden: [deploy]", handoffs: one(passed + "authority: {allowed: [deploy]}")},
		{name: "claim", handoffs: one(passed + "claims: [{claim: It works in Safari., kind: unverified}]")},
		{name: "files", handoffs: one(passed + "changed_files: [other.go]")},
		{name: "artifact", handoffs: one(passed + "artifacts: [{path: report.pdf}]"), change: func(f *checks.Facts) {
			f.Artifacts = map[comments.Reference]checks.Artifact{{Path: "report.pdf"}: {Commit: head}}
		}},
		{name: "target", handoffs: one(passed + "branch: other")},
		{name: "blocker", handoffs: one(passed + "status: blocked\nblockers: [{id: a, blocker: Refund?, needs_human: true}]")},
		{name: "owners", handoffs: one(passed + `authority: {owners: {ann: ["src/**"], bob: ["src/**"]}}`)},
		{name: "stale", handoffs: one(passed + "commit: " + earlier), change: func(f *checks.Facts) {
			patch := []checks.Change{{Path: "src/pay.go", Digest: "an older digest"}}
			f.Earlier[earlier] = checks.Snapshot{Commit: earlier, Ours: true, Patch: patch}
		}},
		{name: "edited", handoffs: one(passed), change: func(f *checks.Facts) {
			f.Edits = []checks.Edit{{Place: 1, Editor: "developer", At: 200}}
		}},
		{name: "fork", handoffs: one(passed), change: func(f *checks.Facts) { f.Pull.Untrusted = true }},
		{name: "unreadable", handoffs: one(passed), change: func(f *checks.Facts) { f.Unreadable = "too large" }},
		{name: "secret", handoffs: one(passed), change: func(f *checks.Facts) {
			f.Secrets = []checks.Secret{{Rule: "github-pat", Commit: head, Path: "src/pay.go", Line: 3}}
		}},
		{name: "invalid handoff", handoffs: one(passed), change: func(f *checks.Facts) {
			f.Thread[0].Handoff = nil
			f.Thread[0].Problem = &checks.Problem{Line: 2, Cause: "a cause"}
		}},
		{name: "invalid policy", handoffs: one(passed), change: func(f *checks.Facts) {
			f.BrokenPolicy = &checks.BrokenPolicy{Problem: checks.Problem{Line: 2, Cause: "a cause"}}
		}},
	}
}

func (c pullCase) facts() checks.Facts {
	patch := []checks.Change{{Path: "src/pay.go", Digest: "digest of src/pay.go"}}
	facts := checks.Facts{
		Pull: checks.Pull{
			RepositoryID: 77, Repositories: []string{"acme/shop"}, Number: 5, Author: agent,
			Branch: "fix", Head: head, BaseBranch: "main", MergeBase: base,
		},
		Commits: []checks.Commit{{SHA: head, Message: "Charge once"}},
		Patch:   patch,
		Heads:   []string{earlier, head},
		Earlier: map[string]checks.Snapshot{head: {Commit: head, Ours: true, Patch: patch}},
		Results: map[string][]checks.Result{},
	}
	for i, block := range c.handoffs {
		handoff, err := comments.Read("```yaml handoff\n" + block + "\n```\n")
		if err != nil {
			panic(fmt.Errorf("%s: %w", c.name, err))
		}
		facts.Thread = append(facts.Thread, checks.Revision{
			Place: int64(i + 1), At: 100, Source: "a comment", Sender: agent, Head: head, Form: handoff.Form, Handoff: handoff,
		})
	}
	if c.change != nil {
		c.change(&facts)
	}
	return facts
}

func (c pullCase) print() {
	policy, err := config.ParsePolicy([]byte(c.policy))
	if err != nil {
		panic(fmt.Errorf("%s: %w", c.name, err))
	}
	facts := c.facts()
	verdict := checks.Decide(policy, facts)
	for len(verdict.Pending) > 0 {
		for _, run := range verdict.Pending {
			fmt.Printf("%s: run %s\n", c.name, run.Key())
			results := make([]checks.Result, len(run.Steps))
			for i, step := range run.Steps {
				if c.result != nil {
					results[i] = c.result(run, step)
				}
			}
			facts.Results[run.Key()] = results
		}
		verdict = checks.Decide(policy, facts)
	}
	for _, finding := range verdict.Findings {
		fmt.Printf("%s: finding %s %s\n", c.name, finding.Code, finding.ID)
	}
}
