package checks

import (
	"fmt"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/digest"
)

// A Member is one of a merge group's pull requests, as its own gate stands.
type Member struct {
	Number int `json:"number"`
	// Outcome is Pass wherever its gate lets it merge.
	Outcome Outcome `json:"outcome"`
	Exempt  bool    `json:"exempt,omitempty"`
	// Suites are its verdict's.
	Suites [][]comments.Check `json:"suites,omitempty"`
}

// passedSuites returns what a merge group must repeat: what passed, in order, with the steps that prepared it.
func passedSuites(suites []suite) (lists [][]comments.Check) {
	for _, s := range suites {
		var passed []comments.Check
		for _, c := range s {
			if c.passed() && c.ci == "" {
				passed = append(passed, comments.Check{Name: c.Name, Run: c.step.Script, Dir: c.Dir})
			}
		}
		if len(passed) > 0 {
			lists = append(lists, passed)
		}
	}
	return lists
}

// judgeGroup reruns the members' checks on the group's commit: work that passes alone can fail together.
func judgeGroup(d *decision) {
	var checks suite
	seen := map[string]bool{}
	for _, member := range d.facts.Group {
		switch member.Outcome {
		case Pass:
		case Running:
			d.waiting = true
		default:
			d.add(finding{
				code: checkFailed, subject: fmt.Sprint(member.Number), alwaysBlocks: true,
				title:   fmt.Sprintf("Pull request %d in this group is blocked", member.Number),
				message: fmt.Sprintf("The gate of pull request %d does not pass.", member.Number),
				fix:     "Clear its findings, and have a maintainer add it to the queue again.",
			})
		}
		for _, list := range member.Suites {
			key := digest.Of(list)
			if seen[key] {
				continue
			}
			seen[key] = true
			var s suite
			by := fmt.Sprintf("pull request %d, where it passes alone", member.Number)
			for _, check := range list {
				check.Result = "" // in a group, nothing is claimed
				s = append(s, requiredCheck(check, "", by))
			}
			collect(d, s)
			checks = append(checks, s...)
		}
	}
	d.verdict.Exempt = all(d.facts.Group, func(m Member) bool { return m.Exempt })
	for _, c := range checks {
		d.show(c)
		if len(d.verdict.Pending) == 0 && !c.passed() {
			evidence{decision: d}.judge(c)
		}
	}
}
