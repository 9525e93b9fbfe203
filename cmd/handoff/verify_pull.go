package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/agent/brief"
	"github.com/handoff-gate/handoff/internal/agent/remote"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/runner"
	"github.com/handoff-gate/handoff/internal/standalone"
	"github.com/handoff-gate/handoff/internal/words"
)

// pullFlags are verify's flags for a pull request on GitHub.
type pullFlags struct {
	name         string
	runUntrusted bool
}

func (p *pullFlags) check(cmd *cobra.Command, runs localRuns) error {
	given := cmd.Flags().Changed
	switch {
	case !given("pr") && !given("base"):
		return errors.New(`required flag(s) "base" not set: give --base REF for a local branch, or --pr N`)
	case given("pr") && (given("base") || given("head")):
		return errors.New("--pr takes the base and the head from GitHub: leave out --base and --head")
	case p.runUntrusted && !given("pr"):
		return errors.New("--run-untrusted is only for --pr")
	case p.runUntrusted && runs.noSandbox:
		return errors.New("code from someone without write access runs only in the sandbox: leave out --no-sandbox")
	}
	return nil
}

// verify takes the handoffs, the policy file and the limits from local.
func (p *pullFlags) verify(cmd *cobra.Command, runs *localRuns, local gather.Local) (checks.Verdict, error) {
	ctx := cmd.Context()
	pull, err := remote.Open(ctx, local.Dir, p.name)
	if err != nil {
		return checks.Verdict{}, err
	}
	runs.withhold(pull.Token())
	judge := standalone.Judge{
		Client:     pull.Client,
		Runner:     sync.OnceValues(func() (*runner.Runner, error) { return runs.newRunner(cmd) }),
		Limits:     local.Limits,
		PolicyFile: local.PolicyFile,
		Note:       terminal(cmd.ErrOrStderr()).Note,
		Trust: standalone.Trust{
			Forks: p.runUntrusted, Branches: p.runUntrusted, HiddenAuthors: !runs.noSandbox,
			Fix: "Read the code and the commands. Then add `--run-untrusted` to run them in the sandbox, which needs Linux.",
		},
	}
	dir, err := runs.tempDir()
	if err != nil {
		return checks.Verdict{}, err
	}
	checkout, _ := git.Open(ctx, local.Dir) // without one, everything is fetched
	judge.Mirror, err = standalone.NewMirror(ctx, filepath.Join(dir, "mirror"), pull.Pull, pull.Token(), checkout)
	if err != nil {
		return checks.Verdict{}, err
	}
	if judge.Mirror.HasClone() && checkout.Branch(ctx) == pull.Branch {
		if head, err := checkout.Resolve(ctx, "HEAD"); err == nil && head != pull.Head {
			judge.Note(fmt.Sprintf("Your checkout is at %s. The verdict is for what was pushed, %s.",
				words.Short(head), words.Short(pull.Head)))
		}
	}
	request := standalone.Request{Pull: pull.Pull, Drafts: local.Handoffs}
	if request.Receipt, err = brief.Receipt(ctx, pull, os.Getenv("HANDOFF_APP_ID")); err != nil {
		return checks.Verdict{}, pull.Explain(err)
	}
	verdict, err := judge.Verdict(ctx, request)
	return verdict, pull.Explain(err)
}
