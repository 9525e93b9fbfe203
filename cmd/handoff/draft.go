package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/agent/draft"
)

func draftCommand() *cobra.Command {
	options := draft.Options{Dir: "."}
	var post bool
	var pull string
	cmd := &cobra.Command{
		Use:   "draft --base REF [--run CMD]...",
		Short: "Run your checks and print a handoff for the commit at HEAD",
		Long: `Print a handoff block with the facts from git and the real result of each check.
The commands run in this folder with your own permissions. Their output and any
warnings go to standard error.

Exit status: 0 if no check failed, 1 if a check failed (the block is still
printed), 2 if it could not start or could not post.`,
		Example: `  handoff draft --base main --run "go test ./..." --brief "Retries charge once" --post`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if pull != "" && !post {
				return errors.New("--pr can only be used with --post")
			}
			options.Progress = cmd.ErrOrStderr()
			handoff, err := draft.Make(cmd.Context(), options)
			if err != nil {
				return err
			}
			if _, err := fmt.Fprint(cmd.OutOrStdout(), handoff.Block()); err != nil {
				return err
			}
			if post {
				url, err := draft.Post(cmd.Context(), options.Dir, pull, handoff)
				if err != nil {
					return fmt.Errorf("the handoff was not posted: %w", err)
				}
				fmt.Fprintln(cmd.ErrOrStderr(), "posted", url)
			}
			failed := func(c comments.Check) bool { return c.Result == comments.Failed }
			if slices.ContainsFunc(handoff.Verification, failed) {
				return errNo
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Base, "base", "", "the branch that the work will merge into (required)")
	flags.StringArrayVar(&options.Run, "run", nil, "a `command` to run and record; repeat it for each check")
	flags.StringVar(&options.From, "from", "", "who sends the handoff, such as builder")
	flags.StringVar(&options.To, "to", "", "who receives the handoff, such as reviewer")
	flags.StringVar(&options.Brief, "brief", "", "a short summary for the receiver")
	flags.StringVar(&options.Objective, "objective", "", "what the work is for")
	flags.StringVar(&options.Transcript, "transcript", "",
		"take the checks from this transcript `file`; auto means that of the agent that runs this command")
	flags.BoolVar(&post, "post", false, "post it on the pull request, using GH_TOKEN, GITHUB_TOKEN or gh's token")
	flags.StringVar(&pull, "pr", "", "the pull request's `number` or URL (default: this branch's open one)")
	cobra.CheckErr(cmd.MarkFlagRequired("base"))
	return cmd
}
