package checks

import (
	"fmt"
	"slices"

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
func passedSuites(suites ...suite) (all [][]comments.Check) {
	for _, s := range suites {
		var passed []comments.Check
		for _, t := range s {
			if t.head != nil && t.head.Passed() && t.ci == "" {
				passed = append(passed, comments.Check{Name: t.Name, Run: t.Run, Dir: t.Dir})
			}
		}
		if len(passed) > 0 {
			all = append(all, passed)
		}
	}
	return all
}

// judgeGroup reruns the members' checks on the group's commit: work that passes alone can fail together.
func (j *judge) judgeGroup() {
	var all suite
	seen := map[string]bool{}
	for _, member := range j.facts.Group {
		switch member.Outcome {
		case Pass:
		case Running:
			j.waiting = true
		default:
			j.find(finding{
				code: checkFailed, subject: fmt.Sprint(member.Number),
				title:   fmt.Sprintf("Pull request %d in this group is blocked", member.Number),
				message: fmt.Sprintf("The gate of pull request %d does not pass.", member.Number),
				fix:     "Clear its findings, and add it to the queue again.",
			})
		}
		for _, list := range member.Suites {
			if key := digest.Of(list); !seen[key] {
				seen[key] = true
				var s suite
				for _, check := range list {
					s = append(s, newTrial(check, fmt.Sprintf("pull request %d, where it passes alone", member.Number)))
				}
				j.gather(s)
				all = append(all, s...)
			}
		}
	}
	j.verdict.Exempt = !slices.ContainsFunc(j.facts.Group, func(m Member) bool { return !m.Exempt })
	for _, t := range all {
		if j.show(t); len(j.verdict.Pending) == 0 && t.failed() {
			j.judgeTrial(t, nil)
		}
	}
}
