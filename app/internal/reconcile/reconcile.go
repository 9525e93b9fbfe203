// Package reconcile is the job that brings one pull request's verdict up to date: it gathers
// the evidence, evaluates it, and publishes the verdict. It is the only writer to GitHub.
package reconcile

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/handoff-gate/handoff/app/internal/checkruns"
	"github.com/handoff-gate/handoff/app/internal/datadir"
	"github.com/handoff-gate/handoff/app/internal/metrics"
	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/receipt"
)

const (
	// maxRefusals is how often GitHub must refuse a request before we stop trying.
	maxRefusals = 8
	// maxGitFailures is how often git may fail before the gate says so.
	maxGitFailures = 3
)

// A Reconciler has what all reconciles share.
type Reconciler struct {
	Settings    config.Settings
	DB          *store.DB
	Queue       *queue.Queue
	GitHub      *github.App
	Mirrors     *datadir.Mirrors
	Reader      gather.Reader
	Finder      gather.Finder
	BranchRules BranchRules
	ReceiptKey  receipt.Key
	Metrics     *metrics.Metrics
	Log         *slog.Logger
	// Toolchains identifies the environment that a new run would get.
	Toolchains func(context.Context) (string, error)
	// FlushWebhooks applies the webhooks that have been acknowledged.
	FlushWebhooks func(context.Context) (int, error)
	// ReadTexts reads the comments that the intake has left unread.
	ReadTexts     func(texts []byte, wanted func(*github.TextChange) (bool, error)) ([]store.Note, error)
	Conversations gather.Conversations
}

// A job is one reconcile of one pull request.
type job struct {
	*Reconciler
	// pull is what we remember, and notes are what webhooks have said since the last reconcile.
	pull  *store.Pull
	notes []store.Note
	news  gather.NewsLevel

	client    *github.Client
	access    *gather.Access
	checkRuns *checkruns.Writer
	log       *slog.Logger
}

// Reconcile serves one job. After an error, the queue tries it again.
func (r *Reconciler) Reconcile(ctx context.Context, pull *store.Pull, notes []store.Note) error {
	if !r.Settings.Serves(pull.Repo.Owner) {
		return nil
	}
	j := r.newJob(pull, notes)
	j.trackAge()
	if waits, err := j.awaitsMoreRuns(ctx); waits || err != nil {
		return err
	}
	if err := j.requireRoom(ctx); err != nil {
		return err
	}
	pull.AwaitedRuns = nil
	reconcile := j.reconcilePull
	if pull.Subject.IsMergeGroup() {
		reconcile = j.reconcileGroup
	}
	defer j.updateLists(ctx)
	err := j.notePostponement(ctx, reconcile(ctx))
	switch github.Status(err) {
	case http.StatusUnauthorized:
		j.client.ForgetTokens()
	case http.StatusNotFound, http.StatusGone:
		if pull.Schedule.Failures >= maxRefusals {
			j.log.Warn("giving up on a pull request that GitHub no longer shows", "error", err)
			err := j.cancelWork(ctx)
			pull.Close()
			return errors.Join(err, j.save(ctx))
		}
	}
	return err
}

func (r *Reconciler) newJob(pull *store.Pull, notes []store.Note) *job {
	client := r.GitHub.Repository(pull.Installation, pull.Repo)
	j := &job{Reconciler: r, pull: pull, notes: notes, client: client, access: gather.NewAccess(client)}
	j.news = newsLevel(pull, notes)
	j.log = pull.Logger(r.Log)
	j.checkRuns = &checkruns.Writer{
		DB:      r.DB,
		Queue:   r.Queue,
		Metrics: r.Metrics,
		AppID:   r.GitHub.ID,
		Client:  client,
		Access:  j.access,
		Pull:    pull,
		PageURL: r.link("/r/" + pull.Repo.String() + "/" + pull.Subject.Path()),
	}
	return j
}

func newsLevel(pull *store.Pull, notes []store.Note) gather.NewsLevel {
	switch {
	case len(notes) > 0:
		return gather.MajorNews
	case pull.Delivery != pull.LastReadDelivery:
		return gather.MinorNews
	}
	return gather.NoNews
}

func (j *job) save(ctx context.Context) error { return j.DB.Pulls.Save(ctx, j.pull) }

func (j *job) reconcilePull(ctx context.Context) error {
	live, err := j.client.Pull(ctx, j.pull.Subject.Number())
	if err != nil {
		return j.withdrawPass(ctx, err)
	}
	if live.Open && live.Head != j.pull.Head() {
		j.news = gather.MajorNews // the push's webhook may be lost or late
	}
	if j.pull.IsOpen() && (!live.Open || live.Head != j.pull.Head()) {
		j.pull.Old = false
	}
	if err := j.trackHead(ctx, live); err != nil {
		return err
	}
	switch {
	case live.Open || j.pull.IsFinishing():
		return j.judge(ctx, live)
	case live.Merged && j.pull.Agent:
		return j.reportAfterMerge(ctx, live)
	}
	return nil
}

// judge brings the verdict on the head up to date, and starts the runs that it needs.
func (j *job) judge(ctx context.Context, live github.Pull) error {
	source := j.source(live)
	evidence, err := j.readGitHub(ctx, source)
	if err != nil {
		return j.withdrawPass(ctx, err)
	}
	applies := checks.Applies(evidence.Policy, evidence.Facts)
	if live.Merged && !applies && !j.showsAnything() {
		j.pull.Close()
		return j.save(ctx)
	}
	if applies || j.newRecheck() != 0 {
		if err := j.invalidate(ctx, evidence); err != nil {
			return err
		}
	}
	e := j.newEvaluation(live, evidence)
	if !applies {
		return e.evaluateAndPublish(ctx)
	}
	return e.finishAfterGit(ctx, source.ReadGit(ctx, evidence))
}
