package checks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
)

// earlierSuites returns the earlier handoffs' lists that hold a check which nothing runs any more.
// Each is kept in order, up to its last such check, since one step may prepare the next.
func earlierSuites(rules authority, current suite) []suite {
	if rules.verdict.Current == nil {
		return nil
	}
	roles := map[string]role{}
	for _, c := range current {
		roles[c.id()] = roleCurrent
	}
	var suites []suite
	for _, revision := range slices.Backward(rules.history.validRevisions()) {
		s := rules.permittedSuite(revision)
		end := 0
		for i, c := range s {
			c.role = roleDropped
			if c.Result == comments.NotRun {
				c.role = roleDroppedNotRun
			}
			// A later not_run does not hide an earlier result.
			later, seen := roles[c.id()]
			covered := seen && (later != roleDroppedNotRun || c.role == roleDroppedNotRun)
			if covered || !c.verifies() {
				c.role = rolePreparation
				continue
			}
			roles[c.id()] = c.role
			end = i + 1
		}
		if end > 0 {
			suites = append(suites, s[:end])
		}
	}
	return suites
}

// judgeDropped accepts dropping a check that passes, needs what the sandbox lacks, or does
// no better on the base. It reports whether the check still counts as evidence.
func (e evidence) judgeDropped(c *checkState) bool {
	if c.role == roleDropped && c.proves() {
		// It still speaks for the work, as when a reviewer hands off with no checks of its own.
		e.show(c)
		return true
	}
	if c.role == rolePreparation || !c.failed() {
		return false
	}
	switch {
	case c.head.Cause().Kind.neverStarted():
		if !e.enforces(checkDropped) {
			return false
		}
		e.add(e.couldNotRun(c))
	case c.excusedOnlyByBase():
		if c.baseHasSameCause() {
			return false
		}
		e.add(e.droppedFinding(c, "still does not finish", e.explain(c.head).reason))
	case c.mayBeRealFailure() && !c.blockedByEnvironment() && !c.failureIsOld() && !e.namesRenamedFile(c):
		e.add(e.droppedFinding(c, "still fails", "it "+c.failure()))
	default:
		return false
	}
	e.show(c)
	return false
}

func (e evidence) droppedFinding(c *checkState, state, detail string) finding {
	return c.finding(checkDropped, brief(c.Run)+" "+state+", and was left out of the latest handoff",
		fmt.Sprintf("An earlier handoff recorded %s. The latest one does not, and %s.%s",
			code(c.Run), detail, e.baseProblem(c)),
		"Fix the failure and record the check again, or ask a maintainer to approve dropping it.")
}

// namesRenamedFile reports whether the check fails only because a file that it names has moved.
func (e evidence) namesRenamedFile(c *checkState) bool {
	return c.head.didNotLoad() && slices.ContainsFunc(e.facts.Patch, func(change Change) bool {
		stem := strings.TrimSuffix(path.Base(change.Path), path.Ext(change.Path))
		return change.RenamedTo != "" && strings.Contains(c.Run, stem)
	})
}
