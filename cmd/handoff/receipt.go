package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/internal/receipt"
)

func receiptCommand() *cobra.Command {
	var keyFile string
	var asJSON bool
	verify := &cobra.Command{
		Use:   "verify FILE --key PUB",
		Short: "Check a receipt's signature, offline",
		Long: `Check that a receipt was signed by the server that has this public key. Use - as
FILE for standard input. A valid receipt can record a blocked verdict, so read
what is printed.

Exit status: 0 if the signature is valid, 1 if it is not, 2 if it could not start.`,
		Example: "  curl -so key.pem https://handoff.example.com/receipts/key.pem\n" +
			"  handoff receipt verify receipt.json --key key.pem",
		Args: withUsage(cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			pem, err := readReceiptFile(cmd, keyFile)
			if err != nil {
				return fmt.Errorf("--key: %w", err)
			}
			key, err := receipt.ParsePublicKey(pem)
			if err != nil {
				return fmt.Errorf("--key %s: %w; the server publishes its key at /receipts/key.pem", keyFile, err)
			}
			envelope, err := readReceiptFile(cmd, args[0])
			if err != nil {
				return err
			}
			proven, err := key.Verify(cmd.Context(), envelope)
			switch {
			case errors.Is(err, receipt.ErrUnproven):
				fmt.Fprintln(cmd.ErrOrStderr(), "handoff:", err)
				return errNo
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd.OutOrStdout(), proven)
			}
			fmt.Fprint(cmd.OutOrStdout(), "The receipt verifies.\n\n")
			proven.Print(cmd.OutOrStdout())
			return nil
		},
	}
	verify.Flags().StringVar(&keyFile, "key", "", "the server's public key, a PEM file (required)")
	verify.Flags().BoolVar(&asJSON, "json", false, "print the whole receipt as JSON")
	cobra.CheckErr(verify.MarkFlagRequired("key"))
	cmd := &cobra.Command{Use: "receipt", Short: "Work with receipts, which are signed verdicts", Args: cobra.NoArgs}
	cmd.RunE = func(*cobra.Command, []string) error {
		return errors.New("usage: handoff receipt verify FILE --key PUB")
	}
	cmd.AddCommand(verify)
	return cmd
}

func readReceiptFile(cmd *cobra.Command, name string) ([]byte, error) {
	data, err := readInput(cmd, name, receipt.MaxBytes+1)
	if len(data) > receipt.MaxBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, receipt.MaxBytes>>20)
	}
	return data, err
}
