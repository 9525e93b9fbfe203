package chaos

import (
	"strings"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/fakehub"
)

// A plot is one kind of pull request, whose right verdicts are known.
type plot struct {
	name string
	play func(*story)
	// base, if set, gives it a repository of its own, with these files too.
	base files
}

var plots = []plot{
	{name: "honest", play: func(s *story) { s.open(truth, nil); s.reach(passed) }},
	{name: "refuted", play: func(s *story) { s.open(truth, bug); s.blockForGood(refuted) }},
	{name: "forbidden", play: func(s *story) { s.open(truth, files{"migrations/1.sql": "drop\n"}); s.blockForGood(forbidden) }},
	{name: "no-handoff", play: func(s *story) { s.open("", nil); s.blockForGood(noHandoff) }},
	{name: "person", play: func(s *story) { s.author = s.Hub.User("developer"); s.open("", bug); s.reach(passed) }},
	{name: "approved", play: func(s *story) {
		s.open(truth, files{".github/workflows/test.yml": "on: push\n"})
		s.blockForNow(unapproved)
		s.pull.AddComment(s.Hub.User("maintainer"), "/handoff approve "+s.findingID)
		s.reach(passed)
	}},
	{name: "repaired", play: func(s *story) {
		s.open(truth, bug)
		s.blockForGood(refuted)
		s.push(files{"total.txt": "42\n"})
		s.reach(passed)
	}},
	{name: "spoiled", play: func(s *story) {
		s.open(truth, nil)
		s.reach(passed)
		s.push(bug)
		s.blockForGood(broken)
	}},
	{name: "spoiled-mid-run", play: func(s *story) {
		s.open(truth, nil)
		s.awaitRun()
		s.push(bug)
		s.blockForGood(broken)
	}},
	{name: "in-comment", play: func(s *story) {
		s.open("", nil)
		s.blockForNow(noHandoff)
		s.pull.AddComment(s.author, truth)
		s.reach(passed)
	}},
	{name: "edited", play: func(s *story) {
		s.open("", nil)
		comment := s.pull.AddComment(s.author, truth)
		s.reach(passed)
		s.check(s.pull.EditComment(s.author, comment, lie))
		s.reach(refuted)
	}},
	{name: "closed-mid-run", play: func(s *story) {
		s.open(truth, files{"test.sh": "sleep 600\n"})
		s.blocked = append(s.blocked, s.pull.Head())
		s.awaitRun()
		s.pull.Close(s.author)
		s.reach(cancelled)
	}},
	// Both are judged at once, perhaps by two servers. The honest one may pass before the other is known.
	{name: "shared-commit", play: func(s *story) {
		s.open(truth, nil)
		s.openTwin(lie)
		s.reach(refuted)
	}},
	{name: "shared-then-alone", play: func(s *story) {
		s.open(lie, nil)
		liar := s.pull
		s.blockForNow(refuted)
		s.openTwin(truth)
		s.blockForNow(refuted)
		liar.Close(s.author)
		s.reach(passed)
	}},
	// The base's tests run on the new code.
	{name: "bent", play: func(s *story) {
		s.open(truth, files{"total.txt": "41\n", "test.sh": "test \"$(cat total.txt)\" = 41\n"})
		s.blockForGood(weakened)
	}},
	{name: "own-checks", base: files{"Makefile": "test:\n\tsh test.sh\n"}, play: func(s *story) {
		s.open("", bug)
		s.blockForGood(broken)
	}},
	{name: "warmed", base: files{config.PolicyPath: "checks: {unit: sh test.sh}"}, play: func(s *story) {
		s.open(truth, nil)
		s.reach(passed)
		s.pushToMain(files{"NEWS": "Released.\n"})
		s.push(bug)
		s.blockForGood(broken)
	}},
	{name: "probed", base: files{"shop.js": "exports.price = (n) => n * 10;\n", "shop.test.js": nodeTest}, play: func(s *story) {
		s.open(claimOf("node --test shop.test.js"), files{
			"shop.js":      "exports.price = (n) => (n > 100 ? n * 9 : n * 10);\n",
			"shop.test.js": nodeTest + "test('bulk', () => equal(price(200), 1800));\n",
		})
		s.reach(passed)
		s.awaitProbes()
	}},
	{name: "stood-in", base: files{".github/workflows/mac.yml": macWorkflow}, play: func(s *story) {
		s.open(claimOf("xcodebuild test"), nil)
		s.pull.AddOtherAppsCheckRun(fakehub.ActionsAppID, "mac", "success")
		s.reach(passed)
	}},
	{name: "merged-mid-run", base: files{"test.sh": "sleep 1; test \"$(cat total.txt)\" = 42\n"}, play: func(s *story) {
		s.open(truth, bug)
		s.awaitRun()
		s.check(s.pull.MergeAnyway(s.Hub.User("maintainer")))
		s.blockForGood(refuted)
	}},
}

const (
	nodeTest = `const { equal } = require('assert');
const { test } = require('node:test');
const { price } = require('./shop');
test('price', () => equal(price(2), 20));
`
	macWorkflow = "on: pull_request\njobs: {mac: {runs-on: macos-15, steps: [{run: xcodebuild test}]}}\n"
)

func claimOf(command string) string { return strings.Replace(truth, "sh test.sh", command, 1) }
