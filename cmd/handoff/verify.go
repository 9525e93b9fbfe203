package main

import (
	"cmp"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/report"
	"github.com/handoff-gate/handoff/internal/runner"
)

func verifyCommand() *cobra.Command {
	local := gather.Local{Dir: "."}
	var asJSON, noSandbox bool
	settings := config.DefaultSettings()
	shared := sandboxFlags(&settings)
	shared.AddFlagSet(limitFlags(&settings))
	cmd := &cobra.Command{
		Use:   "verify --base REF FILE...",
		Short: "Give the App's verdict on a branch of the local repository",
		Long: "Give the App's verdict on the commits since --base, as for an agent's pull request.\n" +
			"Each file holds one handoff, oldest first; - is standard input. Uncommitted changes are not seen.\n\n" +
			"Exit status: 0 pass, 1 blocked, 2 could not start.",
		Example: "  handoff verify --base main handoff.md",
		RunE: func(cmd *cobra.Command, files []string) error {
			if err := fillFromEnvironment(shared); err != nil {
				return err
			}
			if err := cmp.Or(settings.ValidateSandbox(), validateLimits(settings)); err != nil {
				return err
			}
			for _, file := range files {
				text, err := readText(cmd, file)
				if err != nil {
					return err
				}
				local.Handoffs = append(local.Handoffs, text)
			}
			local.Limits = settings.Limits()
			verdict, err := verifyLocally(cmd, local, runner.Options{
				NoSandbox: noSandbox, Caches: cacheFolder(), Hide: []string{os.Getenv("HANDOFF_DATA_DIR")},
				SetupHosts: settings.SetupHosts, MaxProcesses: settings.MaxProcesses, MaxDisk: settings.MaxDisk,
			})
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(cmd.OutOrStdout(), report.JSON(verdict))
			} else {
				terminal(cmd.OutOrStdout()).Verdict(verdict)
			}
			if err == nil && verdict.Outcome != checks.Pass {
				return errNo
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&local.Base, "base", "", "the branch that the work would merge into; its policy applies")
	flags.StringVar(&local.Head, "head", "HEAD", "the commit to judge")
	flags.StringVar(&local.PolicyFile, "policy", "", "a policy file to use in place of the one at --base")
	flags.BoolVar(&asJSON, "json", false, "print the verdict as JSON")
	flags.BoolVar(&noSandbox, "no-sandbox", false, "run the checks as you, with your files and network; only for handoffs that you trust")
	flags.AddFlagSet(shared)
	cobra.CheckErr(cmd.MarkFlagRequired("base"))
	return cmd
}

// cacheFolder is empty for a user who has none.
func cacheFolder() string {
	if data := os.Getenv("HANDOFF_DATA_DIR"); data != "" {
		return filepath.Join(data, "caches")
	}
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "handoff")
	}
	return ""
}

func verifyLocally(cmd *cobra.Command, local gather.Local, options runner.Options) (checks.Verdict, error) {
	scratch, err := os.MkdirTemp("", "handoff-")
	if err != nil {
		return checks.Verdict{}, err
	}
	defer os.RemoveAll(scratch)
	options.Dir = scratch
	r, err := runner.New(cmd.Context(), options)
	if err != nil {
		return checks.Verdict{}, err
	}
	r.Progress = terminal(cmd.ErrOrStderr()).Progress
	return r.Verify(cmd.Context(), local)
}

func terminal(out io.Writer) report.Terminal {
	file, isFile := out.(*os.File)
	return report.Terminal{Out: out, Colour: isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == ""}
}
