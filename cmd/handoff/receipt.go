package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/internal/receipt"
)

func receiptCommand() *cobra.Command {
	var keyFile string
	var asJSON bool
	verify := &cobra.Command{
		Use:   "verify FILE --key PUB",
		Short: "Check a receipt's signature, offline",
		Long: "Check that the server with this public key signed the receipt; - is standard input.\n" +
			"A receipt that verifies may record a blocked verdict: read what it prints.\n\n" +
			"Exit status: 0 it verifies, 1 it does not, 2 could not start.",
		Example: "  curl -so key.pem https://handoff.example.com/receipts/key.pem\n  handoff receipt verify receipt.json --key key.pem",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			pem, err := readAtMost(cmd, keyFile, receipt.MaxBytes)
			if err != nil {
				return fmt.Errorf("--key: %w", err)
			}
			key, err := receipt.ParsePublicKey(pem)
			if err != nil {
				return fmt.Errorf("--key %s: %w; the server has its own at /receipts/key.pem", keyFile, err)
			}
			envelope, err := readAtMost(cmd, args[0], receipt.MaxBytes)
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
			printReceipt(cmd.OutOrStdout(), proven)
			return nil
		},
	}
	verify.Flags().StringVar(&keyFile, "key", "", "the server's public key, a PEM file")
	verify.Flags().BoolVar(&asJSON, "json", false, "print all that the receipt says, as JSON")
	cobra.CheckErr(verify.MarkFlagRequired("key"))
	cmd := &cobra.Command{Use: "receipt", Short: "Work with signed verdicts", Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error {
		return errors.New("usage: handoff receipt verify FILE --key PUB")
	}}
	cmd.AddCommand(verify)
	return cmd
}

func readAtMost(cmd *cobra.Command, name string, limit int64) ([]byte, error) {
	in := cmd.InOrStdin()
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	content, err := io.ReadAll(io.LimitReader(in, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, limit>>20)
	}
	return content, err
}

// printReceipt quotes what came from an agent, so that it cannot pass for a line of ours.
func printReceipt(out io.Writer, r receipt.Receipt) {
	fmt.Fprintf(out, "The receipt verifies.\n\nVerdict   %s\nFor       %s", r.Verdict, r.Repository)
	if r.PullRequest != 0 {
		fmt.Fprintf(out, "#%d", r.PullRequest)
	}
	fmt.Fprintf(out, " at %s\nDecided   %s\nPolicy    sha256:%s (%s)\n", r.Commit, r.DecidedAt.Format(time.RFC3339), r.Policy.SHA256, r.Policy.Mode)
	if h := r.Handoff; h != nil {
		fmt.Fprintf(out, "Handoff   %q by %s\n", h.ID, h.Sender.Login)
	}
	for _, c := range r.Checks {
		fmt.Fprintf(out, "Check     %q: claimed %s, observed %s\n", c.Run, cmp.Or(string(c.Claimed), "nothing"), c.Observed)
	}
	for _, f := range r.Findings {
		fmt.Fprintf(out, "Finding   %s (%s) %s", f.Code, f.Level, f.ID)
		if f.LiftedBy != "" {
			fmt.Fprintf(out, ", lifted by %s", f.LiftedBy)
		}
		fmt.Fprintln(out)
	}
}
