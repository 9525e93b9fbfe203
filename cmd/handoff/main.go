// Command handoff is the GitHub App's server and its command line.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/secret"
)

// errNo ends a command with status 1 after it has printed its answer. Any other error is status 2.
var errNo = errors.New("the answer is no")

// errShown ends a command with status 2 after it has printed the cause.
var errShown = errors.New("the cause has been shown")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	cmd, err := rootCommand().ExecuteContextC(ctx)
	stop()
	switch {
	case errors.Is(err, errNo):
		os.Exit(1)
	case errors.Is(err, errShown):
		os.Exit(2)
	case err != nil:
		fmt.Fprintln(os.Stderr, "handoff:", secret.Conceal(err.Error()))
		os.Exit(errorStatus(cmd, err))
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "handoff",
		Short:         "Verify what coding agents say about their pull requests",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(serveCommand(), workerCommand(), backupCommand(), restoreCommand(), doctorCommand(), demoCommand())
	root.AddCommand(parseCommand(), verifyCommand(), resumeCommand(), draftCommand(), initCommand(), mcpCommand())
	root.AddCommand(
		waitCommand(),
		replayCommand(),
		actionCommand(),
		hookCommand(),
		receiptCommand(),
		printCommand("schema", "Print the JSON Schema of a handoff block", string(comments.Schema())),
		printCommand("version", "Print the version", "handoff "+version()+"\n"),
	)
	completeFlags(root)
	return root
}

// printCommand makes a command that prints a fixed text.
func printCommand(name, help, text string) *cobra.Command {
	return &cobra.Command{Use: name, Short: help, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		_, err := io.WriteString(cmd.OutOrStdout(), text)
		return err
	}}
}

// withUsage replaces the error for a wrong number of arguments with one that shows the right ones.
func withUsage(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) != nil {
			return fmt.Errorf("wrong number of arguments; usage: %s", cmd.UseLine())
		}
		return nil
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func printJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
