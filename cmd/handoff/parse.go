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

// maxFileBytes is far more than comments.Read accepts, so that its error is the one that users see.
const maxFileBytes = 1 << 20

func parseCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "parse [FILE]",
		Short: "Print the handoff in a Markdown text as JSON",
		Long: `Print the handoff in a Markdown file as JSON. With no FILE, read standard input.

Exit status: 0 if a handoff was found, 1 if there is none, 2 if it is invalid.`,
		Args: withUsage(cobra.MaximumNArgs(1)),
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

// readText reads a handoff's text, in UTF-8 or UTF-16.
func readText(cmd *cobra.Command, name string) (gather.Text, error) {
	data, err := readInput(cmd, name, maxFileBytes)
	if err != nil {
		return gather.Text{}, err
	}
	if name == "-" {
		name = "standard input"
	}
	body, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return gather.Text{Name: name, Body: string(body)}, err
}

// readInput reads up to limit bytes from a file, or from standard input if the name is "-".
func readInput(cmd *cobra.Command, name string, limit int64) ([]byte, error) {
	if name == "-" {
		return io.ReadAll(io.LimitReader(cmd.InOrStdin(), limit))
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
