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

// takeoverMemory is a soft memory limit. Reading a long transcript makes much garbage and keeps little.
const takeoverMemory = 56 << 20

func resumeCommand() *cobra.Command {
	var local takeover.Options
	var app string
	cmd := &cobra.Command{
		Use:   "resume [PR]",
		Short: "Print what you need to continue a pull request or unfinished local work",
		Long: `With a pull request's number or URL, print what the App verified, what is only
claimed, and what to do next.

With no argument, summarise the Claude Code or Codex session that last stopped
in this folder: its task, its commands, where it stopped, and the state of git.
This command changes nothing.`,
		Example: "  handoff resume 42\n  handoff resume\n  handoff resume --list",
		Args:    withUsage(cobra.MaximumNArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				debug.SetMemoryLimit(takeoverMemory)
				return takeover.Run(cmd.Context(), cmd.OutOrStdout(), local)
			}
			if local != (takeover.Options{}) {
				return errors.New("--list, --full, --transcript, --agent, --page and --sha256 are only for local " +
					"work: leave out the pull request")
			}
			options := brief.Options{Dir: ".", Pull: args[0], App: cmp.Or(app, os.Getenv("HANDOFF_APP_ID"))}
			return brief.Run(cmd.Context(), cmd.OutOrStdout(), options)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&local.List, "list", false, "list this folder's transcripts")
	flags.BoolVar(&local.Full, "full", false, "also print the whole transcript")
	flags.StringVar(&local.Transcript, "transcript", "", "read this transcript `FILE` instead of choosing one")
	flags.StringVar(&local.Agent, "agent", "",
		"read only this `AGENT`'s transcripts: claude-code or codex (default: prefer the other agent's)")
	flags.IntVar(&local.Page, "page", 0, "print page `N` of long output")
	flags.StringVar(&local.SHA256, "sha256", "", "the `HEX` hash that page 1 printed; later pages need it")
	flags.StringVar(&app, "app", "", "the `ID` of the App whose verdicts to trust (default: HANDOFF_APP_ID)")
	return cmd
}
