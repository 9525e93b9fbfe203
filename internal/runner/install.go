package runner

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/sandbox"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/setup"
)

const (
	// leastSetupTime is for the commands that we choose, which a policy's timeout was not written for.
	leastSetupTime = 10 * time.Minute
	setupLogBytes  = 4 << 10
)

var errorLine = regexp.MustCompile(`(?im)^.*(?:\berr(?:or)?\b|not found|no such|forbidden).*$`)

// A prepared workspace is ready for a run's steps.
type prepared struct {
	*sandbox.Workspace
	tree     *checkout
	plan     setup.Plan
	failures []setupFailure
	// fetched is set if setup filled its package managers' caches.
	fetched bool
}

// installed is what a setup left in the home folder and in the tree.
type installed struct {
	home, extra string
	failures    []setupFailure
}

type setupFailure struct {
	command    setup.Command
	cause, log string
}

// setupPlan is the plan, fitted to the installed Node. An image is taken to have the right one.
func (j *job) setupPlan(ctx context.Context, tree *checkout, steps []checks.Step) setup.Plan {
	plan := j.plan(tree, steps)
	if j.base.Root != "" {
		return plan
	}
	return plan.OnNode(func() string {
		cmd := exec.CommandContext(ctx, "node", "--version")
		cmd.Dir = "/"
		out, _ := cmd.Output() // no Node, no version
		return strings.TrimSpace(string(out))
	})
}

// prepare opens the run's workspace, with the dependencies in place.
func (j *job) prepare(ctx context.Context, tree *checkout) (ready *prepared, err error) {
	ready = &prepared{tree: tree, plan: j.setupPlan(ctx, tree, j.run.Steps)}
	spec, commands := j.base, ready.plan.Commands
	spec.Tree = tree.dir
	if len(commands)+len(ready.plan.Builds) > 0 {
		if cache := j.cache(ctx); cache != nil {
			spec.Home = cache.home
			commands = slices.DeleteFunc(slices.Clone(commands), func(c setup.Command) bool { return c.HomeOnly && slices.Contains(cache.Done, c.Key) })
		}
	}
	if ready.fetched = len(commands) > 0; ready.fetched && !j.options.NoSandbox {
		key := digest.Of(tree.key, j.environment(), ready.plan.Commands)
		done, release, err := j.setups.get(ctx, key, func(dir string) (installed, bool, error) {
			done, err := j.installInto(ctx, dir, spec, ready.plan, commands)
			return done, len(done.failures) == 0, err // a failure may be the network's, so the next run tries again
		})
		if err != nil {
			return nil, err
		}
		j.cleanups = append(j.cleanups, release)
		spec.Home, spec.Extra, ready.failures = done.home, done.extra, done.failures
	}
	spec.Services = services(j.run.Sandbox.Services)
	if len(j.run.Sandbox.Network) > 0 {
		spec.Files = j.certificates()
	}
	if ready.Workspace, err = j.sandbox.Open(ctx, spec); err != nil {
		return nil, err
	}
	j.cleanups = append(j.cleanups, func() { _ = ready.Close() })
	if j.options.NoSandbox {
		// Each copy has a path of its own, which a Python environment would remember.
		ready.failures, err = j.install(ctx, ready.Workspace, ready.plan, commands)
	}
	return ready, err
}

func (j *job) installInto(ctx context.Context, dir string, spec sandbox.Spec, plan setup.Plan, commands []setup.Command) (installed, error) {
	done := installed{home: filepath.Join(dir, "home"), extra: filepath.Join(dir, "extra")}
	spec.Files = j.certificates()
	workspace, err := j.sandbox.Open(ctx, spec)
	if err != nil {
		return done, err
	}
	defer workspace.Close()
	if done.failures, err = j.install(ctx, workspace, plan, commands); err != nil {
		return done, err
	}
	return done, errors.Join(j.sandbox.KeepTree(workspace, done.extra), j.sandbox.KeepHome(workspace, done.home))
}

// install runs setup commands behind the proxy, then puts the tracked files back.
func (j *job) install(ctx context.Context, workspace *sandbox.Workspace, plan setup.Plan, commands []setup.Command) (failures []setupFailure, err error) {
	if len(commands) == 0 {
		return nil, nil
	}
	given, timeout := j.run.Sandbox.Setup != nil, j.run.Sandbox.Timeout
	if !given {
		timeout = max(timeout, leastSetupTime)
	}
	deadline := time.Now().Add(timeout)
	rules, env := j.setupAccess()
	for _, c := range commands {
		command := sandbox.Command{Script: plan.Prelude(c.Dir, false) + c.Script, Dir: c.Dir, Timeout: max(time.Until(deadline), time.Second), Env: env}
		ran, refused, err := j.runOnline(ctx, workspace, command, rules)
		if err != nil {
			return nil, err
		}
		if ran.ExitCode == 0 {
			continue
		}
		log := secret.Redact(ran.Output)
		failures = append(failures, setupFailure{c, setupCause(c, ran, log, refused), strings.ToValidUTF8(log[max(0, len(log)-setupLogBytes):], "")})
		if given {
			break
		}
	}
	_, err = workspace.Restore()
	return failures, err
}

func setupCause(c setup.Command, ran sandbox.Result, log string, refused []string) string {
	cause := fmt.Sprintf("%.60s", secret.Redact(c.Name))
	if c.Dir != "." {
		cause += " in " + c.Dir
	}
	switch {
	case ran.TimedOut:
		return cause + " hit the time limit (sandbox.timeout)"
	case ran.Limit != "":
		settings := map[string]string{"memory": "sandbox.memory", "processes": "HANDOFF_MAX_PROCESSES", "disk": "HANDOFF_MAX_DISK"}
		return fmt.Sprintf("%s hit the limit on %s (%s)", cause, ran.Limit, settings[ran.Limit])
	case len(refused) > 0:
		return cause + " could not reach " + refused[0]
	}
	cause = fmt.Sprintf("%s exited with %d", cause, ran.ExitCode)
	if line := errorLine.FindString(log); line != "" {
		cause += fmt.Sprintf(" (%.160s)", strings.TrimSpace(line))
	}
	return cause
}
