package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/handoff-gate/handoff/internal/gather"
)

// maxFileBytes is well past what the reader accepts, so that it is the one to name the limit.
const maxFileBytes = 1 << 20

func parseCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "parse [FILE]",
		Short: "Print the handoff in a Markdown text as JSON",
		Long:  "Print the handoff in a Markdown file, or on standard input, as JSON.\n\nExit status: 0 found, 1 none, 2 invalid.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := readText(cmd, append(args, "-")[0])
			if err != nil {
				return err
			}
			revision, found := gather.ReadRevision(text.Body)
			switch {
			case !found:
				fmt.Fprintf(cmd.ErrOrStderr(), "handoff: no handoff in %s\n", text.Name)
				return errNo
			case revision.Problem != nil:
				return fmt.Errorf("invalid handoff in %s: %s", text.Name, revision.Problem)
			}
			return printJSON(cmd.OutOrStdout(), revision.Handoff)
		},
	}
}

// readText reads a file, or standard input for "-".
func readText(cmd *cobra.Command, name string) (gather.Text, error) {
	source := cmd.InOrStdin()
	if name == "-" {
		name = "standard input"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return gather.Text{}, err
		}
		defer file.Close()
		source = file
	}
	body, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxFileBytes))
	return gather.Text{Name: name, Body: string(body)}, err
}
