package main

import (
	"os/exec"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// completeFlags sets up shell completion for the flags of a command and its subcommands.
func completeFlags(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, completionOf(flag.Name)) // a flag that has its own keeps it
	})
	for _, child := range cmd.Commands() {
		completeFlags(child)
	}
}

func completionOf(flag string) cobra.CompletionFunc {
	switch flag {
	case "base", "head":
		return completeRefs
	case "agent":
		return cobra.FixedCompletions([]string{"claude-code", "codex"}, cobra.ShellCompDirectiveNoFileComp)
	case "policy":
		return cobra.FixedCompletions([]string{"yml", "yaml"}, cobra.ShellCompDirectiveFilterFileExt)
	case "key", "private-key-file":
		return cobra.FixedCompletions([]string{"pem"}, cobra.ShellCompDirectiveFilterFileExt)
	case "data-dir":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case "transcript", "run":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	}
	return cobra.NoFileCompletions
}

func completeRefs(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	// Outside a checkout there are none.
	refs, _ := exec.CommandContext(cmd.Context(), "git", "for-each-ref", "--format=%(refname:lstrip=2)",
		"refs/heads", "refs/remotes", "refs/tags").Output()
	return strings.Fields(string(refs)), cobra.ShellCompDirectiveNoFileComp
}
