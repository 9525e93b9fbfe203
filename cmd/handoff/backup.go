package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/app"
	"github.com/handoff-gate/handoff/config"
)

func backupCommand() *cobra.Command {
	return withDatabase(app.Backup, "Saved to %s. It holds secrets: keep it private.\n", &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the database and the App's saved credentials to a file",
		Long:  "Save the database, with the receipts and their key, and the credentials that setup saved. The server may be running.",
	})
}

func restoreCommand() *cobra.Command {
	return withDatabase(app.Restore, "Restored %s. Start handoff serve: it looks again at every open pull request.\n", &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill an empty database from a backup",
		Long:  "Fill an empty database from a backup. It may be SQLite or PostgreSQL, whichever the backup came from.",
	})
}

func withDatabase(do func(context.Context, config.Settings, string) error, done string, cmd *cobra.Command) *cobra.Command {
	settings := config.DefaultSettings()
	server := serverFlags(&settings)
	cmd.Flags().AddFlag(server.Lookup("data-dir"))
	cmd.Flags().AddFlag(server.Lookup("database-url"))
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := fillFromEnvironment(cmd.Flags()); err != nil {
			return err
		}
		if err := do(cmd.Context(), settings, args[0]); err != nil {
			return err
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), done, args[0])
		return err
	}
	return cmd
}
