package main

import (
	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/internal/demo"
)

func demoCommand() *cobra.Command {
	var serve bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Show Handoff at work, with a real server and a simulated GitHub",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if serve {
				return demo.Serve(cmd.Context(), cmd.OutOrStdout())
			}
			return demo.Run(cmd.Context(), cmd.OutOrStdout())
		},
	}
	cmd.Flags().BoolVar(&serve, "serve", false, "keep running, and serve the demo's pages on localhost")
	return cmd
}
