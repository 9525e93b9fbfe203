package discover

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/workflow"
)

// A candidate is a check of a workflow that could run in the sandbox.
type candidate struct {
	checks.RepositoryCheck
	kind lang.Kind
	// origin is the same where a matrix only repeats the check for another platform or version.
	origin string
	os     string
}

func (f *finder) addWorkflows() {
	var candidates []candidate
	for _, w := range workflow.LoadAll(f.files, f.read) {
		if !w.ChecksCode() {
			continue
		}
		for _, job := range w.Jobs {
			candidates = append(candidates, f.readJob(w, job)...)
		}
	}
	// The sandbox is Linux. Another system's command is taken only where a project has no other.
	taken := map[string]bool{}
	for _, forLinux := range []bool{true, false} {
		for _, c := range candidates {
			isForLinux := c.os == "Linux" || c.os == ""
			isCovered := !forLinux && f.covered(c.Projects[0], c.kind)
			if isForLinux == forLinux && !isCovered && !taken[c.origin] {
				taken[c.origin] = true
				f.add(c.RepositoryCheck)
			}
		}
	}
}

// A jobReader goes through the steps of one job.
type jobReader struct {
	*finder
	job        workflow.Job
	shown      Job
	candidates []candidate
	// before are the steps so far that a later check may need.
	before []checks.Step
}

func (f *finder) readJob(w workflow.Workflow, job workflow.Job) []candidate {
	r := jobReader{finder: f, job: job}
	r.shown = Job{CIJob: checks.CIJob{Name: job.Name, Platform: job.OS}, workflow: w}
	r.shown.HasServicesOrSecrets = job.HasServices
	r.shown.calls = slices.Clone(job.Files)
	if !slices.ContainsFunc(job.Steps, checksOutOtherCode) {
		for _, step := range job.Steps {
			r.readStep(step)
		}
	}
	// A job without checks is listed too, since its check run can be mistaken for another of the same name.
	if job.Name != "" {
		f.found.Jobs = append(f.found.Jobs, r.shown)
	}
	return r.candidates
}

var ownCommit = regexp.MustCompile(`head|github\.(sha|ref)\b`)

// checksOutOtherCode reports whether the job's workspace holds something other than the pull request.
func checksOutOtherCode(step workflow.Step) bool {
	isOther := func(input string) bool { return input != "" && !ownCommit.MatchString(input) }
	isCheckout := strings.HasPrefix(step.Uses, "actions/checkout@") && step.With["path"] == ""
	return isCheckout && (isOther(step.With["ref"]) || isOther(step.With["repository"]))
}

func (r *jobReader) readStep(step workflow.Step) {
	if folder, isOwn := strings.CutPrefix(step.Uses, "./"); isOwn {
		r.shown.calls = append(r.shown.calls, actionFiles(folder)...)
	}
	if step.Uses != "" {
		step.Run, step.Dir = commandOfAction(step)
	}
	if !isShell(step.Shell) || workflow.HasExpression(step.Dir) {
		return
	}
	statements := shell.Statements(workflow.MaskExpressions(step.Run), step.Dir)
	commands := make([]command, len(statements))
	for i, statement := range statements {
		commands[i] = r.describe(statement.Text, statement.Dir)
		r.shown.calls = append(r.shown.calls, commands[i].calls...)
	}
	stepDeploys := r.job.Deploys || slices.ContainsFunc(commands, func(c command) bool { return c.deploys })
	for i, c := range commands {
		statement := statements[i]
		if len(commands) == 1 {
			c = c.withName(step.Name)
		}
		counts := c.kind != 0 && !step.MayFail && isCheck(statement)
		if counts && !step.MaySkip && r.failsJob(step, statement.Text, i == len(commands)-1) {
			r.shown.Commands = append(r.shown.Commands, c.Command)
			r.shown.HasServicesOrSecrets = r.shown.HasServicesOrSecrets || step.NeedsSecret
		}
		if stepDeploys || step.NeedsSecret || !r.canRunHere(statement) {
			continue
		}
		prelude := exports(step.Env) + statement.Prelude
		if counts && !measures.MatchString(c.Run) {
			r.addCandidate(c, prelude, fmt.Sprint(step.Index, " ", i))
		}
		if prepares(c) {
			r.before = append(slices.Clone(r.before), checks.Step{Script: prelude + c.Run, Dir: c.Dir})
		}
	}
}

func (r *jobReader) addCandidate(c command, prelude, place string) {
	file := r.job.Files[len(r.job.Files)-1]
	r.candidates = append(r.candidates, candidate{
		RepositoryCheck: checks.RepositoryCheck{Command: c.Command, File: file, Prelude: prelude, Before: r.before},
		kind:            c.mainKind(),
		origin:          strings.Join([]string{file, r.job.ID, r.job.Variant, place, c.Dir}, "\n"),
		os:              r.job.OS,
	})
}

// withName lets a step's name say what one of the repository's own scripts checks.
func (c command) withName(name string) command {
	if c.kind == 0 && len(shell.Scripts(c.Run)) > 0 && shell.PurposeOf(c.Run) == shell.Verifies {
		c.kind = lang.KindOfName(name)
		c.Shows = c.kind.Names()
	}
	return c
}

// failsJob reports whether a statement's failure is sure to reach the job's status.
func (r *jobReader) failsJob(step workflow.Step, statement string, isLast bool) bool {
	// GitHub's default shell, unlike `shell: bash`, ignores a failure inside a pipe.
	if step.Shell != "bash" && !strings.Contains(step.Shell+step.Run, "pipefail") {
		statement = "set +o pipefail; " + statement
	}
	isPowerShell := lang.OneOf(step.Shell, "pwsh powershell cmd") || (step.Shell == "" && r.job.OS == "Windows")
	stopsAtFailure := !isPowerShell && !strings.Contains(step.Run, "set +e")
	return shell.Hollow(statement) == "" && (isLast || stopsAtFailure)
}

func isShell(name string) bool {
	program, _, _ := strings.Cut(name, " ")
	return name == "" || lang.OneOf(path.Base(program), "bash sh pwsh powershell cmd")
}

var (
	// runnersOwn matches what only GitHub's runners have.
	runnersOwn = regexp.MustCompile(`\$\{?(GITHUB|RUNNER)_|\bsudo\b`)
	// runnersVariable matches the variables that describe the runner or only change the colours.
	runnersVariable = regexp.MustCompile(`^(CI|PATH|HOME|.*COLORS?|.*_VERSION)$`)
	variableName    = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// measures matches the runs that are slow on purpose.
	measures  = regexp.MustCompile(`(?i)bench|fuzz|mutation|mutants|\bmiri\b`)
	generates = regexp.MustCompile(`(?i)^(cmake|meson) |[ /:_-](gen|generate|codegen|configure)\b`)
)

func (f *finder) canRunHere(s shell.Statement) bool {
	hasFolder := f.tree.HasBelow(s.Dir, func(string) bool { return true })
	return hasFolder && !runnersOwn.MatchString(s.Prelude+s.Text)
}

func exports(env map[string]string) (script string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if variableName.MatchString(name) && !runnersVariable.MatchString(name) {
			script += "export " + name + "=" + lang.Quote(env[name]) + "; "
		}
	}
	return script
}

// prepares reports whether a later check may need what the command builds or generates. Installing is setup's job.
func prepares(c command) bool {
	// Where tests compile the code themselves, a build only matters for a program that it leaves behind.
	isRepeated := slices.ContainsFunc(languagesOf(c.Run), testsCompile) && !strings.Contains(c.Run, " -o ")
	builds := c.mainKind() == lang.Build && !isRepeated && !strings.HasPrefix(c.Run, "docker ")
	return builds || (c.kind == 0 && generates.MatchString(c.Run) && shell.PurposeOf(c.Run) == shell.Verifies)
}
