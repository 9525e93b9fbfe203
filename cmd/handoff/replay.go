package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/agent/remote"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/replay"
	"github.com/handoff-gate/handoff/internal/report"
	"github.com/handoff-gate/handoff/internal/secret"
)

func replayCommand() *cobra.Command {
	var options replay.Options
	runs := localRuns{settings: config.DefaultSettings()}
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "replay",
		Short: "Show what Handoff would have said about this clone's merged changes",
		Long: `Judge the last changes of the current branch, oldest first. Each is compared with
its parent. With a GitHub token, its pull request's description is read as the
handoff, and otherwise its commit message. No server or policy is needed, and
the working tree is left alone.

Exit status: 0 whatever the verdicts are, 2 if it could not finish.`,
		Example: "  handoff replay --last 10 --agents",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Limits = runs.settings.Limits()
			defer runs.cleanUp()
			judged, err := replayChanges(cmd, &runs, options)
			switch {
			case err != nil && len(judged) == 0:
				return err
			case asJSON && err == nil:
				return printJSON(cmd.OutOrStdout(), report.ReplayJSON(judged))
			case !asJSON && len(judged) > 0:
				terminal(cmd.OutOrStdout()).Replay(judged) // also after an interrupt
			}
			return err
		},
	}
	shared := sandboxFlags(&runs.settings)
	shared.AddFlagSet(limitFlags(&runs.settings))
	addSettings(cmd, &runs.settings, shared)
	flags := cmd.Flags()
	flags.IntVar(&options.Last, "last", 20, "how many changes to judge")
	flags.BoolVar(&options.OnlyAgents, "agents", false, "judge only the changes that an agent wrote")
	flags.StringVar(&options.Head, "head", "HEAD", "the branch or commit whose history is judged")
	flags.StringVar(&options.PolicyFile, "policy", "", "a policy file to use instead of each parent's")
	flags.BoolVar(&asJSON, "json", false, "print the verdicts as JSON")
	flags.BoolVar(&runs.probe, "probe", false, probeHelp)
	flags.BoolVar(&runs.noSandbox, "no-sandbox", false, noSandboxHelp)
	return cmd
}

// replayChanges returns the verdicts that it has, even with an error.
func replayChanges(cmd *cobra.Command, runs *localRuns, options replay.Options) ([]report.Replayed, error) {
	ctx := cmd.Context()
	repo, err := git.Open(ctx, ".")
	if err != nil {
		return nil, err
	}
	options.Pulls = findPulls(cmd, runs, repo)
	changes, err := replay.List(ctx, repo, options)
	if err != nil {
		return nil, err
	}
	if len(changes) == 0 {
		what := "no change with a parent"
		if options.OnlyAgents {
			what = "no change by an agent"
		}
		fmt.Fprintf(cmd.ErrOrStderr(),
			"There is %s in this history. A shallow clone needs `git fetch --unshallow`.\n", what)
		return nil, nil
	}
	judge := replay.Judge{Repo: repo, Options: options}
	if judge.Runner, err = runs.newRunner(cmd); err != nil {
		return nil, err
	}
	var judged []report.Replayed
	for i, change := range changes {
		subject := secret.Conceal(change.Subject())
		terminal(cmd.ErrOrStderr()).StartChange(i+1, len(changes), change.SHA, subject)
		verdict, err := judge.Verdict(ctx, change)
		if err != nil {
			return judged, err
		}
		replayed := report.Replayed{Subject: subject, ByAgent: change.ByAgent, Verdict: verdict}
		if change.Pull != nil {
			replayed.Pull = change.Pull.Number
		}
		judged = append(judged, replayed)
	}
	return judged, nil
}

// findPulls says why if it returns nil, since the commit messages are enough to go on with.
func findPulls(cmd *cobra.Command, runs *localRuns, repo *git.Repo) *replay.Pulls {
	note := terminal(cmd.ErrOrStderr()).Note
	origin, err := remote.OpenRepository(cmd.Context(), repo)
	if err == nil && origin == nil {
		return nil
	}
	if err == nil && origin.Token == "" {
		note("Only the commit messages are read. With GH_TOKEN set, the pull requests' descriptions are too.")
		return nil
	}
	var pulls *replay.Pulls
	if err == nil {
		runs.withhold(origin.Token)
		pulls, err = replay.NewPulls(cmd.Context(), origin.Client)
	}
	if err != nil {
		note("Only the commit messages are read: " + secret.Conceal(err.Error()))
	}
	return pulls
}
