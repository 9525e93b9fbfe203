package checks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/shell"
)

// earlierSuites returns the earlier handoffs' lists that hold a check which nothing runs any more.
// Each is kept in order, up to its last such check, since one step may prepare the next.
func (j *judge) earlierSuites(current suite) []suite {
	if j.verdict.Current == nil {
		return nil
	}
	covered := map[[2]string]bool{}
	for _, t := range current {
		covered[[2]string{t.Run, t.Dir}] = true
	}
	var suites []suite
	for _, revision := range slices.Backward(j.facts.Thread) {
		if revision.Handoff == nil {
			continue
		}
		s, end := j.permittedSuite(&revision), 0
		for i, t := range s {
			key := [2]string{t.Run, t.Dir}
			t.earlier = true
			t.dropped = !covered[key] && t.purpose == shell.Verifies && t.Result != comments.NotRun
			if t.dropped {
				covered[key], end = true, i+1
			}
		}
		if end > 0 {
			suites = append(suites, s[:end])
		}
	}
	return suites
}

// judgeDropped lets a check go quietly if it passes, cannot run here, or fails on the base too.
func (j *judge) judgeDropped(t *trial) {
	if t.dropped && t.proves() {
		// It still speaks for the work, as when a reviewer hands off with no checks of its own.
		j.judgeOldTests(t)
		t.Result = ""
		j.show(t)
	}
	if !t.dropped || !t.failed() || j.namesRenamed(t) || t.obstacle().cause != "" || t.baseFailsToo() || t.head.ranNoTest() {
		return
	}
	j.find(t.finding(checkDropped, brief(t.Run)+" still fails, and was left out of the latest handoff",
		fmt.Sprintf("An earlier handoff recorded %s. The latest one does not, and it %s.", code(t.Run), t.failure()),
		"Fix the failure and record the check again, or ask a maintainer to approve dropping it."))
	t.Result = ""
	j.show(t)
}

// namesRenamed reports whether the check fails only because a file that it names has moved.
func (j *judge) namesRenamed(t *trial) bool {
	return t.head.didNotLoad() && slices.ContainsFunc(j.facts.Patch, func(c Change) bool {
		return c.RenamedTo != "" && strings.Contains(t.Run, strings.TrimSuffix(path.Base(c.Path), path.Ext(c.Path)))
	})
}
