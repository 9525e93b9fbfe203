package app

import (
	"context"
	"errors"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
)

// lookAtGroup gives a merge group a gate of its own. GitHub has no API for one, so its webhooks stand in for the pull request.
func (r *reconciliation) lookAtGroup(ctx context.Context) error {
	record := r.record
	isNew := record.Group == nil
	for _, note := range r.notes {
		if note.Group != nil && (record.Group == nil || note.Group.Destroyed) {
			record.Group = note.Group
		}
	}
	group := record.Group
	r.live = github.Pull{Repo: record.Repo, CloneURL: group.CloneURL, Open: !group.Destroyed, Head: group.Head, BaseBranch: group.BaseBranch}
	if err := r.follow(ctx); err != nil || !r.live.Open {
		return err
	}
	if isNew {
		// A group behind this one in the queue may have been announced first.
		if err := r.store.WakeGroups(ctx, record.Key); err != nil {
			return err
		}
	}
	r.facts.Pull = checks.Pull{RepositoryID: record.ID, Number: record.Number, Head: group.Head}
	if err := r.readPolicy(ctx); err != nil {
		return r.holdAfter(ctx, err)
	}
	if err := r.prepare(ctx); err != nil {
		return err
	}
	return r.judgeAfter(ctx, r.readMembers(ctx))
}

// readMembers finds the group's own pull request, and those ahead of it in the queue, whose work its commit holds too.
func (r *reconciliation) readMembers(ctx context.Context) error {
	group, baseRef := r.record.Group, "refs/heads/"+r.live.BaseBranch
	r.facts.Group = []checks.Member{{Number: group.Pull, Outcome: checks.Running}}
	if group.Pull == 0 {
		r.facts.Unreadable = "the merge group's ref names no pull request"
		return nil
	}
	repo, err := r.mirror(ctx, r.record, group.Head, baseRef)
	var commits []git.Commit
	if err == nil {
		commits, err = repo.Commits(ctx, baseRef, group.Head)
	}
	if errors.Is(err, git.ErrLimit) {
		r.facts.Unreadable = err.Error()
		return nil
	}
	if err != nil {
		return err
	}
	numbers := []int{group.Pull}
	for _, commit := range commits {
		pulls, err := r.store.PullsAt(ctx, r.record.Repository, commit.SHA)
		if err != nil {
			return err
		}
		for _, pull := range pulls {
			if pull.Group != nil && pull.Group.Pull != 0 {
				numbers = append(numbers, pull.Group.Pull)
			} else if pull.BaseBranch == r.live.BaseBranch && pull.Gate != nil && passes(pull.Gate.CheckRun) {
				numbers = append(numbers, pull.Number)
			}
		}
	}
	slices.Sort(numbers)
	r.facts.Group = nil
	for _, number := range slices.Compact(numbers) {
		pull, err := r.store.Know(ctx, store.Key{Repository: r.record.Repository, Number: number}, r.record.Repo)
		if err != nil {
			return err
		}
		r.facts.Group = append(r.facts.Group, memberOf(pull))
	}
	return nil
}

func memberOf(pull *store.Pull) checks.Member {
	member := checks.Member{Number: pull.Number, Outcome: checks.Fail, Exempt: pull.Exempt, Suites: pull.Suites}
	switch gate := pull.Gate; {
	case pull.Merged || gate != nil && passes(gate.CheckRun):
		member.Outcome = checks.Pass
	case gate == nil || gate.Conclusion == "":
		member.Outcome, member.Suites = checks.Running, nil
	}
	return member
}
