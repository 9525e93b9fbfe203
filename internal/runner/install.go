package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/egress"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/sandbox"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/setup"
	"github.com/handoff-gate/handoff/internal/shell"
)

const (
	// minSetupTime is for the commands that we choose, which a policy's timeout was not written for.
	minSetupTime  = 10 * time.Minute
	setupLogBytes = 4 << 10
)

var errorLine = regexp.MustCompile(
	`(?im)^.*(?:\berr(?:or)?\b|not found|could not (?:find|resolve)|no such|forbidden).*$`)

// A preparedWorkspace is ready for a run's steps.
type preparedWorkspace struct {
	*sandbox.Workspace
	tree     *checkout
	plan     setup.Plan
	failures []setupFailure
	// ranSetup is true if a setup command may have filled its package manager's cache.
	ranSetup bool
}

// A setupResult is what a setup left in the home folder and added to the tree.
type setupResult struct {
	home, extra string
	failures    []setupFailure
}

func setupResultIn(dir string) setupResult {
	return setupResult{home: filepath.Join(dir, "home"), extra: filepath.Join(dir, "extra")}
}

type setupFailure struct {
	command    lang.Command
	cause, log string
	// unfinished is true if the command exited with lang.ExitUnfinished.
	unfinished bool
}

func withoutUnfinished(failures []setupFailure) []setupFailure {
	return slices.DeleteFunc(failures, func(f setupFailure) bool { return f.unfinished })
}

func (a *activeRun) setupTimeout() time.Duration { return max(a.run.Sandbox.Timeout, minSetupTime) }

// planSetup says how to set a tree up for these steps, or for any if there are none.
func (a *activeRun) planSetup(ctx context.Context, tree *checkout, steps []checks.Step) setup.Plan {
	if a.options.SkipSetup && !a.inCopy {
		return setup.Plan{}
	}
	var toRun []lang.Check
	for _, step := range steps {
		toRun = append(toRun, checkOf(step))
	}
	jobs := sync.OnceValue(func() []lang.Job { return a.trustedJobs(ctx) })
	plan := setup.Detect(lang.NewTree(tree.files, tree.read), toRun, a.describeMachine(ctx), jobs)
	if scripts := a.run.Sandbox.Setup; scripts != nil {
		return plan.WithScripts(scripts)
	}
	return plan
}

// trustedJobs reads the default branch's workflows. If it cannot, a check finds its tool missing, and says so.
func (a *activeRun) trustedJobs(ctx context.Context) []lang.Job {
	if a.source.Trusted == nil {
		return nil
	}
	commit, err := a.source.Trusted(ctx)
	if err != nil {
		return nil
	}
	files, _ := a.source.Repo.Files(ctx, commit)
	return setup.Jobs(lang.NewTree(files, func(name string) []byte {
		content, _ := a.source.Repo.ReadFile(ctx, commit, name, maxManifestBytes)
		return content
	}))
}

func checkOf(step checks.Step) lang.Check {
	check := lang.Check{Dir: step.Dir, Script: step.Script}
	calls, _ := shell.Calls(step.Script) // with none, it may need anything
	for _, call := range calls {
		check.Calls = append(check.Calls, call)
	}
	return check
}

// describeMachine tells of the host's programs. Nothing is known of an image's.
func (a *activeRun) describeMachine(ctx context.Context) lang.Machine {
	if a.spec.Root != "" {
		return lang.Machine{Installed: func(string) bool { return false }, Ask: func(...string) string { return "" }}
	}
	installed := func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	}
	ask := func(command ...string) string {
		key := digest.Of(a.sandbox.Fingerprint(), command)
		if answer, known := a.versions.Load(key); known {
			return answer.(string)
		}
		answer := egress.AskHost(ctx, command...)
		if answer != "" {
			a.versions.Store(key, answer)
		}
		return answer
	}
	return lang.Machine{Installed: installed, Ask: ask, Unconfined: a.options.NoSandbox}
}

// prepare opens the run's workspace, with the dependencies in place.
func (a *activeRun) prepare(ctx context.Context, tree *checkout) (*preparedWorkspace, error) {
	plan := a.planSetup(ctx, tree, a.run.Steps)
	spec := a.spec
	spec.Tree = tree.dir
	commands := plan.Commands
	if cache := a.useCache(ctx, plan); cache != nil {
		spec.Home = cache.home
		commands = slices.DeleteFunc(slices.Clone(commands), cache.covers)
	} else if len(plan.Builds) > 0 && spec.Home == "" {
		spec.Home = a.sharedHome(ctx, tree)
	}
	prepared := &preparedWorkspace{tree: tree, plan: plan, ranSetup: len(commands) > 0}
	if kept := a.useKeptInstall(ctx, spec, plan, commands); kept != nil {
		spec.Home = kept.home
		spec.Extra = kept.extra
		commands = slices.DeleteFunc(slices.Clone(commands), isStandalone)
	}
	if len(commands) > 0 && !a.options.NoSandbox {
		key := digest.Of(tree.key, a.environmentKey(), plan.Commands)
		result, held, err := a.setups.get(ctx, key, func(dir string) (setupResult, bool, error) {
			result, err := a.installInto(ctx, dir, spec, plan, commands)
			result.failures = withoutUnfinished(result.failures)
			return result, len(result.failures) == 0, err // a failure may be the network's, so the next run tries again
		})
		if err != nil {
			return nil, err
		}
		a.hold(held)
		spec.Home = result.home
		spec.Extra = result.extra
		prepared.failures = result.failures
	}
	for _, service := range a.run.Sandbox.Services {
		service.Name = cmp.Or(service.Name, service.Run)
		spec.Services = append(spec.Services, sandbox.Service(service))
	}
	if len(a.run.Sandbox.Network) > 0 {
		spec.Files = a.certificates()
	}
	workspace, err := a.sandbox.Open(ctx, spec)
	if err != nil {
		return nil, err
	}
	a.cleanups = append(a.cleanups, func() { _ = workspace.Close() })
	prepared.Workspace = workspace
	if a.options.NoSandbox {
		// Each copy has a path of its own, which an installed environment may remember.
		prepared.failures, err = a.install(ctx, workspace, plan, commands)
	}
	return prepared, err
}

// installInto runs setup commands in a workspace of their own, and keeps what they wrote in dir.
func (a *activeRun) installInto(
	ctx context.Context, dir string, spec sandbox.Spec, plan setup.Plan, commands []lang.Command,
) (setupResult, error) {
	spec.Files = a.certificates()
	workspace, err := a.sandbox.Open(ctx, spec)
	if err != nil {
		return setupResult{}, err
	}
	defer workspace.Close()
	failures, err := a.install(ctx, workspace, plan, commands)
	if err != nil {
		return setupResult{}, err
	}
	result := setupResultIn(dir)
	result.failures = failures
	return result, errors.Join(a.sandbox.KeepTree(workspace, result.extra), a.sandbox.KeepHome(workspace, result.home))
}

// install runs setup commands behind the proxy, then puts the tracked files back.
func (a *activeRun) install(
	ctx context.Context, workspace *sandbox.Workspace, plan setup.Plan, commands []lang.Command,
) (failures []setupFailure, err error) {
	if len(commands) == 0 {
		return nil, nil
	}
	fromPolicy := a.run.Sandbox.Setup != nil
	deadline := time.Now().Add(a.setupTimeout())
	if fromPolicy {
		deadline = time.Now().Add(a.run.Sandbox.Timeout)
	}
	rules, env := a.setupAccess()
	for _, c := range commands {
		a.reportPreparing(c)
		script := plan.Prelude(c.Dir, false) + c.Script
		command := sandbox.Command{Script: script, Dir: c.Dir, Timeout: timeLeft(deadline), Env: env}
		ran, refused, err := a.runOnline(ctx, workspace, command, rules)
		if err != nil {
			return nil, err
		}
		if ran.ExitCode == 0 {
			continue
		}
		log := secret.RedactLog(ran.Output)
		logEnd := strings.ToValidUTF8(log[max(0, len(log)-setupLogBytes):], "")
		failures = append(failures, setupFailure{
			command: c, cause: setupCause(c, ran, log, refused), log: logEnd,
			unfinished: !fromPolicy && ran.ExitCode == lang.ExitUnfinished && ran.Limit == "",
		})
		if fromPolicy {
			break
		}
	}
	_, err = workspace.Restore()
	return failures, err
}

// timeLeft is always above zero, so that a late command times out like any other.
func timeLeft(deadline time.Time) time.Duration { return max(time.Until(deadline), time.Second) }

func setupCause(c lang.Command, ran sandbox.Result, log string, refused []string) string {
	cause := fmt.Sprintf("%.60s", secret.Redact(c.Name))
	if c.Dir != "." {
		cause += " in " + c.Dir
	}
	switch {
	case ran.TimedOut:
		return cause + " hit the time limit (sandbox.timeout)"
	case ran.Limit != "":
		settings := map[string]string{
			"memory": "sandbox.memory", "processes": "HANDOFF_MAX_PROCESSES", "disk": "HANDOFF_MAX_DISK",
		}
		return fmt.Sprintf("%s hit the limit on %s (%s)", cause, ran.Limit, settings[ran.Limit])
	case len(refused) > 0:
		cause += " could not reach " + refused[0]
		if _, fault, ok := strings.Cut(log, faultPrefix+refused[0]+" "); ok {
			fault, _, _ = strings.Cut(fault, "\n")
			cause += fmt.Sprintf(", which %.200s", fault)
		}
		return cause
	}
	cause = fmt.Sprintf("%s exited with %d", cause, ran.ExitCode)
	if line := errorLine.FindString(log); line != "" {
		cause += fmt.Sprintf(" (%.160s)", strings.TrimSpace(line))
	}
	return cause
}
