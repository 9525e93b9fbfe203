package python

import (
	"path"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// checkSections are the parts of a manifest that decide what its checks do.
var checkSections = regexp.MustCompile(`^(tool[.:])?(pytest|coverage|tox|mypy|(based)?pyright|ty|ruff|flake8|pylint|` +
	`pycodestyle|black|isort|poe|taskipy|hatch\.envs|pdm\.scripts)\b`)

// withTestSide leaves the dependencies as they are, so that the manifest still agrees with its lock file.
func withTestSide(file string, code, tests []byte) ([]byte, bool) {
	if !lang.OneOf(path.Base(file), "pyproject.toml setup.cfg") {
		return nil, false
	}
	return lang.WithSections(checkSections, code, tests), true
}

var examples = lang.ExamplePattern{
	Documented: regexp.MustCompile(`(?m)^[ \t]*(?:async +)?(?:def|class) +(?P<name>\w+)(?s:.*?):[ \t]*(?:#.*)?\r?\n` +
		`(?P<doc>(?:[ \t]*r?(?:` + longText + `)[ \t]*\r?\n)?)`),
	// An example ends at an empty line, or with its docstring.
	Example: regexp.MustCompile(`(?m)^[ \t]*>>> .*\n(?:[ \t]*(?:[^\s"']|"[^"]|'[^']).*\n)*`),
	Margin:  regexp.MustCompile(`(?m)^[ \t]*(>>>|\.\.\.) `),
}
