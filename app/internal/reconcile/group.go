package reconcile

import (
	"context"
	"errors"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
)

// reconcileGroup gives a merge group its own gate. GitHub has no API for a group, so we know it only from webhooks.
func (j *job) reconcileGroup(ctx context.Context) error {
	pull := j.pull
	isNew := pull.Group == nil
	for _, note := range j.notes {
		if note.Group != nil && (pull.Group == nil || note.Group.Destroyed) {
			pull.Group = note.Group
		}
	}
	group := pull.Group
	live := github.Pull{
		Repo:       pull.Repo,
		CloneURL:   group.CloneURL,
		Open:       !group.Destroyed,
		Head:       group.Head,
		BaseBranch: group.BaseBranch,
	}
	if err := j.trackHead(ctx, live); err != nil || !live.Open {
		return err
	}
	if isNew {
		// The webhook for a group behind this one in the queue may have come first.
		if err := j.Queue.ReconcileMergeGroups(ctx, pull.Key); err != nil {
			return err
		}
	}
	source := j.source(live)
	evidence, err := source.ReadPolicy(ctx)
	if err != nil {
		return j.withdrawPass(ctx, err)
	}
	evidence.Facts.Pull = checks.Pull{RepositoryID: pull.ID, Head: group.Head, BaseBranch: group.BaseBranch}
	if err := j.invalidate(ctx, evidence); err != nil {
		return err
	}
	return j.newEvaluation(live, evidence).finishAfterGit(ctx, j.readMembers(ctx, source.Fetch, &evidence.Facts))
}

// readMembers finds the group's own pull request, and those ahead of it in the queue, whose work its commit holds too.
func (j *job) readMembers(ctx context.Context, fetch gather.Fetcher, facts *checks.Facts) error {
	group := j.pull.Group
	facts.Group = []checks.Member{{Number: group.Pull, Outcome: checks.Running}}
	if group.Pull == 0 {
		facts.Unreadable = "the merge group's ref names no pull request"
		return nil
	}
	baseRef := "refs/heads/" + group.BaseBranch
	repo, err := fetch(ctx, group.Head, baseRef)
	if err == nil {
		facts.Pull.MergeBase, err = repo.MergeBase(ctx, baseRef, group.Head)
	}
	var numbers []int
	if err == nil {
		numbers, err = j.memberNumbers(ctx, repo, baseRef)
	}
	if errors.Is(err, git.ErrLimit) {
		facts.Unreadable = err.Error()
		return nil
	}
	if err != nil {
		return err
	}
	var members []checks.Member
	for _, number := range numbers {
		member, err := j.member(ctx, number)
		if err != nil {
			return err
		}
		members = append(members, member)
	}
	facts.Group = members
	return nil
}

func (j *job) memberNumbers(ctx context.Context, repo *git.Repo, baseRef string) ([]int, error) {
	group := j.pull.Group
	commits, err := repo.Commits(ctx, baseRef, group.Head)
	if err != nil {
		return nil, err
	}
	numbers := []int{group.Pull}
	for _, commit := range commits {
		pulls, err := j.DB.Pulls.At(ctx, j.pull.Repository, commit.SHA)
		if err != nil {
			return nil, err
		}
		for _, pull := range pulls {
			if pull.Group != nil {
				numbers = append(numbers, pull.Group.Pull)
			} else if pull.BaseBranch == group.BaseBranch && pull.Gate.Passes() {
				numbers = append(numbers, pull.Subject.Number())
			}
		}
	}
	numbers = slices.DeleteFunc(numbers, func(number int) bool { return number == 0 }) // a ref that names none
	slices.Sort(numbers)
	return slices.Compact(numbers), nil
}

// member describes a pull request by its own gate. If it has no record yet, a reconcile is queued for it.
func (j *job) member(ctx context.Context, number int) (checks.Member, error) {
	key := store.Key{Repository: j.pull.Repository, Subject: store.PullRequest(number)}
	pull, err := j.DB.Pulls.Get(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		err = j.Queue.Reconcile(ctx, queue.Request{Key: key, Repo: j.pull.Repo})
	}
	member := checks.Member{Number: number, Outcome: checks.Fail, Exempt: pull.Exempt, Suites: pull.Suites}
	switch {
	case pull.Merged || pull.Gate.Passes():
		member.Outcome = checks.Pass
	case !pull.Gate.Concluded():
		member.Outcome = checks.Running
		member.Suites = nil
	}
	return member, err
}
