package starter

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/discover"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/runner"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/words"
)

// A candidate is a check for the policy.
type candidate struct {
	config.Check
	found checks.RepositoryCheck
	// problem says why it did not pass, if it did not. jobs are the CI jobs that then stand in for it.
	problem string
	jobs    []string
}

func (c candidate) isRequired() bool { return c.problem == "" || len(c.jobs) > 0 }

// tryChecks finds the default branch's checks, and runs them there as the App would.
func tryChecks(ctx context.Context, repo *git.Repo, base branch, options Options) ([]candidate, error) {
	if base.commit == "" {
		return nil, nil
	}
	found, err := gather.Finder{}.Find(ctx, repo, base.commit)
	if err != nil || len(found.Checks) == 0 {
		return nil, err
	}
	r, err := options.Runner()
	if err != nil {
		return nil, err
	}
	var tried []candidate
	// The second round turns to the manifests, where the workflows' checks did not work.
	for range 2 {
		next := nextCandidates(found.Checks, tried)
		if len(next) == 0 {
			break
		}
		fmt.Fprintf(options.Out, "Trying %s on %s. Installing the dependencies may take some minutes.\n",
			words.Count(len(next), "check"), base.name)
		run := checks.Run{Commit: base.commit, Sandbox: config.DefaultPolicy().Sandbox}
		run.Refs = checks.Refs{Branch: strings.TrimPrefix(base.name, "origin/"), Base: base.commit}
		run.Refs.BaseBranch = run.Refs.Branch
		for _, c := range next {
			run.Steps = append(run.Steps, checks.Step{Script: c.Run, Dir: c.Dir})
		}
		results, err := r.Run(ctx, runner.LocalSource(repo, base.commit), run)
		if err != nil {
			return nil, err
		}
		for i, result := range results {
			next[i].problem = problem(result)
			if result.EnvironmentProblem() != "" {
				next[i].jobs = jobsFor(next[i].found, found, base.name)
			}
		}
		tried = append(tried, next...)
	}
	return tried, nil
}

// nextCandidates lists the checks not yet tried, but for a manifest's whose work another check does.
func nextCandidates(found []checks.RepositoryCheck, tried []candidate) []candidate {
	all := slices.Clone(tried)
	for _, check := range found {
		isTried := func(c candidate) bool { return c.found.Run == check.Run && c.found.Dir == check.Dir }
		covers := func(c candidate) bool {
			return c.isRequired() && !c.found.FromManifest() && includes(c.found.Projects, check.Projects) &&
				slices.Contains(c.found.Shows, mainKind(check))
		}
		isCovered := check.FromManifest() && slices.ContainsFunc(all, covers)
		if len(all) < config.MaxChecks && !isCovered && !slices.ContainsFunc(all, isTried) {
			all = append(all, newCandidate(check, all))
		}
	}
	return all[len(tried):]
}

func includes(list, items []string) bool {
	return !slices.ContainsFunc(items, func(item string) bool { return !slices.Contains(list, item) })
}

func mainKind(check checks.RepositoryCheck) string {
	if len(check.Shows) == 0 {
		return "check"
	}
	return check.Shows[0]
}

// newCandidate includes the steps that prepare a check, unless an earlier check runs them.
func newCandidate(check checks.RepositoryCheck, earlier []candidate) candidate {
	c := candidate{found: check, Check: config.Check{Dir: check.Dir}}
	for _, step := range check.Before {
		isListed := func(other candidate) bool {
			return other.isRequired() && other.found.Prelude+other.found.Run == step.Script && other.Dir == step.Dir
		}
		if step.Dir == check.Dir && !slices.ContainsFunc(earlier, isListed) {
			c.Run += step.Script + "; "
		}
	}
	c.Run += check.Prelude + check.Run

	name := check.Name
	if name == "" {
		name = strings.TrimPrefix(check.Dir+"/"+mainKind(check), "/")
	}
	c.Name = name
	for n := 2; slices.ContainsFunc(earlier, func(other candidate) bool { return other.Name == c.Name }); n++ {
		c.Name = fmt.Sprint(name, "-", n)
	}
	return c
}

// jobsFor names the jobs that the gate can always wait for. A `ci` entry applies to the command in any folder.
func jobsFor(check checks.RepositoryCheck, found discover.Found, branch string) (names []string) {
	isElsewhere := func(other checks.RepositoryCheck) bool { return other.Run == check.Run && other.Dir != check.Dir }
	if slices.ContainsFunc(found.Checks, isElsewhere) {
		return nil
	}
	isCheck := func(command checks.Command) bool { return command.Run == check.Run && command.Dir == check.Dir }
	for _, job := range found.JobsOfEveryPull(branch) {
		if slices.ContainsFunc(job.Commands, isCheck) {
			names = append(names, job.Name)
		}
	}
	return names
}

var unprintable = regexp.MustCompile(words.ControlSequence + `|[^\PC\n\t]`)

// problem says on one line why a result is not a real pass. It is empty if it is one.
func problem(r checks.Result) string {
	var why string
	switch {
	case r.EnvironmentProblem() != "":
		why = "it could not run: " + r.EnvironmentProblem()
	case r.Tests != nil && r.Tests.None:
		why = "it ran no test"
	case r.Tests != nil && len(r.Tests.Failures) > 0:
		why = "it fails in " + r.Tests.Failures[0].Name
	case !r.Passed():
		output := strings.TrimSpace(r.Output)
		lastLine := output[strings.LastIndexByte(output, '\n')+1:]
		why = strings.TrimSuffix(fmt.Sprintf("it exits with %d: %s", r.ExitCode, lastLine), ": ")
	case len(r.Rewrote) > 0:
		why = "it rewrites " + r.Rewrote[0]
	}
	return fmt.Sprintf("%.200s", strings.Join(strings.Fields(secret.Conceal(unprintable.ReplaceAllString(why, ""))), " "))
}
