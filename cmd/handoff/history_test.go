package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/browser"
	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/receipt"
)

func TestBrowserHistory(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newShop(t)
	hub, server := s.bed.Hub, must(s.bed.Serve(s.ctx, "data", "HANDOFF_SWEEP_INTERVAL=1s"))
	defer func() { must(0, server.Stop()) }()
	builder, maintainer := hub.User("builder"), hub.User("maintainer")
	s.repo.SetRole(maintainer, "admin")
	hub.SignInAs(maintainer)
	list := server.URL + "/r/acme/shop"
	pageOf := func(pull *fakehub.Pull) string { return fmt.Sprint(list, "/pull/", pull.Number) }
	push := func(name, path, text string) {
		must(s.repo.Push(fakehub.Commit{Branch: "claude/" + name, Author: builder, Write: map[string]string{path: text}}))
	}
	handoff := func(fields string) string { return "```yaml handoff\n" + fields + "\n```" }
	isListedOnce := func(r reader, name string, pieces ...string) {
		r.Helper()
		s.until("the list had "+name, func() bool {
			text := r.opens(list+"?q="+name, http.StatusOK)
			return strings.Contains(strings.Join(strings.Fields(text), " "), strings.Join(pieces, ""))
		})
		r.holds(`document.querySelectorAll("#pulls > li").length == 1`)
	}

	tab := browser.Start(t)
	step := func(name string, run func(reader)) { t.Run(name, func(t *testing.T) { run(reader{t, tab}) }) }

	step("an older commit's link shows that verdict and its log", func(r reader) {
		pull := s.open("older", "echo the first try; test -f mended")
		failed := s.await(pull, "failure")
		push("older", "mended", "yes")
		s.await(pull, "success")
		r.opens(failed.DetailsURL, http.StatusOK, "This is an earlier verdict")
		r.shows("#verdict", "Blocked")
		r.shows("#log-0", "the first try", "exit status 1")
		r.clicks("#outdated a")
		r.shows("#verdict", "Passed")
	})

	step("closing cancels a check", func(r reader) {
		pull := s.open("dropped", "echo started; sleep 600")
		s.await(pull, "in_progress")
		r.opens(pageOf(pull), http.StatusOK)
		r.shows("#live", "started")
		pull.Close(maintainer)
		r.shows("#verdict", "Cancelled")
		r.lacks("main", "Running")
		r.sees("started")
		isListedOnce(r, "dropped", "Closed", "Cancelled")
	})

	step("an approval lapses, and a closed pull request asks for nothing", func(r reader) {
		pull := s.open("lapses", "test -f total")
		s.await(pull, "success")
		push("lapses", ".github/workflows/ci.yml", "on: push\n")
		gate := s.await(pull, "action_required")
		must(0, s.repo.Press(maintainer, gate.ID, "approve"))
		s.await(pull, "success")
		push("lapses", ".github/workflows/ci.yml", "on: pull_request\n")
		s.await(pull, "action_required")
		r.opens(pageOf(pull), http.StatusOK)
		r.shows(".approvals", "maintainer approved", "ci.yml", gate.HeadSHA[:7], "Lapsed")
		r.holds(`document.querySelector(".approvals time")`)

		pull.Close(maintainer)
		r.shows("#state", "Closed")
		r.lacks("#verdict", "Needs review")
		isListedOnce(r, "lapses", "Closed", "Did not pass")
	})

	step("each handoff shows all that it said", func(r reader) {
		pull := s.open("chain", "test -f total")
		for range 2 {
			pull.AddComment(builder, handoff(`{brief: Go on, next: {forbidden: ["edit:total"]}}`))
		}
		pull.AddComment(builder, handoff(`{brief: Mine, authority: {owners: {builder: ["**"]}}}`))
		for i := range 22 {
			pull.AddComment(builder, handoff(fmt.Sprintf("brief: Turn %d. %s", i, strings.Repeat("And so on. ", 150))))
		}
		r.opens(pageOf(pull), http.StatusOK)
		r.shows(".timeline", "Turn 0.", "Turn 21.", "Owners", "builder: **")
		r.holds(`document.querySelector(".timeline").textContent.split("edit:total").length == 3`)
	})

	step("an override says who and why", func(r reader) {
		pull := s.open("overridden", "echo no; exit 1")
		s.await(pull, "failure")
		pull.AddComment(maintainer, "/handoff override "+pull.Head()+" the test is wrong")
		s.await(pull, "success")
		r.opens(pageOf(pull), http.StatusOK)
		r.shows("#verdict", "Overridden", "maintainer overrode", "the test is wrong")
		r.lacks("#verdict", "Passed")
		isListedOnce(r, "overridden", "Open", "Overridden")
	})

	step("the warning goes when the ruleset comes", func(r reader) {
		s.repo.Unpin()
		pull := s.open("ruleset", "test -f total")
		s.await(pull, "success")
		r.opens(pageOf(pull), http.StatusOK)
		r.shows("main", "does not stop a merge")
		s.repo.Protect(fakehub.Protection{Rulesets: []int64{fakehub.AppID}})
		s.until("the warning went", func() bool {
			return !strings.Contains(r.opens(pageOf(pull), http.StatusOK), "does not stop a merge")
		})
	})

	step("a forbidden merge is on the page, in the receipt and in the list", func(r reader) {
		push("merges", "merges.txt", "yes")
		body := handoff("verification: [test -f total]\nauthority: {forbidden: [merge]}")
		pull := must(s.repo.OpenPull(fakehub.NewPull{Author: builder, Branch: "claude/merges", Title: "merges", Body: body}))
		s.await(pull, "success")
		r.opens(pageOf(pull), http.StatusOK)
		must(0, pull.Merge(builder))
		r.shows("main", "Merged by builder", "Did not pass", "forbidden_action")
		address := evaluate[string](r, `document.querySelector("a[href^='/receipts/']").href`)
		_, envelope, _ := strings.Cut(fetchPage(address), " ")
		if signed := must(receipt.Read([]byte(envelope))); signed.Verdict != "blocked" || !signed.Merged {
			r.Errorf("the receipt says %s, merged: %t", signed.Verdict, signed.Merged)
		}
		isListedOnce(r, "merges", "Merged", "Did not pass")
	})
}
