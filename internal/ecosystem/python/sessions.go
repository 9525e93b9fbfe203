package python

import (
	"cmp"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	runsSessions   = regexp.MustCompile(`^(python[\d.]* -m )?[tn]ox( |$)`)
	chosenSessions = regexp.MustCompile(` (?:-e|-s|--sessions?)[ =]?([\w,.-]+)`)
	sessionKinds   = map[string]lang.Kind{
		"mypy": lang.Types, "pyright": lang.Types, "typing": lang.Types, "docs": lang.Build,
		"flake8": lang.Lint, "ruff": lang.Lint, "style": lang.Lint, "linters": lang.Lint, "pre-commit": lang.Lint,
	}
)

// kindOf reads the environments of tox or the sessions of nox. One whose name says nothing, like py312, runs tests.
func kindOf(call lang.Invocation) (lang.Kind, bool) {
	if !runsSessions.MatchString(call.Line) {
		return 0, false
	}
	m := chosenSessions.FindStringSubmatch(call.Line)
	if m == nil {
		return lang.Test, true
	}
	var kind lang.Kind
	for name := range strings.SplitSeq(m[1], ",") {
		kind |= cmp.Or(sessionKinds[name], lang.KindOfName(name), lang.Test)
	}
	return kind, true
}
