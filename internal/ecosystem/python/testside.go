package python

import (
	"path"
	"regexp"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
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
