package sweep

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/command"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
)

// After quietAfter without activity, a pull request's comments are no longer compared in every sweep.
const quietAfter = 7 * 24 * time.Hour

// A comparer compares one installation's open pull requests with what their last reconciles saw.
type comparer struct {
	*Sweeper
	watcher  *github.Watcher
	ownLogin string
	// ownerRepo has the owner's policy. It is nil if the installation does not include it.
	ownerRepo    *github.WatchedRepo
	includeQuiet bool
	// swept holds the ids of the repositories that earlier sweeps have listed.
	swept     map[int64]bool
	oldBefore time.Time
}

func (c comparer) compare(ctx context.Context, scope store.Repository, repo github.WatchedRepo) error {
	listed, err := c.watcher.OpenPulls(ctx, repo.Repo)
	if err != nil {
		return err
	}
	records, err := c.db.Pulls.Active(ctx, scope)
	if err != nil {
		return err
	}
	if err := c.queueUnknown(ctx, scope, repo.Repo, listed, records); err != nil || len(records) == 0 {
		return err
	}
	// A policy that cannot be read now is compared in the next sweep. The rest need not wait.
	policy, err := c.findPolicy(ctx, repo)
	if github.Unavailable(err) {
		err = nil
	}
	reconcile := func(subject store.Subject, notes ...store.Note) {
		err = cmp.Or(c.reconcile(ctx, store.Key{Repository: scope, Subject: subject}, repo.Repo, notes...), err)
	}
	live := make(map[store.Subject]github.WatchedPull, len(listed))
	for _, pull := range listed {
		live[store.PullRequest(pull.Number)] = pull
	}
	var unchanged []store.ActivePull
	rules := baseRules{c, repo.Repo, map[string]*store.BranchRule{}}
	for _, record := range records {
		pull, isListed := live[record.Subject]
		isPull := !record.Subject.IsMergeGroup()
		var rule *store.BranchRule
		if isListed && record.IsOpen() && record.ReportHash != "" {
			rule = rules.news(ctx, record)
		}
		switch {
		case isPull && !isListed && record.IsOpen():
			reconcile(record.Subject, store.Note{})
		case rule != nil:
			reconcile(record.Subject, store.Note{Rule: rule, Pushed: true})
		case isOnItsWay(record):
		case record.IsFinishing():
			if !record.HasRuns {
				reconcile(record.Subject)
			}
		case isPull && digest.Of(pull.Mark) != record.PullHash, c.policyChanged(policy, record.PolicyMemory):
			reconcile(record.Subject, store.Note{Pushed: true})
		case isPull && pull.Draft != record.Draft:
			reconcile(record.Subject, store.Note{})
		case !record.HasRuns && !record.Gate.Concluded() && !record.Gate.WaitsForWork():
			reconcile(record.Subject)
		case isPull && (c.includeQuiet || !isQuiet(pull, record)):
			unchanged = append(unchanged, record)
		}
	}
	// The conversations come last, because each pull request takes a request.
	for _, record := range unchanged {
		changed, readErr := c.conversationChanged(ctx, repo.Repo, record)
		err = cmp.Or(err, readErr)
		if readErr == nil && changed {
			reconcile(record.Subject, store.Note{ThreadRewritten: true})
		}
	}
	return err
}

func (c comparer) reconcile(ctx context.Context, key store.Key, repo github.Repo, notes ...store.Note) error {
	c.log.Info("the sweep found unfinished work", "repository", repo.String(), "pull", key.Subject.Number())
	return c.queue.Reconcile(ctx, queue.Request{Key: key, Repo: repo, Notes: notes})
}

// queueUnknown asks for the pull requests that have no record. Only a repository's first sweep finds old ones.
func (c comparer) queueUnknown(
	ctx context.Context, scope store.Repository, repo github.Repo, listed []github.WatchedPull, records []store.ActivePull,
) error {
	isFirst := !c.swept[scope.ID]
	hasRecord := make(map[store.Subject]bool, len(records))
	for _, record := range records {
		hasRecord[record.Subject] = true
	}
	// The newest come first, since people are the most likely to wait for those.
	for _, pull := range slices.Backward(listed) {
		key := store.Key{Repository: scope, Subject: store.PullRequest(pull.Number)}
		if hasRecord[key.Subject] {
			continue
		}
		isOld := isFirst && pull.UpdatedAt.Before(c.oldBefore)
		if err := c.reconcile(ctx, key, repo, store.Note{Old: isOld}); err != nil {
			return err
		}
	}
	if !isFirst {
		return nil
	}
	return c.db.Installations.MarkSwept(ctx, scope)
}

// isOnItsWay reports whether a reconcile will come soon enough. A pass must not wait for the pace of writes.
func isOnItsWay(record store.ActivePull) bool {
	mayWaitLong := record.Schedule.IsPostponed() && record.Gate.Concluded()
	return record.Schedule.Job != 0 && !mayWaitLong
}

func isQuiet(pull github.WatchedPull, record store.ActivePull) bool {
	return time.Since(pull.UpdatedAt) >= quietAfter && time.Since(time.Unix(record.HeadSeenAt, 0)) >= quietAfter
}

// findPolicy returns nil with its error.
func (c comparer) findPolicy(ctx context.Context, repo github.WatchedRepo) (*gather.PolicyFile, error) {
	read := func(ctx context.Context, name, path string) (*github.File, error) {
		switch {
		case name == repo.Name:
			return c.watcher.DefaultBranchFile(ctx, repo, path)
		case c.ownerRepo != nil:
			return c.watcher.DefaultBranchFile(ctx, *c.ownerRepo, path)
		}
		return nil, nil
	}
	policy, err := gather.FindPolicy(ctx, read, repo.Name)
	if err != nil {
		return nil, err
	}
	return &policy, nil
}

func (c comparer) policyChanged(policy *gather.PolicyFile, last gather.PolicyMemory) bool {
	if policy == nil {
		return false
	}
	// A public owner's policy applies even if the installation leaves its repository out. The sweep cannot see it then.
	cannotSee := policy.File == nil && c.ownerRepo == nil && last.PolicySource == gather.OwnersPolicy
	return !cannotSee && policy.File.SHA256() != last.PolicyHash
}

// conversationChanged compares the comments and, if they can change the verdict, the reviews.
func (c comparer) conversationChanged(ctx context.Context, repo github.Repo, record store.ActivePull) (bool, error) {
	number := record.Subject.Number()
	hash, err := c.commentsHash(ctx, repo, number)
	changed := hash != record.CommentsHash
	if err != nil || changed || record.Reviews.Hash == "" {
		return changed, err
	}
	reviews, err := c.watcher.Reviews(ctx, repo, number)
	return command.HashReviews(reviews) != record.Reviews.Hash, err
}

func (c comparer) commentsHash(ctx context.Context, repo github.Repo, number int) (string, error) {
	comments, err := c.watcher.Comments(ctx, repo, number)
	var marks []github.Mark
	for _, comment := range comments {
		if comment.Author != c.ownLogin {
			marks = append(marks, comment.Mark)
		}
	}
	return digest.Of(marks), err
}
