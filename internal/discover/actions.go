package discover

import (
	"cmp"
	"path"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/workflow"
)

var actionInput = regexp.MustCompile(`\{([\w-]+)=?([^}]*)\}`)

// commandOfAction is the check that a well-known action runs, and its folder. It is empty for any other action.
func commandOfAction(step workflow.Step) (script, dir string) {
	name, _, _ := strings.Cut(strings.ToLower(step.Uses), "@")
	for _, l := range ecosystem.All {
		if template, found := l.CheckActions[name]; found && step.With["install-only"] != "true" {
			script = actionInput.ReplaceAllStringFunc(template, func(written string) string {
				m := actionInput.FindStringSubmatch(written)
				return cmp.Or(step.With[m[1]], m[2])
			})
		}
	}
	return strings.Join(strings.Fields(script), " "), path.Clean(step.With["working-directory"])
}

// actionFiles lists what decides the work of an action in one of the repository's own folders.
func actionFiles(folder string) []string {
	if folder = path.Clean(folder); folder == "." {
		return []string{"action.yml", "action.yaml"}
	}
	return []string{folder}
}
