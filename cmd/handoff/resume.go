package main

import (
	"cmp"
	"errors"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/internal/agent/brief"
	"github.com/handoff-gate/handoff/internal/agent/takeover"
)

// takeoverMemory makes the collector keep up with a long transcript, which is nearly all garbage.
const takeoverMemory = 56 << 20

func resumeCommand() *cobra.Command {
	var local takeover.Options
	var app string
	cmd := &cobra.Command{
		Use:   "resume [PR]",
		Short: "Print the brief for taking over a pull request, or local work that left no handoff",
		Long: "With a pull request's number or URL, print what the App verified, what is only claimed, and what comes next.\n\n" +
			"With no argument, take over from the Claude Code or Codex session that last stopped in this folder:\n" +
			"print its task, its commands, where it stopped, and a snapshot of git. Nothing is changed.",
		Example: "  handoff resume 42\n  handoff resume\n  handoff resume --list",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				debug.SetMemoryLimit(takeoverMemory)
				return takeover.Run(cmd.Context(), cmd.OutOrStdout(), local)
			}
			if local != (takeover.Options{}) {
				return errors.New("--list, --full, --transcript, --agent, --page and --sha256 are for local work: leave out the pull request")
			}
			return brief.Run(cmd.Context(), cmd.OutOrStdout(), brief.Options{Dir: ".", Pull: args[0], App: cmp.Or(app, os.Getenv("HANDOFF_APP_ID"))})
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&local.List, "list", false, "list this folder's transcripts")
	flags.BoolVar(&local.Full, "full", false, "also print the whole transcript")
	flags.StringVar(&local.Transcript, "transcript", "", "read this `FILE` in place of the one that would be picked")
	flags.StringVar(&local.Agent, "agent", "", "take over from this `AGENT`: claude-code or codex (default: the one that is not running this)")
	flags.IntVar(&local.Page, "page", 0, "print page `N` of long output")
	flags.StringVar(&local.SHA256, "sha256", "", "the `HEX` sum from page 1; the page is refused if its source has changed")
	flags.StringVar(&app, "app", "", "with a pull request: the `ID` of the App whose verdicts to trust (also HANDOFF_APP_ID)")
	return cmd
}
