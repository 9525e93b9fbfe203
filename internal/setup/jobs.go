package setup

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/workflow"
)

var (
	variableUse       = regexp.MustCompile(`\$\w+|\$\{\w+\}`)
	unknownExpression = regexp.MustCompile(`\$\{\{.*?\}\}`)
)

// Jobs reads what the workflows of a tree do on Linux when they check code.
func Jobs(tree *lang.Tree) (jobs []lang.Job) {
	read := func(file string) []byte { return tree.Read(".", file) }
	for _, file := range tree.Files {
		if !workflow.IsWorkflow(file) {
			continue
		}
		loaded, err := workflow.Load(file, read)
		if err != nil || !loaded.ChecksCode() {
			continue // GitHub would not run a broken one either
		}
		// The combinations of a matrix differ little in what they install.
		seen := map[string]bool{}
		for _, job := range loaded.Jobs {
			if (job.OS == "" || job.OS == "Linux") && !seen[job.ID] {
				seen[job.ID] = true
				jobs = append(jobs, readJob(tree, job))
			}
		}
	}
	return jobs
}

func readJob(tree *lang.Tree, from workflow.Job) (job lang.Job) {
	var scripts []lang.Check
	for _, step := range from.Steps {
		if step.Uses != "" {
			name, ref, _ := strings.Cut(step.Uses, "@")
			job.Actions = append(job.Actions, lang.Action{Name: strings.ToLower(name), Ref: ref, With: step.With})
			continue
		}
		script := variableUse.ReplaceAllStringFunc(step.Run, func(use string) string {
			if value, known := step.Env[strings.Trim(use, "${}")]; known {
				return value
			}
			return use
		})
		// The shell could not parse an expression whose value is not known.
		script = unknownExpression.ReplaceAllLiteralString(script, "$UNKNOWN")
		scripts = append(scripts, lang.Check{Dir: step.Dir, Script: script})
	}
	job.Calls = callsOf(tree, reachableScripts(tree, scripts)...)
	return job
}
