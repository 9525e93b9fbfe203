package workflow

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"
)

// An expander lists the jobs of a workflow, and of those that it calls.
type expander struct {
	read  func(file string) []byte
	event string
	jobs  []Job
	// looked counts the jobs and the calls, since calls within matrices multiply.
	looked int
}

// A caller is the job that calls a reusable workflow. For the workflow that GitHub starts, it only has files.
type caller struct {
	id, name, variant string
	// unnamed is set if the job's name is not known.
	unnamed bool
	files   []string
	needs   []string
	inputs  scope
}

func (e *expander) expand(tree *actionlint.Workflow, from caller) {
	outer := scope{"github.event_name": e.event, "github.workspace": "."}
	if call, ok := tree.FindWorkflowCallEvent(); ok {
		for _, input := range call.Inputs {
			outer["inputs."+input.ID] = text(input.Default)
		}
	}
	maps.Copy(outer, from.inputs)
	for _, id := range inFileOrder(tree.Jobs, func(job *actionlint.Job) *actionlint.Pos { return job.Pos }) {
		job := tree.Jobs[id]
		if outer.condition(job.If).isFalse() {
			continue
		}
		if job.Strategy == nil || job.Strategy.Matrix == nil {
			e.addJob(tree, job, outer, from.nested(job, outer, nil))
			continue
		}
		all, ok := combinations(job.Strategy.Matrix)
		if !ok {
			identity := from.nested(job, outer, nil)
			identity.unnamed = true
			e.addJob(tree, job, outer, identity)
		}
		for _, c := range all {
			s := c.scope(outer)
			e.addJob(tree, job, s, from.nested(job, s, c))
		}
	}
}

// nested identifies one job of the called workflow.
func (from caller) nested(job *actionlint.Job, s scope, c combination) caller {
	written := cmp.Or(text(job.Name), text(job.ID))
	name := strings.TrimSpace(s.fill(written))
	// GitHub adds the matrix's values only to a name that uses none of them.
	if suffix := s.fill(c.nameSuffix()); suffix != "" && !strings.Contains(written, "matrix.") {
		name += " (" + suffix + ")"
	}
	id := text(job.ID)
	if from.id != "" {
		name = from.name + " / " + name
		id = from.id + "/" + id
	}
	needs := slices.Clone(from.needs)
	for _, needed := range job.Needs {
		needs = append(needs, path.Join(from.id, needed.Value))
	}
	return caller{
		id: id, name: name, variant: from.variant + c.variant(), files: from.files, needs: needs,
		unnamed: from.unnamed || HasExpression(name),
	}
}

func (e *expander) addJob(tree *actionlint.Workflow, job *actionlint.Job, s scope, identity caller) {
	e.looked++
	if e.looked > maxJobs {
		return
	}
	if job.WorkflowCall != nil {
		e.addCalled(job.WorkflowCall, s, identity)
		return
	}
	added := Job{
		ID: identity.id, Variant: identity.variant, Files: identity.files, OS: systemOf(job.RunsOn, s),
		Needs: identity.needs, Deploys: job.Environment != nil, HasServices: job.Services != nil || job.Container != nil,
	}
	added.HasPermissions = asksForMore(cmp.Or(job.Permissions, tree.Permissions))
	added.key = text(job.ID)
	added.given = s.only("matrix", "inputs")
	if !identity.unnamed {
		added.Name = identity.name
	}
	if added.OS != "" {
		s = s.with("runner.os", added.OS)
	}
	defaults := Step{Dir: ".", Env: map[string]string{}, MayFail: s.mayBeTrue(job.ContinueOnError)}
	s = defaults.addEnv(job.Env, defaults.addEnv(tree.Env, s))
	for _, d := range []*actionlint.Defaults{tree.Defaults, job.Defaults} {
		if d != nil && d.Run != nil {
			defaults.setShellAndDir(d.Run.Shell, d.Run.WorkingDirectory, s)
		}
	}
	for i, step := range job.Steps {
		defaults.Index = i
		if read, runs := readStep(step, defaults, s); runs {
			added.Steps = append(added.Steps, read)
		}
	}
	e.jobs = append(e.jobs, added)
}

func asksForMore(permissions *actionlint.Permissions) bool {
	if permissions == nil {
		return false
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(permissions.Scopes)), func(name string) bool {
		return name != "contents"
	})
}

// addCalled adds nothing for a workflow of another repository.
func (e *expander) addCalled(call *actionlint.WorkflowCall, s scope, identity caller) {
	file, isLocal := strings.CutPrefix(text(call.Uses), "./")
	if !isLocal || len(identity.files) > maxCallDepth {
		return
	}
	tree, err := parse(e.read(file))
	if err != nil {
		return // GitHub would not run it either
	}
	identity.files = append(slices.Clone(identity.files), file)
	identity.inputs = scope{}
	for name, input := range call.Inputs {
		identity.inputs["inputs."+name] = s.fill(text(input.Value))
	}
	e.expand(tree, identity)
}

func systemOf(runner *actionlint.Runner, s scope) string {
	if runner == nil {
		return ""
	}
	labels := text(runner.LabelsExpr)
	for _, label := range runner.Labels {
		labels += " " + label.Value
	}
	labels = strings.ToLower(s.fill(labels))
	switch {
	case HasExpression(labels):
		return ""
	case strings.Contains(labels, "windows"):
		return "Windows"
	case strings.Contains(labels, "macos"):
		return "macOS"
	case strings.Contains(labels, "ubuntu"), strings.Contains(labels, "linux"):
		return "Linux"
	}
	return ""
}

// readStep reports false for a step that never runs.
func readStep(written *actionlint.Step, defaults Step, s scope) (Step, bool) {
	step := defaults
	step.Env = maps.Clone(defaults.Env)
	s = step.addEnv(written.Env, s)
	runs := s.condition(written.If)
	step.Name = s.fill(text(written.Name))
	step.MaySkip = !runs.known
	step.MayFail = step.MayFail || s.mayBeTrue(written.ContinueOnError)
	switch exec := written.Exec.(type) {
	case *actionlint.ExecRun:
		step.Run = strings.TrimSpace(s.fill(text(exec.Run)))
		step.NeedsSecret = step.NeedsSecret || usesSecret(step.Run)
		step.setShellAndDir(exec.Shell, exec.WorkingDirectory, s)
	case *actionlint.ExecAction:
		step.Dir = "."
		step.Uses = text(exec.Uses)
		step.With = map[string]string{}
		for name, input := range exec.Inputs {
			step.With[name] = s.fill(text(input.Value))
		}
	}
	return step, !runs.isFalse()
}

func (step *Step) setShellAndDir(shell, dir *actionlint.String, s scope) {
	step.Shell = cmp.Or(s.fill(text(shell)), step.Shell)
	step.Dir = path.Clean(cmp.Or(s.fill(text(dir)), step.Dir))
}

// addEnv returns the scope with the variables in it.
func (step *Step) addEnv(env *actionlint.Env, outer scope) scope {
	if env == nil {
		return outer
	}
	s := maps.Clone(outer)
	for _, variable := range env.Vars {
		name := text(variable.Name)
		value := outer.fill(text(variable.Value))
		s["env."+strings.ToLower(name)] = value
		step.NeedsSecret = step.NeedsSecret || usesSecret(value)
		step.Env[name] = value
		if HasExpression(value) {
			delete(step.Env, name)
		}
	}
	return s
}
