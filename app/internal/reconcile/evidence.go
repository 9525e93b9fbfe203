package reconcile

import (
	"context"
	"math"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
)

// watchAfterMerge is how long deployments and releases still matter to a merged pull request.
const watchAfterMerge = 7 * 24 * time.Hour

func (j *job) newsOfNotes() gather.News {
	news := gather.News{Level: j.news}
	for _, note := range j.notes {
		news.BranchMoved = news.BranchMoved || note.Pushed || note.Recheck != ""
		news.ThreadRewritten = news.ThreadRewritten || note.ThreadRewritten
		news.Revisions = append(news.Revisions, note.Revisions...)
		if note.Edit != nil {
			news.Edits = append(news.Edits, *note.Edit)
		}
		if note.Push != nil {
			news.Pushes = append(news.Pushes, *note.Push)
		}
	}
	return news
}

// source returns what gathers the evidence.
func (j *job) source(live github.Pull) *gather.Pull {
	return &gather.Pull{
		Live:    live,
		Client:  j.client,
		Access:  j.access,
		Fetch:   j.Mirrors.Fetcher(j.pull.Installation, j.pull.Repo, j.pull.CloneURL),
		Reader:  j.Reader,
		Finder:  j.Finder,
		Limits:  j.Settings.Limits(),
		History: j.DB.Revisions.Of(j.pull.Key),
		Memory:  &j.pull.Memory,
		News:    j.newsOfNotes(),

		LateNews:      j.readLateNews,
		Conversations: j.Conversations,
		ReadFile:      j.policyReader(live),
	}
}

// readGitHub also notes how long other events can change the verdict.
func (j *job) readGitHub(ctx context.Context, source *gather.Pull) (*gather.Evidence, error) {
	ownLogin, err := j.GitHub.Login(ctx)
	if err != nil {
		return nil, err
	}
	before := j.pull.ThreadMemory
	evidence, err := source.ReadGitHub(ctx, ownLogin)
	if hasChanged(before, j.pull.ThreadMemory) {
		j.pull.Old = false
	}
	if err != nil {
		return nil, err
	}
	evidence.ReadCI = func(ctx context.Context) error { return j.readCI(ctx, source, evidence) }
	evidence.Facts.Pull.Finishing = j.pull.IsFinishing()
	j.pull.LastReadDelivery = j.pull.Delivery
	j.watchEvents(source.Live, evidence)
	return evidence, nil
}

func (j *job) watchEvents(live github.Pull, evidence *gather.Evidence) {
	switch {
	case !checks.Applies(evidence.Policy, evidence.Facts) || !evidence.WatchesEvents():
		j.pull.WatchUntil = 0
	case live.Merged:
		j.pull.WatchUntil = live.MergedAt.Add(watchAfterMerge).Unix()
	default:
		j.pull.WatchUntil = math.MaxInt64
	}
}

// readCI first starts to watch for check runs, so that none can end unseen just after it has read them.
func (j *job) readCI(ctx context.Context, source *gather.Pull, evidence *gather.Evidence) error {
	if source.Live.Open || j.pull.IsFinishing() {
		j.pull.WatchUntil = math.MaxInt64
		if err := j.save(ctx); err != nil {
			return err
		}
	}
	return source.ReadCI(ctx, evidence)
}
