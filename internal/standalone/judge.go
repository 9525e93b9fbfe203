// Package standalone gives the App's verdict on a pull request once, with no server. It writes nothing to GitHub,
// and works out from what GitHub shows now what the App would remember.
package standalone

import (
	"context"
	"fmt"
	"maps"
	"os"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/receipt"
	"github.com/handoff-gate/handoff/internal/runner"
)

// A Judge judges the pull requests of one repository, with a token that only needs to read.
type Judge struct {
	Client *github.Client
	Mirror *Mirror
	// Runner is called only if there is something to run.
	Runner func() (*runner.Runner, error)
	Limits config.Limits
	// PolicyFile replaces the default branch's policy.
	PolicyFile string
	Trust      Trust
	// Job is set in a job of GitHub Actions.
	Job *Job
	// Note is told what the verdict does not show, such as a command that did not count.
	Note func(sentence string)
}

// A Request is a pull request, and what is known of it beside what GitHub's API shows.
type Request struct {
	Pull github.Pull
	// DescribedAt is when the description was last edited, if that is known.
	DescribedAt time.Time
	// Drafts are judged as if they had been posted, in this order.
	Drafts []gather.Text
	// Receipt is the App's own for the head, if there is one. Only it shows what was
	// approved with a button, and what an edited or deleted handoff had forbidden.
	Receipt *receipt.Receipt
}

// An evaluation is the state of one call of Verdict.
type evaluation struct {
	*Judge
	request  Request
	source   *gather.Pull
	evidence *gather.Evidence
	execute  runner.Executor
}

// Verdict judges a pull request as if it were open.
func (j *Judge) Verdict(ctx context.Context, request Request) (checks.Verdict, error) {
	e := &evaluation{Judge: j, request: request, source: j.newSource(request.Pull)}
	if err := e.gather(ctx); err != nil {
		return checks.Verdict{}, err
	}
	verdict, err := e.evaluate(ctx)
	if err == nil {
		verdict, err = e.waitForCI(ctx, verdict)
	}
	if err == nil && !verdict.Exempt {
		verdict, err = e.withApprovals(ctx, verdict)
	}
	if err != nil {
		return checks.Verdict{}, err
	}
	e.Trust.adviseOn(&verdict)
	e.compareWithApp(verdict)
	return verdict, nil
}

func (j *Judge) newSource(live github.Pull) *gather.Pull {
	memory := &gather.Memory{}
	memory.Track(live)
	if !live.Open {
		memory.HeadSeenAt = 0 // no more CI will come
	}
	return &gather.Pull{
		Live: live, Client: j.Client, Access: gather.NewUserAccess(j.Client), Fetch: j.Mirror.Fetch, Limits: j.Limits,
		History: &gather.MemoryHistory{}, Memory: memory, ReadFile: j.policyReader(live.Repo),
	}
}

func (j *Judge) policyReader(repo github.Repo) gather.FileReader {
	return func(ctx context.Context, repository, path string) (*github.File, error) {
		if j.PolicyFile != "" {
			content, err := os.ReadFile(j.PolicyFile)
			return &github.File{Regular: true, Size: len(content), Content: string(content)}, err
		}
		file, err := j.Client.DefaultBranchFile(ctx, repository, path)
		// GitHub mostly says 404 of a repository that a token cannot see.
		if repository != repo.Name && github.Unavailable(err) {
			return nil, nil
		}
		return file, err
	}
}

func (e *evaluation) gather(ctx context.Context) (err error) {
	if err := e.addDrafts(ctx); err != nil {
		return err
	}
	if e.evidence, err = e.source.ReadGitHub(ctx, ""); err != nil {
		return err
	}
	e.nameDrafts()
	e.prepare()
	if !checks.Applies(e.evidence.Policy, e.evidence.Facts) {
		return nil
	}
	e.admit()
	e.evidence.Facts.Remembered = e.remembered()
	if err := e.source.InferHistory(ctx, e.evidence, e.request.DescribedAt); err != nil {
		return err
	}
	return e.source.ReadGit(ctx, e.evidence)
}

// prepare fits new evidence to the place where its checks will run.
func (e *evaluation) prepare() {
	e.evidence.Facts.Pull.Merged = false // it is judged as if it were open
	e.evidence.Facts.Results = runner.Results{}
	e.evidence.ReadCI = e.readCI
	e.evidence.RefusalFix = "Use a token that may read that."
	if e.Job != nil {
		e.Job.prepare(e.evidence)
	}
}

// evaluate keeps the results, so that another call runs nothing twice.
func (e *evaluation) evaluate(ctx context.Context) (checks.Verdict, error) {
	return runner.Evaluate(ctx, e.evidence, func(ctx context.Context, verdict checks.Verdict) (runner.Results, error) {
		if len(verdict.Pending)+len(verdict.Background) == 0 {
			return nil, nil
		}
		if e.execute == nil {
			r, err := e.Runner()
			if err != nil {
				return nil, err
			}
			e.execute = r.Executor(e.Mirror.source(e.source.Live))
		}
		results, err := e.execute(ctx, verdict)
		maps.Copy(e.evidence.Facts.Results, results)
		return results, err
	})
}

func (j *Judge) notef(format string, args ...any) { j.Note(fmt.Sprintf(format, args...)) }
