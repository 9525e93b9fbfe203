package app

import (
	"cmp"
	"context"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/github"
)

// quietAfter is when a pull request's comments stop being compared in each sweep. A new comment ends its quiet.
const quietAfter = 7 * 24 * time.Hour

// A survey compares one installation's open pull requests with what their last reconciles saw.
type survey struct {
	*Server
	watcher *github.Watcher
	self    string
	// owners is the repository with the owner's policy, if the installation has it.
	owners *github.WatchedRepo
	// thorough is set to compare quiet pull requests too.
	thorough bool
}

func (s survey) compare(ctx context.Context, scope store.Repository, repo github.WatchedRepo) error {
	listed, err := s.watcher.OpenPulls(ctx, repo.Repo)
	if err != nil {
		return err
	}
	open, err := s.store.OpenPulls(ctx, scope)
	if err != nil || len(listed)+len(open) == 0 {
		return err
	}
	// What cannot be read now is compared in the next sweep; the rest need not wait.
	policyChanged, err := s.policyTest(ctx, repo)
	if github.Unavailable(err) {
		err = nil
	}
	announce := func(number int, note *store.Note) {
		s.log.Info("the sweep found unfinished work", "repository", repo.String(), "pull", number)
		err = cmp.Or(s.store.Announce(ctx, store.Key{Repository: scope, Number: number}, repo.Repo, note), err)
	}
	records, live := make(map[int]store.OpenPull, len(open)), make(map[int]github.WatchedPull, len(listed))
	for _, record := range open {
		records[record.Number] = record
	}
	for _, pull := range listed {
		live[pull.Number] = pull
		if _, known := records[pull.Number]; !known {
			announce(pull.Number, &store.Note{})
		}
	}
	var unchanged []store.OpenPull
	for _, record := range open {
		pull, isListed := live[record.Number]
		switch isGroup := record.Group != nil; {
		case !isGroup && !isListed && record.Head != "":
			announce(record.Number, nil)
		case record.Queued:
		case !isGroup && digest.Of(pull.Mark) != record.SawPull, policyChanged(record.State):
			announce(record.Number, &store.Note{Pushed: true})
		case !record.Running && (record.Gate == nil || record.Gate.Conclusion == ""):
			announce(record.Number, nil)
		case !isGroup && (s.thorough || time.Since(pull.UpdatedAt) < quietAfter || time.Since(time.Unix(record.HeadSeenAt, 0)) < quietAfter):
			unchanged = append(unchanged, record)
		}
	}
	// Last, since each takes a request.
	for _, record := range unchanged {
		comments, failure := s.watcher.Comments(ctx, repo.Repo, record.Number)
		if err = cmp.Or(err, failure); failure == nil && s.conversation(comments) != record.SawComments {
			announce(record.Number, &store.Note{})
		}
	}
	return err
}

// policyTest finds the policy as readPolicy does, and returns the test of whether a reconcile saw another.
func (s survey) policyTest(ctx context.Context, repo github.WatchedRepo) (changed func(store.State) bool, err error) {
	sum, found, err := s.watcher.DefaultBranchFile(ctx, repo, config.PolicyPath)
	if err == nil && !found && s.owners != nil {
		sum, _, err = s.watcher.DefaultBranchFile(ctx, *s.owners, config.PolicyPath)
	}
	return func(saw store.State) bool {
		// A public one counts even if the installation, and so the sweep, leaves it out.
		outOfSight := !found && s.owners == nil && saw.PolicyFrom == store.OwnersPolicy
		return err == nil && !outOfSight && sum != saw.SawPolicy
	}, err
}

func (s survey) conversation(comments []github.WatchedComment) string {
	var marks []github.Mark
	for _, comment := range comments {
		if comment.Author != s.self {
			marks = append(marks, comment.Mark)
		}
	}
	return digest.Of(marks)
}
