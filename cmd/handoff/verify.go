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
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "verify --base REF FILE...",
		Short: "Give the App's verdict on a branch of the local repository",
		Long: `Give the verdict that the App would give if an agent opened a pull request with
the commits since --base. Uncommitted changes are ignored.

Each FILE holds one handoff. List the oldest first, and use - for standard input.

Exit status: 0 if it passes, 1 if it is blocked, 2 if it could not start.`,
		Example: "  handoff verify --base main handoff.md",
		RunE: func(cmd *cobra.Command, files []string) error {
			for _, file := range files {
				text, err := readText(cmd, file)
				if err != nil {
					return err
				}
				local.Handoffs = append(local.Handoffs, text)
			}
			local.Limits = runs.settings.Limits()
			defer runs.cleanUp()
			r, err := runs.newRunner(cmd)
			if err != nil {
				return err
			}
			verdict, err := r.Verify(cmd.Context(), local)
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
	flags.StringVar(&local.Base, "base", "", "the branch that the work will merge into; its policy applies (required)")
	flags.StringVar(&local.Head, "head", "HEAD", "the commit to verify")
	flags.StringVar(&local.PolicyFile, "policy", "", "a policy file to use instead of the one at --base")
	flags.BoolVar(&asJSON, "json", false, "print the verdict as JSON")
	flags.BoolVar(&runs.probe, "probe", false, probeHelp)
	flags.BoolVar(&runs.noSandbox, "no-sandbox", false, noSandboxHelp)
	cobra.CheckErr(cmd.MarkFlagRequired("base"))
	return cmd
}
