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
		Long: `Run checks for the servers that use the database at HANDOFF_DATABASE_URL, until
it is stopped. A worker takes the same settings as a server, but needs no
webhook secret.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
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
			log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			worker, err := app.NewWorker(cmd.Context(), settings, log)
			if err != nil {
				return err
			}
			return worker.Serve(cmd.Context(), listener)
		},
	}
	flags := serverFlags(&settings)
	// Not HANDOFF_ADDR, so that a server and a worker on one machine can share their settings.
	flags.StringVar(&address, "worker-addr", "", "the address for /healthz, /readyz and /metrics (default: none)")
	addSettings(cmd, &settings, flags)
	return cmd
}
