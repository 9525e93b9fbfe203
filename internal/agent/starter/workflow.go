package starter

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/handoff-gate/handoff/internal/discover"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/workflow"
)

const workflowStart = `# Handoff reruns what a coding agent says about its pull request. Require the job "handoff" to block merges.
name: Handoff

on:
  pull_request:
    types: [opened, edited, reopened, synchronize, ready_for_review]
  pull_request_review:
    types: [submitted, dismissed]
  merge_group:

permissions:
  checks: read
  contents: read
  deployments: read
  pull-requests: read

concurrency:
  group: handoff-${{ github.event_name }}-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

`

func workflowText(job workflow.Written) ([]byte, error) {
	text := bytes.NewBufferString(workflowStart)
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	if err := encoder.Encode(map[string]map[string]workflow.Written{"jobs": {"handoff": job}}); err != nil {
		return nil, fmt.Errorf("write the workflow: %w", err)
	}
	return text.Bytes(), nil
}

func plainNode(text string) yaml.Node { return yaml.Node{Kind: yaml.ScalarNode, Value: text} }

// A jobWriter turns the repository's test job into Handoff's.
type jobWriter struct {
	workflow.Written
	// remarks say what the user should look at.
	remarks []string
}

// actionJob takes a nil model for a repository that has no test job.
func actionJob(
	model *discover.TestJob, read func(string) []byte, uses string,
) (workflow.Written, []string, error) {
	w := &jobWriter{}
	handoff := workflow.WrittenStep{Uses: plainNode(uses), With: map[string]yaml.Node{}}
	if model == nil {
		w.RunsOn = plainNode("ubuntu-latest")
		handoff.With["install"] = plainNode("true")
		w.remarkf("No workflow tests this repository on Linux or macOS, so Handoff will install the dependencies.")
		w.remarkf("If you add steps that do so, remove `install: true`.")
	} else {
		var err error
		if w.Written, err = model.Written(read); err != nil {
			return workflow.Written{}, nil, err
		}
		w.remarkf("Its setup is that of the job %q in %s.", model.Name, model.Files[len(model.Files)-1])
		handoff.Env = w.checkVariables(w.Steps[model.Tests().Index].Env)
		w.Steps = w.setupSteps(model.Setup)
		w.remarkOn(model)
	}
	if folder, isSet := w.completeCheckout().With["path"]; isSet {
		handoff.With["path"] = folder
	}
	w.Steps = append(w.Steps, handoff)
	return w.Written, w.remarks, nil
}

func (w *jobWriter) remarkf(format string, args ...any) {
	w.remarks = append(w.remarks, fmt.Sprintf(format, args...))
}

// remarkOn names what a copy of the job does not settle.
func (w *jobWriter) remarkOn(model *discover.TestJob) {
	if len(model.Others) > 0 {
		w.remarkf("These jobs run tests too: %s. If Handoff is to run theirs, add their setup steps.",
			strings.Join(model.Others, ", "))
	}
	if !w.Container.IsZero() {
		w.remarkf("Its container must have bash, curl and git before the checkout.")
	}
	tests := model.Tests()
	if strings.Contains(tests.Shell, " ") || exportsVariable.MatchString(tests.Run) {
		w.remarkf("The tests' own shell or script sets up their environment. Handoff's step does not get that, " +
			"unless an earlier step writes it to GITHUB_ENV and GITHUB_PATH.")
	}
	if workflow.NeedsSecret(workflow.Written{Steps: w.Steps, Services: w.Services, Container: w.Container}) {
		w.remarkf("The setup uses secrets. A handoff's commands can read whatever it leaves on the machine.")
	}
	if model.HasPermissions {
		w.remarkf("The workflow only reads. If the setup needs another of that job's permissions, add it.")
	}
}

var exportsVariable = regexp.MustCompile(`(?m)^\s*(export|source) `)

// needsOtherJob matches what only an earlier job of the same workflow can give.
var needsOtherJob = regexp.MustCompile(`\bneeds\.[\w-]+\.(outputs|result)|actions/download-artifact@`)

// checkVariables gives the checks the test step's variables, and no secret: a handoff chooses their commands.
func (w *jobWriter) checkVariables(ofTests map[string]yaml.Node) map[string]yaml.Node {
	maps.DeleteFunc(w.Env, func(_ string, value yaml.Node) bool { return needsOtherJob.MatchString(value.Value) })
	all := map[string]yaml.Node{}
	maps.Copy(all, w.Env)
	maps.Copy(all, ofTests)
	env := map[string]yaml.Node{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		value, isOfTests := ofTests[name]
		switch {
		case workflow.NeedsSecret(all[name]):
			w.remarkf("The checks do not get %s, which holds a secret.", name)
			if _, isOfJob := w.Env[name]; isOfJob {
				env[name] = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str"}
			}
		case isOfTests && !needsOtherJob.MatchString(value.Value):
			env[name] = value
		}
	}
	return env
}

// setupSteps leaves out the tests and the linters. Handoff runs those itself, and compares a failure with the base.
func (w *jobWriter) setupSteps(setup []discover.SetupStep) (steps []workflow.WrittenStep) {
	for _, found := range setup {
		step := w.Steps[found.Index]
		if !found.MaySkip {
			step.If = ""
		}
		if found.FirstCheck != "" {
			step.Run = partBefore(step.Run, found.FirstCheck)
			step.Name = ""
			if step.Run == "" {
				continue
			}
		}
		if text, _ := yaml.Marshal(step); needsOtherJob.Match(text) {
			w.remarkf("The step %q needs another job, and was left out.", cmp.Or(step.Name, step.Uses.Value, step.Run))
			continue
		}
		steps = append(steps, step)
	}
	return steps
}

// partBefore returns the commands of a script before one of its statements. It is empty if none is worth running.
func partBefore(script, statement string) string {
	// The statement may have its expressions filled in, so its first words must do.
	start := strings.Fields(statement)
	for ; len(start) > 0; start = start[:len(start)-1] {
		pattern := `(?m)(^|&&|;)[ \t]*(\w+=\S* +)*` + regexp.QuoteMeta(strings.Join(start, " ")) + `(\s|;|$)`
		at := regexp.MustCompile(pattern).FindStringIndex(script)
		if at == nil {
			continue
		}
		before := strings.TrimRight(script[:at[0]], " \t\n&\\")
		for strings.HasPrefix(strings.TrimSpace(before[strings.LastIndex(before, "\n")+1:]), "#") {
			before = before[:max(0, strings.LastIndex(before, "\n"))]
		}
		doesSomething := func(s shell.Statement) bool { return shell.PurposeOf(s.Text) != shell.Looks }
		if slices.ContainsFunc(shell.Statements(workflow.MaskExpressions(before), "."), doesSomething) {
			return before
		}
		break
	}
	return ""
}

// completeCheckout returns the step that checks the repository out, and adds one if there is none.
func (w *jobWriter) completeCheckout() *workflow.WrittenStep {
	at := slices.IndexFunc(w.Steps, func(step workflow.WrittenStep) bool {
		_, isOfOther := step.With["repository"]
		return strings.HasPrefix(step.Uses.Value, "actions/checkout@") && !isOfOther
	})
	if at < 0 {
		w.Steps = slices.Insert(w.Steps, 0, workflow.WrittenStep{Uses: plainNode("actions/checkout@v4")})
		at = 0
	}
	step := &w.Steps[at]
	if step.With == nil {
		step.With = map[string]yaml.Node{}
	}
	// That name is empty for a review and for a merge group.
	if strings.Contains(step.With["ref"].Value, "github.head_ref") {
		delete(step.With, "ref")
	}
	step.With["fetch-depth"] = plainNode("0")
	mayFetch := func(s workflow.WrittenStep) bool { return shell.Runs(workflow.MaskExpressions(s.Run), "git") }
	if !slices.ContainsFunc(w.Steps, mayFetch) {
		step.With["persist-credentials"] = plainNode("false")
	}
	return step
}
