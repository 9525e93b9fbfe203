package checks

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// lacking names what the step's failure says that the sandbox lacks, if it really does.
// Where tests failed, only their own errors count: the rest of the log may come from tests that passed.
func (r *Result) lacking() string {
	if len(r.failures()) == 0 {
		return r.Lacks
	}
	return cmp.Or(r.testsLack()...)
}

func (r *Result) testsLack() (names []string) {
	for _, f := range r.failures() {
		if f.Lacks != "" {
			names = append(names, f.Lacks)
		}
	}
	return names
}

func lackError(name string) environmentError {
	if path.IsAbs(name) {
		return environmentError{reason: "the sandbox has no " + code(name), fix: fixFile}
	}
	return environmentError{reason: code(name) + " is not installed", fix: fixTool}
}

// outputExplainsFailure reports whether what the head's output blames on the environment accounts for its failure.
func (c *checkState) outputExplainsFailure() bool {
	lacked := c.head.testsLack()
	refusedCalls := c.head.callsByTest()
	testsBlameSandbox := len(lacked) > 0 || len(refusedCalls) > 0
	if !testsBlameSandbox || c.head.Cause() != (Cause{}) {
		return !c.base.passesDespite(c.head)
	}
	// One test that lacks a program or a system call excuses no other that this pull request breaks.
	return all(c.head.failures(), func(f TestFailure) bool {
		mentioned := func(name string) bool { return strings.Contains(f.Message, name) }
		message := Result{Output: f.Message}
		lacksSomething := f.Lacks != "" || slices.ContainsFunc(lacked, mentioned) || refusedCalls[f.Name] != ""
		if lacksSomething || message.errorInOutput().reason != "" {
			return true
		}
		return c.base != nil && !slices.Contains(c.newlyFailing(), f.Name)
	})
}
