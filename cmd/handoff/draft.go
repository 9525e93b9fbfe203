package main

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/agent/draft"
)

func draftCommand() *cobra.Command {
	options := draft.Options{Dir: "."}
	var to draft.Destination
	cmd := &cobra.Command{
		Use:   "draft [--base REF] [--run CMD]... [--pr PR] [--post]",
		Short: "Run your checks and print a handoff for the commit at HEAD",
		Long: `Print a handoff block with the facts from git and the real result of each check.
The commands run in this folder with your own permissions. Their output and any
warnings go to standard error.

With --pr or --post, it first reads the pull request's thread. It then lists the
open blockers and the gates, and says what changed since the last handoff.

Exit status: 0 if no check failed, 1 if a check failed (the block is still
printed), 2 if it could not start or could not post.`,
		Example: `  handoff draft --base main --run "go test ./..." --brief "Retries charge once" --post
  handoff draft --post --run "make test" --resolved sandbox-key --next "Review it" --forbid "edit:migrations/**"`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Progress = cmd.ErrOrStderr()
			to.App = os.Getenv("HANDOFF_APP_ID")
			handoff, err := draft.Run(cmd.Context(), cmd.OutOrStdout(), options, to)
			if err != nil {
				return err
			}
			failed := func(c comments.Check) bool { return c.Result == comments.Failed }
			if slices.ContainsFunc(handoff.Verification, failed) {
				return errNo
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Base, "base", "",
		"the branch that the work will merge into (required, unless --pr or --post finds it)")
	flags.StringArrayVar(&options.Run, "run", nil, "a `command` to run and record; repeat it for each check")
	flags.StringVar(&options.From, "from", "", "who sends the handoff, such as builder")
	flags.StringVar(&options.To, "to", "", "who receives the handoff, such as reviewer")
	flags.StringVar(&options.Brief, "brief", "", "a short summary for the receiver")
	flags.StringVar(&options.Objective, "objective", "", "what the work is for")
	flags.StringVar((*string)(&options.Status), "status", "",
		"done, in_progress or blocked (default: done, unless there is a blocker or the transcript was interrupted)")
	flags.StringVar(&options.Next, "next", "", "what the receiver should do next")
	flags.StringArrayVar(&options.Decisions, "decision", nil, "a `choice` that you made, and why; repeat it for each")
	flags.StringArrayVar(&options.Blockers, "blocker", nil, "a `problem` that stops the work; repeat it for each")
	flags.StringArrayVar(&options.Resolved, "resolved", nil,
		"the `id` of an earlier blocker that is now dealt with; repeat it for each")
	flags.StringArrayVar(&options.Forbidden, "forbid", nil,
		"an `action` that the receiver must not take, such as edit:db/** or merge; repeat it for each")
	flags.StringVar(&options.Transcript, "transcript", "",
		"take the checks from this transcript `file`; auto means that of the agent that runs this command")
	flags.BoolVar(&to.Post, "post", false, "post it on the pull request, using GH_TOKEN, GITHUB_TOKEN or gh's token")
	flags.StringVar(&to.Pull, "pr", "",
		"read the thread of the pull request with this `number` or URL (with --post, the default is this branch's)")
	statuses := []string{string(comments.StatusDone), string(comments.StatusInProgress), string(comments.StatusBlocked)}
	completion := cobra.FixedCompletions(statuses, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("status", completion))
	return cmd
}
