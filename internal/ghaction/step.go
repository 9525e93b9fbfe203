// Package ghaction is the step that action.yml runs. The job is the gate, and its log and summary are the report.
package ghaction

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/report"
	"github.com/handoff-gate/handoff/internal/runner"
	"github.com/handoff-gate/handoff/internal/sandbox"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/standalone"
)

// Options are the Action's inputs. The rest comes from the runner's variables.
type Options struct {
	Token string
	// Path is the checkout's folder, relative to the workspace.
	Path      string
	CITimeout time.Duration
	// Install has Handoff install the dependencies for each run, in a job that has no setup of its own.
	Install bool
	Probe   bool
	Limits  config.Limits
	Out     io.Writer
}

// A step is the state of one call of Run.
type step struct {
	Options
	log   log
	notes []string
}

// Run reports whether the job passes. It has shown any error that it returns.
func Run(ctx context.Context, options Options) (passes bool, err error) {
	s := &step{Options: options}
	s.log = log{out: options.Out, conceal: s.conceal}
	verdict, err := s.judge(ctx)
	if err == nil {
		err = s.publish(verdict)
	}
	if err != nil {
		s.log.annotate("error", report.Mark{Title: "Handoff could not give a verdict", Message: explain(err)})
		summary := "### ❌ Handoff could not give a verdict\n\n" + report.Line(s.conceal(explain(err))) + "\n"
		_ = appendTo("GITHUB_STEP_SUMMARY", summary) // the annotation says it too
		return false, err
	}
	return passesJob(verdict), nil
}

func explain(err error) string {
	if !github.Unavailable(err) {
		return err.Error()
	}
	return err.Error() + ". The job needs `contents`, `pull-requests` and `checks` under `permissions`, " +
		"each at the level `read`."
}

// conceal adds what only this job knows to what the runner has removed from the checks' output.
func (s *step) conceal(text string) string {
	return secret.WithoutVariables(secret.Without(text, s.Token))
}

func (s *step) judge(ctx context.Context) (verdict checks.Verdict, err error) {
	trigger, err := readTrigger()
	if err != nil {
		return verdict, err
	}
	client, err := newClient(s.Token)
	if err != nil {
		return verdict, err
	}
	number := trigger.Number
	if trigger.Group != nil {
		number = trigger.Group.Pull
	}
	live, err := client.Pull(ctx, number)
	if err != nil {
		return verdict, err
	}
	live.Head = cmp.Or(trigger.Head, live.Head)

	scratch, err := os.MkdirTemp(os.Getenv("RUNNER_TEMP"), "handoff-")
	if err != nil {
		return verdict, fmt.Errorf("make a temporary folder: %w", err)
	}
	folder, err := s.borrowCheckout(scratch)
	if err != nil {
		return verdict, errors.Join(err, os.Remove(scratch))
	}
	defer func() {
		// The scratch folder stays if it still holds the job's files.
		if returnErr := folder.Return(); returnErr != nil {
			err = errors.Join(err, returnErr)
		} else {
			_ = runner.RemoveScratch(scratch)
		}
	}()
	judge := s.newJudge(ctx, client, folder, scratch, trigger)
	checkout, err := git.Open(ctx, scratch)
	if err != nil {
		return verdict, fmt.Errorf("read the checkout: %w", err)
	}
	if folder.Tracked, err = checkout.Files(ctx, "HEAD"); err != nil {
		return verdict, fmt.Errorf("read the checkout: %w", err)
	}
	judge.Mirror, err = standalone.NewMirror(ctx, filepath.Join(scratch, "mirror"), live, s.Token, checkout)
	if err != nil {
		return verdict, err
	}
	if trigger.Group != nil {
		return judge.GroupVerdict(ctx, *trigger.Group, live)
	}
	return judge.Verdict(ctx, standalone.Request{Pull: live, DescribedAt: trigger.DescribedAt})
}

func (s *step) borrowCheckout(scratch string) (*sandbox.JobFolder, error) {
	dir := s.Path
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(os.Getenv("GITHUB_WORKSPACE"), dir)
	}
	folder, err := sandbox.BorrowJobFolder(dir, scratch)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no git checkout: add actions/checkout before this step, "+
			"and give both the same `path`", dir)
	}
	return folder, err
}

func (s *step) newJudge(
	ctx context.Context, client *github.Client, folder *sandbox.JobFolder, scratch string, trigger github.Trigger,
) *standalone.Judge {
	return &standalone.Judge{
		Client: client,
		Limits: s.Limits,
		Runner: sync.OnceValues(func() (*runner.Runner, error) { return s.newRunner(ctx, folder, scratch) }),
		// GitHub gives a fork's job no secret. A merge group's has them, and so has that of a branch here.
		Trust: standalone.Trust{
			Forks: trigger.Group == nil,
			Fix: "This job can have secrets, so it runs no stranger's commands. " +
				"Someone with write access can open a pull request for the branch.",
		},
		Job: &standalone.Job{
			ID: os.Getenv("GITHUB_JOB"), Workflow: workflowPath(), RunID: os.Getenv("GITHUB_RUN_ID"),
			CITimeout: s.CITimeout, Waiting: s.log.print,
		},
		Note: func(sentence string) {
			s.notes = append(s.notes, sentence)
			s.log.show(func(t report.Terminal) { t.Note(sentence) })
		},
	}
}

func (s *step) newRunner(ctx context.Context, folder *sandbox.JobFolder, scratch string) (*runner.Runner, error) {
	r, err := runner.New(ctx, runner.Options{
		Dir: filepath.Join(scratch, "runs"), NoSandbox: true, Env: checkEnvironment(s.Token), Job: folder,
		SkipSetup: !s.Install, Probe: s.Probe,
	})
	if err != nil {
		return nil, err
	}
	r.Progress = func(run checks.Run, step checks.Step, result *checks.Result) {
		var line strings.Builder
		report.Terminal{Out: &line}.Progress(run, step, result)
		if result == nil || strings.TrimSpace(result.Output) == "" {
			s.log.print(line.String())
		} else {
			s.log.group(line.String(), result.Output)
		}
	}
	r.Preparing = func(name, dir string) { s.log.show(func(t report.Terminal) { t.Preparing(name, dir) }) }
	r.Probing = func(what string) { s.log.show(func(t report.Terminal) { t.Probing(what) }) }
	return r, nil
}
