package starter

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/runner"
	"github.com/handoff-gate/handoff/internal/secret"
)

const maxManifestBytes = 1 << 20

// A candidate is a check, and why the policy cannot require it, if it cannot.
type candidate struct {
	config.Check
	problem string
}

func writePolicy(ctx context.Context, repo *git.Repo, base branch, options Options) error {
	root, err := os.OpenRoot(repo.Root())
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Lstat(config.PolicyPath); err == nil {
		reportExistingPolicy(root, options.Out)
		return nil
	}
	candidates, err := tryChecks(ctx, repo, base, options)
	if err != nil {
		return err
	}
	if err := root.MkdirAll(filepath.Dir(config.PolicyPath), 0o755); err != nil {
		return err
	}
	if err := root.WriteFile(config.PolicyPath, []byte(policyText(candidates, base.name)), 0o644); err != nil {
		return err
	}
	fmt.Fprintf(options.Out, "Wrote %s. It applies once it is on the default branch, "+
		"and only reports until you set `mode: enforce`.\n", config.PolicyPath)
	for _, c := range candidates {
		if c.problem == "" {
			fmt.Fprintf(options.Out, "  required: %s (passed on %s)\n", c.Run, base.name)
		} else {
			fmt.Fprintf(options.Out, "  commented out: %s (on %s, %s)\n", c.Run, base.name, c.problem)
		}
	}
	if len(candidates) == 0 {
		fmt.Fprintf(options.Out, "  No check was found in the manifests on %s; add yours under `checks`.\n", base.name)
	}
	return nil
}

func reportExistingPolicy(root *os.Root, out io.Writer) {
	fmt.Fprintf(out, "Kept %s, which is already there.\n", config.PolicyPath)
	text, err := root.ReadFile(config.PolicyPath)
	if err == nil {
		_, err = config.ParsePolicy(text)
	}
	if err != nil {
		fmt.Fprintln(out, "  It is invalid:", secret.Conceal(err.Error()))
	}
}

// tryChecks finds the default branch's checks, and runs them there as the App would.
func tryChecks(ctx context.Context, repo *git.Repo, base branch, options Options) ([]candidate, error) {
	if base.commit == "" {
		return nil, nil
	}
	files, err := repo.Files(ctx, base.commit)
	if err != nil {
		return nil, err
	}
	found := detect(files, func(name string) []byte {
		text, _ := repo.ReadFile(ctx, base.commit, name, maxManifestBytes) // an unreadable manifest offers no check
		return text
	})
	if len(found) == 0 {
		return nil, nil
	}
	r, err := options.Runner()
	if err != nil {
		return nil, err
	}
	run := checks.Run{Commit: base.commit, Sandbox: config.DefaultPolicy().Sandbox}
	for _, check := range found {
		run.Steps = append(run.Steps, checks.Step{Script: check.Run})
	}
	results, err := r.Run(ctx, runner.LocalSource(repo, base.commit), run)
	candidates := make([]candidate, len(results))
	for i, result := range results {
		oneLine := strings.Join(strings.Fields(secret.Conceal(problem(result))), " ")
		candidates[i] = candidate{Check: found[i], problem: fmt.Sprintf("%.200s", oneLine)}
	}
	return candidates, err
}

var unprintable = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|[^\PC\n\t]`)

// problem says why a result is not a real pass. It is empty if it is one.
func problem(r checks.Result) string {
	var why string
	switch {
	case r.Trouble != "" || r.Setup != "":
		why = "it could not run: " + cmp.Or(r.Trouble, r.Setup)
	case r.TimedOut:
		why = "it hit the time limit"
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
	return unprintable.ReplaceAllString(why, "")
}

const (
	policyHead = `# Handoff reads this file from the default branch.

# In report mode the gate says what it would block, and blocks nothing. To enforce it, set
# "mode: enforce" and make the "handoff" check required in the branch's protection rules.
mode: report

# These run on every agent's pull request, whatever its handoff lists.
`
	policyFoot = `
# An approver's ordinary GitHub review lifts these findings, once the gate has shown them.
review_approves: [unverified_claim, tests_weakened]

# What no agent may do:
# forbidden: ["edit:migrations/**", force_push]
`
)

func policyText(candidates []candidate, base string) string {
	text := policyHead + "checks:\n"
	for _, c := range candidates {
		entry := scalar(c.Name) + ": " + scalar(c.Run)
		if c.problem != "" {
			entry = fmt.Sprintf("# Left out because on %s, %s\n  # %s", base, c.problem, entry)
		}
		text += "  " + entry + "\n"
	}
	if len(candidates) == 0 {
		text += "  # test: make test\n"
	}
	return text + policyFoot
}

var plainScalar = regexp.MustCompile(`^\w[\w ./&'-]*$`)

func scalar(text string) string {
	if plainScalar.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
