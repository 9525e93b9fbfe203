package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/internal/agent/wait"
	"github.com/handoff-gate/handoff/internal/secret"
)

func waitCommand() *cobra.Command {
	options := wait.Options{Dir: "."}
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "wait [PR]",
		Short: "Wait for the gate on a pull request's head, and print its findings",
		Long: `Wait until the App has judged the pull request's head and its latest handoff, and
print the verdict. PR is a number, owner/name#7 or a URL. Without it, wait for
this branch's pull request. Nothing is run, and nothing is written to GitHub.

Exit status: 0 if it passes, 1 if it is blocked, 2 if there is no verdict.`,
		Example: "  git push && handoff wait\n  handoff wait 42 --timeout 10m --json",
		Args:    withUsage(cobra.MaximumNArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if options.Timeout < 0 {
				return errors.New("--timeout must be a duration such as 10m, or 0 to read the gate once")
			}
			if len(args) > 0 {
				options.Pull = args[0]
			}
			options.App = cmp.Or(options.App, os.Getenv("HANDOFF_APP_ID"))
			options.Progress = func(text string) { fmt.Fprintln(cmd.ErrOrStderr(), secret.Conceal(text)) }
			result, err := wait.Run(cmd.Context(), options)
			if err != nil {
				return err
			}
			for _, note := range result.Notes {
				terminal(cmd.ErrOrStderr()).Note(note)
			}
			if asJSON {
				err = printJSON(cmd.OutOrStdout(), result.JSON())
			} else {
				result.Print(terminal(cmd.OutOrStdout()))
			}
			if err == nil && !result.Passes() {
				return errNo
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.DurationVar(&options.Timeout, "timeout", 30*time.Minute, "how long to wait; 0 reads the gate once")
	flags.BoolVar(&asJSON, "json", false, "print the verdict as JSON, with the fields of verify --json")
	flags.StringVar(&options.App, "app", "", "the `ID` of the App whose verdicts to trust (default: HANDOFF_APP_ID)")
	return cmd
}
