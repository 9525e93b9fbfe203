package standalone

import (
	"context"
	"net/http"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
)

// GroupVerdict judges a merge group, whose last pull request is given. Nothing is kept of the members' own
// verdicts, so each is judged again first. A member that is blocked gives the verdict, which says why.
func (j *Judge) GroupVerdict(ctx context.Context, group github.MergeGroup, last github.Pull) (checks.Verdict, error) {
	baseRef := "refs/heads/" + group.BaseBranch
	repo, err := j.Mirror.Fetch(ctx, group.Head, baseRef)
	if err != nil {
		return checks.Verdict{}, err
	}
	pull := checks.Pull{RepositoryID: last.Repo.ID, Head: group.Head, BaseBranch: group.BaseBranch}
	if pull.MergeBase, err = repo.MergeBase(ctx, baseRef, group.Head); err != nil {
		return checks.Verdict{}, err
	}
	pulls, err := j.pullsAhead(ctx, pull, last.Number)
	if err != nil {
		return checks.Verdict{}, err
	}
	var members []checks.Member
	for _, live := range append(pulls, last) {
		verdict, err := j.Verdict(ctx, Request{Pull: live})
		if err != nil {
			return verdict, err
		}
		member := checks.Member{Number: live.Number, Outcome: checks.Pass, Exempt: verdict.Exempt, Suites: verdict.Suites}
		switch {
		case verdict.AwaitsPermit && live.Fork != nil && verdict.Outcome != checks.Fail:
			// It could not have entered the queue without passing.
			j.notef("The checks of pull request %d were not run again: it comes from a fork, "+
				"and a merge group's job can have secrets.", live.Number)
		case verdict.Outcome != checks.Pass && !verdict.ReportOnly:
			j.notef("Pull request %d of this merge group is blocked.", live.Number)
			return verdict, nil
		}
		members = append(members, member)
	}
	live := last
	live.Head = group.Head
	e := &evaluation{Judge: j, source: j.newSource(live)}
	if e.evidence, err = e.source.ReadPolicy(ctx); err != nil {
		return checks.Verdict{}, err
	}
	e.evidence.Facts.Pull = pull
	e.evidence.Facts.Group = members
	e.prepare()
	return e.evaluate(ctx)
}

// pullsAhead finds the group's other pull requests in its commits' subjects. A queue that rebases names none.
func (j *Judge) pullsAhead(ctx context.Context, group checks.Pull, last int) (pulls []github.Pull, err error) {
	commits, err := j.Mirror.repo.Commits(ctx, group.MergeBase, group.Head)
	if err != nil {
		return nil, err
	}
	seen := []int{0, last}
	for _, commit := range git.FirstParentsAmong(commits, group.Head) {
		number := github.PullNamedIn(commit.Message)
		if slices.Contains(seen, number) {
			continue
		}
		seen = append(seen, number)
		live, err := j.Client.Pull(ctx, number)
		if github.Status(err) == http.StatusNotFound {
			continue // the subject names an issue
		}
		if err != nil {
			return nil, err
		}
		if live.Open && live.BaseBranch == group.BaseBranch {
			pulls = append(pulls, live)
		}
	}
	return pulls, nil
}
