// Package ghaction is the step that action.yml runs. The job is the gate, and its log and summary are the report.
package ghaction

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/report"
	"github.com/handoff-gate/handoff/internal/runner"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/standalone"
	"github.com/handoff-gate/handoff/internal/words"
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
	if github.Status(err) == http.StatusUnauthorized {
		return "GitHub does not accept the input `token`: " + err.Error()
	}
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

	job, err := s.borrowCheckout(ctx)
	if err != nil {
		return verdict, err
	}
	defer func() { err = errors.Join(err, job.giveBack()) }()
	judge := s.newJudge(ctx, client, job, trigger)
	judge.Mirror, err = standalone.NewMirror(ctx, filepath.Join(job.scratch, "mirror"), live, s.Token, job.repo)
	if err != nil {
		return verdict, err
	}
	if trigger.Group != nil {
		return judge.GroupVerdict(ctx, *trigger.Group, live)
	}
	return judge.Verdict(ctx, standalone.Request{Pull: live, DescribedAt: trigger.DescribedAt})
}

func (s *step) newJudge(
	ctx context.Context, client *github.Client, job *checkout, trigger github.Trigger,
) *standalone.Judge {
	return &standalone.Judge{
		Client: client,
		Limits: s.Limits,
		Runner: sync.OnceValues(func() (*runner.Runner, error) { return s.newRunner(ctx, job) }),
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
		Note: s.note,
	}
}

func (s *step) note(sentence string) {
	s.notes = append(s.notes, sentence)
	s.log.show(func(t report.Terminal) { t.Note(sentence) })
}

// newRunner is called just before the first check.
func (s *step) newRunner(ctx context.Context, job *checkout) (*runner.Runner, error) {
	if err := job.hideCredentials(s.Token); err != nil {
		return nil, fmt.Errorf("hide the checkout's token: %w", err)
	}
	if len(job.reset) > 0 {
		s.note("The checks see the committed version of " + words.Code(strings.Join(job.reset, ", ")) +
			", which an earlier step has changed. No edit to code or tests is kept.")
	}
	r, err := runner.New(ctx, runner.Options{
		Dir: filepath.Join(job.scratch, "runs"), NoSandbox: true, Env: checkEnvironment(s.Token), Probe: s.Probe,
		Job: job.folder, JobEdits: job.edits, SkipSetup: !s.Install,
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

// ShowError reports an error that came before Run.
func ShowError(out io.Writer, err error) {
	log{out: out, conceal: secret.Conceal}.annotate("error", report.Mark{Title: "Handoff", Message: err.Error()})
}
