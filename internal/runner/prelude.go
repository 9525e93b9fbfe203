package runner

import (
	"fmt"
	"regexp"

	"github.com/handoff-gate/handoff/checks"
)

// plainBranch is a name that needs no quoting.
var plainBranch = regexp.MustCompile(`^\w[\w./-]*$`)

// prelude is shell code that runs ahead of a step's own, on the same line.
func prelude(run checks.Run, step checks.Step) (script string) {
	if step.CountTests {
		// Go lists its tests only when verbose.
		script += `export GOFLAGS="${GOFLAGS:+$GOFLAGS }-v"; `
	}
	if run.Graft.From != "" {
		// One file that no longer loads must not excuse the others.
		script += `export PYTEST_ADDOPTS="${PYTEST_ADDOPTS:-} --continue-on-collection-errors"; `
	}
	if plainBranch.MatchString(step.BaseBranch) {
		script += fmt.Sprintf(`for r in heads remotes/origin; do git update-ref refs/$r/%s %s 2>/dev/null || :; done; `, step.BaseBranch, step.Base)
	}
	return script
}
