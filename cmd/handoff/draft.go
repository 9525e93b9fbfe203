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
		Short: "Run the checks and print a true handoff for the commit at HEAD",
		Long: "Print a handoff block with the facts from git and the true result of each check.\n" +
			"The commands run as you, in this folder. Their output and any warnings go to standard error.\n\n" +
			"Exit status: 0 no check failed, 1 a check failed (the block is still printed), 2 could not start or post.",
		Example: `  handoff draft --base main --run "go test ./..." --brief "Retries charge once" --post`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if pull != "" && !post {
				return errors.New("--pr names where to post, and needs --post")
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
					return fmt.Errorf("not posted: %w", err)
				}
				fmt.Fprintln(cmd.ErrOrStderr(), "posted", url)
			}
			if slices.ContainsFunc(handoff.Verification, func(c comments.Check) bool { return c.Result == comments.Failed }) {
				return errNo
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Base, "base", "", "the branch that the work would merge into")
	flags.StringArrayVar(&options.Run, "run", nil, "a `command` to run and record; repeat it for each check")
	flags.StringVar(&options.From, "from", "", "who hands off, such as builder")
	flags.StringVar(&options.To, "to", "", "who receives, such as reviewer")
	flags.StringVar(&options.Brief, "brief", "", "a short summary for the receiver")
	flags.StringVar(&options.Objective, "objective", "", "what the work is for")
	flags.StringVar(&options.Transcript, "transcript", "", "take the checks from a transcript `file`, or with auto from the calling agent's own")
	flags.BoolVar(&post, "post", false, "comment on the pull request, with GH_TOKEN, GITHUB_TOKEN or gh's token")
	flags.StringVar(&pull, "pr", "", "the pull request's `number` or URL (default: the open one of this branch)")
	cobra.CheckErr(cmd.MarkFlagRequired("base"))
	return cmd
}
