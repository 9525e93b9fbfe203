package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/report"
)

func verifyCommand() *cobra.Command {
	local := gather.Local{Dir: "."}
	runs := localRuns{settings: config.DefaultSettings()}
	var pull pullFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "verify (--base REF | --pr PR) [FILE...]",
		Short: "Give the App's verdict on a local branch, or on a pull request",
		Long: `With --base, give the verdict that the App would give if an agent opened a pull
request with the commits since then. Uncommitted changes are ignored.

With --pr, give the App's verdict on a pull request on GitHub, with your own token.
Nothing is written to GitHub, and your checkout is left alone.

Each FILE holds one handoff. List the oldest first, and use - for standard input.
With --pr they are judged as if you had just posted them.

Exit status: 0 if it passes, 1 if it is blocked, 2 if it could not start.`,
		Example: "  handoff verify --base main handoff.md\n  handoff verify --pr 42\n  handoff verify --pr 42 handoff.md",
		RunE: func(cmd *cobra.Command, files []string) error {
			if err := pull.check(cmd, runs); err != nil {
				return err
			}
			for _, file := range files {
				text, err := readText(cmd, file)
				if err != nil {
					return err
				}
				local.Handoffs = append(local.Handoffs, text)
			}
			local.Limits = runs.settings.Limits()
			defer runs.cleanUp()
			verify := verifyBranch
			if cmd.Flags().Changed("pr") {
				verify = pull.verify
			}
			verdict, err := verify(cmd, &runs, local)
			if err != nil {
				return err
			}
			if runs.probe && verdict.Probes == nil {
				fmt.Fprintln(cmd.ErrOrStderr(), "No probe was made: no product code changed, or the policy has `probes.budget: 0`.")
			}
			if asJSON {
				err = printJSON(cmd.OutOrStdout(), report.JSON(verdict))
			} else {
				terminal(cmd.OutOrStdout()).Verdict(verdict)
			}
			if err == nil && verdict.Outcome != checks.Pass {
				return errNo
			}
			return err
		},
	}
	shared := sandboxFlags(&runs.settings)
	shared.AddFlagSet(limitFlags(&runs.settings))
	addSettings(cmd, &runs.settings, shared)
	flags := cmd.Flags()
	flags.StringVar(&local.Base, "base", "", "the branch that the work will merge into; its policy applies")
	flags.StringVar(&pull.name, "pr", "", "the pull request: a number, owner/name#7 or a URL")
	flags.BoolVar(&pull.runUntrusted, "run-untrusted", false,
		"with --pr, also run code from someone without write access, in the sandbox")
	flags.StringVar(&local.Head, "head", "HEAD", "the commit to verify")
	flags.StringVar(&local.PolicyFile, "policy", "", "a policy file to use instead of the repository's")
	flags.BoolVar(&asJSON, "json", false, "print the verdict as JSON")
	flags.BoolVar(&runs.probe, "probe", false, probeHelp)
	flags.BoolVar(&runs.noSandbox, "no-sandbox", false, noSandboxHelp)
	return cmd
}

func verifyBranch(cmd *cobra.Command, runs *localRuns, local gather.Local) (checks.Verdict, error) {
	r, err := runs.newRunner(cmd)
	if err != nil {
		return checks.Verdict{}, err
	}
	return r.Verify(cmd.Context(), local)
}
