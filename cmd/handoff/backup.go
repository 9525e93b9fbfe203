package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/app"
	"github.com/handoff-gate/handoff/config"
)

func backupCommand() *cobra.Command {
	const done = "Saved the backup to %s. It contains secrets, so keep it private.\n"
	return withDatabase(app.Backup, done, &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the database and the App's saved credentials to a file",
		Long: `Save the database to a file, with the receipts, their signing key, and the
credentials that setup saved. The server can keep running.`,
	})
}

func restoreCommand() *cobra.Command {
	const done = "Restored %s. When you start handoff serve, it evaluates every open pull request again.\n"
	return withDatabase(app.Restore, done, &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill an empty database from a backup",
		Long: `Fill an empty database from a backup. A backup of SQLite can be restored to
PostgreSQL, and the other way round.`,
	})
}

// withDatabase makes a command call do with its one argument, and then print done.
func withDatabase(do func(context.Context, config.Settings, string) error, done string, cmd *cobra.Command,
) *cobra.Command {
	settings := config.DefaultSettings()
	addSettings(cmd, &settings, storageFlags(&settings))
	cmd.Args = withUsage(cobra.ExactArgs(1))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := do(cmd.Context(), settings, args[0]); err != nil {
			return err
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), done, args[0])
		return err
	}
	return cmd
}
