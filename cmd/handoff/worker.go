package main

import (
	"fmt"
	"log/slog"
	"net"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/app"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/enroll"
)

func workerCommand() *cobra.Command {
	settings := config.DefaultSettings()
	var address string
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run checks for the servers that share a PostgreSQL database",
		Long:  "Run checks until SIGTERM, for the servers on HANDOFF_DATABASE_URL.\n\nIt takes the server's settings, and needs no webhook secret.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := fillFromEnvironment(cmd.Flags()); err != nil {
				return err
			}
			if err := validateLimits(settings); err != nil {
				return err
			}
			if settings, err = enroll.Load(settings); err != nil {
				return err
			}
			var listener net.Listener
			if address != "" {
				if listener, err = net.Listen("tcp", address); err != nil {
					return fmt.Errorf("%w; set HANDOFF_WORKER_ADDR to a free address", err)
				}
				defer listener.Close()
			}
			worker, err := app.NewWorker(cmd.Context(), settings, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
			if err != nil {
				return err
			}
			return worker.Serve(cmd.Context(), listener)
		},
	}
	cmd.Flags().AddFlagSet(serverFlags(&settings))
	// Not HANDOFF_ADDR, so that a server and a worker on one machine can share their settings.
	cmd.Flags().StringVar(&address, "worker-addr", "", "an address for /healthz, /readyz and /metrics (default: none)")
	return cmd
}
