package hooksetup

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Copilot's cloud agent runs the job of this name, from this file, before it starts.
const (
	copilotSetupJob  = "copilot-setup-steps"
	copilotSetupPath = ".github/workflows/copilot-setup-steps.yml"
)

const emptyWorkflow = `name: Copilot setup steps
on: workflow_dispatch
jobs:
  ` + copilotSetupJob + `:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
`

// addCopilotStep only inserts lines, so the file keeps its comments and layout.
func addCopilotStep(setup string) func(text string) (string, error) {
	// A step that fails would have Copilot skip the project's own.
	step := func(indent string) string {
		lines := []string{"- name: Install Handoff", "  continue-on-error: true", "  run: |", "    " + setup}
		return indent + strings.Join(lines, "\n"+indent) + "\n"
	}
	return func(text string) (string, error) {
		if strings.TrimSpace(text) == "" {
			return emptyWorkflow + step("      "), nil
		}
		var workflow struct {
			Jobs map[string]struct{ Steps yaml.Node }
		}
		if err := yaml.Unmarshal([]byte(text), &workflow); err != nil {
			return "", fmt.Errorf("it is not a valid workflow: %w", err)
		}
		steps := workflow.Jobs[copilotSetupJob].Steps
		if slices.ContainsFunc(steps.Content, installsHandoff) {
			return text, nil
		}
		lines := strings.SplitAfter(text, "\n")
		if steps.Kind != yaml.SequenceNode || !strings.HasPrefix(strings.TrimSpace(lines[steps.Line-1]), "-") {
			return "", errors.New("it has no job " + copilotSetupJob +
				" with a plain list of steps. Add this one:\n" + step("  "))
		}
		indent, _, _ := strings.Cut(lines[steps.Line-1], "-")
		at := steps.Line - 1
		for strings.HasPrefix(strings.TrimSpace(lines[at-1]), "#") { // these belong to the first step
			at--
		}
		return strings.Join(slices.Insert(lines, at, step(indent)), ""), nil
	}
}

func installsHandoff(node *yaml.Node) bool {
	var step struct{ Run string }
	return node.Decode(&step) == nil && namesHandoff.MatchString(step.Run)
}
