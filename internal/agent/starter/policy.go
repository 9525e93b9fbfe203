package starter

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/secret"
)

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
		command := c.Run
		if c.Dir != "" {
			command += " in " + c.Dir
		}
		switch {
		case c.problem == "":
			fmt.Fprintf(options.Out, "  required: %s (passed on %s)\n", command, base.name)
		case len(c.jobs) > 0:
			fmt.Fprintf(options.Out, "  required: %s (left to CI, as %q, since here %s)\n",
				command, strings.Join(c.jobs, "; "), c.problem)
		default:
			fmt.Fprintf(options.Out, "  commented out: %s (on %s, %s)\n", command, base.name, c.problem)
		}
	}
	if len(candidates) == 0 {
		fmt.Fprintf(options.Out, "  No check was found in the workflows or manifests on %s; add yours under `checks`.\n",
			base.name)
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

const (
	policyHead = `# Handoff reads this file from the default branch.

# In report mode the gate says what it would block, and blocks nothing. To enforce it, set
# "mode: enforce" and make the "handoff" check required in the branch's protection rules.
mode: report

# These run on every agent's pull request, whatever its handoff lists.
# With none here, Handoff finds the repository's own checks for each pull request.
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
	var ci string
	for _, c := range candidates {
		entry := scalar(c.Name) + ": " + scalar(c.Run)
		if c.Dir != "" {
			entry = fmt.Sprintf("%s: {run: %s, dir: %s}", scalar(c.Name), scalar(c.Run), scalar(c.Dir))
		}
		if !c.isRequired() {
			entry = fmt.Sprintf("# Left out because on %s, %s\n  # %s", base, c.problem, entry)
		} else if len(c.jobs) == 1 { // an entry names one job; a matrix stands in without it
			ci += "  " + scalar(c.Run) + ": " + scalar(c.jobs[0]) + "\n"
		}
		text += "  " + entry + "\n"
	}
	if len(candidates) == 0 {
		text += "  # test: make test\n"
	}
	if ci != "" {
		text += "\n# These cannot run in the sandbox, so the gate waits for the CI job that runs them.\nci:\n" + ci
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
