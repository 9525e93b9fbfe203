package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/internal/agent/mcp"
)

func mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "mcp",
		Short:   "Serve draft, verify and resume as MCP tools, over standard input and output",
		Example: "  claude mcp add handoff -- handoff mcp\n  codex mcp add handoff -- handoff mcp",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			program, err := os.Executable()
			if err != nil {
				return err
			}
			err = mcp.Serve(cmd.Context(), program, version())
			if cmd.Context().Err() != nil {
				return nil //nolint:nilerr // A signal is the normal way to stop.
			}
			return err
		},
	}
}
