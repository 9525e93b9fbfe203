package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/internal/agent/brief"
	"github.com/handoff-gate/handoff/internal/agent/hook"
	"github.com/handoff-gate/handoff/internal/agent/remote"
	"github.com/handoff-gate/handoff/internal/agent/takeover"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// takeoverMemory is a soft memory limit. Reading a long transcript makes much garbage and keeps little.
const takeoverMemory = 56 << 20

func resumeCommand() *cobra.Command {
	var local takeover.Options
	var app string
	cmd := &cobra.Command{
		Use:   "resume [PR | FILE]",
		Short: "Print what you need to continue a pull request, a saved handoff or local work",
		Long: `With a pull request's number or URL, print what is left to do, what the App
verified, and what is only claimed.

With a FILE, or - for standard input, print the same for the handoff that it holds.
This needs no network. A number always means a pull request: write ./42 for a file.

With no argument, summarise the Claude Code or Codex session that last stopped
in this folder: its task, its commands, where it stopped, and the state of git.
It changes nothing in the checkout or on GitHub.`,
		Example: "  handoff resume 42\n  handoff resume plan.md\n  handoff resume\n  handoff resume --list",
		Args:    withUsage(cobra.MaximumNArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				debug.SetMemoryLimit(takeoverMemory)
				local.Draft = hook.SavedDraft(cmd.Context(), ".").Text
				return takeover.Run(cmd.Context(), cmd.OutOrStdout(), local)
			}
			if local != (takeover.Options{}) {
				return errors.New("--list, --full, --transcript, --agent, --page and --sha256 are only for local " +
					"work: leave out the pull request or the file")
			}
			if !namesPull(args[0]) {
				return resumeSaved(cmd, args[0])
			}
			return resumePull(cmd, args[0], cmp.Or(app, os.Getenv("HANDOFF_APP_ID")))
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

var (
	// pullName matches 7, #7, owner/name#7 and any URL. An empty name is the branch's pull request.
	pullName = regexp.MustCompile(`^\s*((([\w-]+/[\w.-]+)?#)?\d+)?\s*$|://`)
	// bareAddress matches a pull request's URL without its scheme.
	bareAddress = regexp.MustCompile(`^\w[^/]*/[^/]+/[^/]+/pull/\d`)
)

// namesPull tells a pull request from a file. No file in a checkout can stand in for a pull request.
func namesPull(name string) bool { return pullName.MatchString(name) || bareAddress.MatchString(name) }

func resumePull(cmd *cobra.Command, name, app string) error {
	pull, err := remote.Open(cmd.Context(), ".", name)
	if err != nil {
		return err
	}
	b, err := brief.Read(cmd.Context(), pull, ".", app)
	if err != nil {
		return err
	}
	hook.KeepRules(cmd.Context(), ".", pull.Pull, b.Rules)
	_, err = io.WriteString(cmd.OutOrStdout(), b.Text)
	return err
}

func resumeSaved(cmd *cobra.Command, name string) error {
	text, err := readText(cmd, name)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no file %q: name a saved handoff, or a pull request as 7, owner/name#7 or its URL", name)
	}
	if err != nil {
		return err
	}
	b, err := brief.ReadSaved(cmd.Context(), text, ".")
	if err != nil {
		return err
	}
	_, err = io.WriteString(cmd.OutOrStdout(), b.Text)
	return err
}
