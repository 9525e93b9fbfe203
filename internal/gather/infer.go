package gather

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
)

// maxLostCommits bounds the commits that are looked for because a handoff names them.
const maxLostCommits = 10

// InferHistory works out what the App would remember: the head at which each handoff was written. Call it between
// ReadGitHub and ReadGit. describedAt is when the description was last edited, which GitHub's API does not say.
func (p *Pull) InferHistory(ctx context.Context, e *Evidence, describedAt time.Time) error {
	repo, err := p.fetchHeadAndBase(ctx)
	var commits []git.Commit
	if err == nil {
		commits, err = repo.Commits(ctx, p.Memory.BaseTip, p.Live.Head)
	}
	if errors.Is(err, git.ErrLimit) {
		return nil // ReadGit reports it
	}
	if err != nil {
		return err
	}
	line := git.FirstParentsAmong(commits, p.Live.Head)
	thread := e.Facts.Thread
	for i := range thread {
		p.place(&thread[i], line, describedAt, i == len(thread)-1)
	}
	heads, err := p.replacedHeads(ctx, repo, thread, line)
	if err != nil {
		return err
	}
	for _, commit := range line {
		wasHead := func(r checks.Revision) bool { return r.Head == commit.SHA || r.Follows == commit.SHA }
		if commit.SHA != p.Live.Head && slices.ContainsFunc(thread, wasHead) {
			heads = append(heads, commit.SHA)
		}
	}
	p.Memory.Heads = append(heads, p.Live.Head)
	e.Facts.Heads = p.Memory.Heads
	// Its checks run again at the head, so a maintainer's small commit may follow it whether or not it had passed.
	if latest := checks.Latest(thread); latest != nil {
		p.Memory.PassedHead = commitNamedBy(*latest, line)
	}
	return nil
}

// place gives a revision the commit that was the head when it was written.
func (p *Pull) place(revision *checks.Revision, line []git.Commit, describedAt time.Time, isLast bool) {
	if slices.ContainsFunc(p.Unposted, func(c github.Comment) bool { return c.ID == revision.Place }) {
		revision.Follows = p.Live.Head
		return
	}
	if revision.Place == p.Live.Description.ID {
		revision.At = max(p.Live.CreatedAt.Unix(), describedAt.Unix())
		// Agents rewrite a description as they go. Its rules for later work must not lapse that way.
		if isLast && !restrictsNext(*revision) {
			return
		}
	}
	revision.Follows = lastBefore(line, revision.At)
	// Where the times leave a doubt, a commit is bound by the handoff's rules, and described by its claims.
	if restrictsNext(*revision) && len(line) > 0 {
		revision.Head = cmp.Or(revision.Follows, line[0].SHA)
	} else {
		revision.Head = cmp.Or(lastBefore(line, revision.At+1), revision.Head)
	}
}

func restrictsNext(revision checks.Revision) bool {
	if revision.Handoff == nil {
		return false
	}
	next := revision.Handoff.Next
	return len(next.Allowed)+len(next.Forbidden)+len(next.NeedsApproval) > 0
}

// lastBefore returns the last commit that was made before a time, or "". After a rebase only the author's time tells.
func lastBefore(line []git.Commit, at int64) string {
	madeAt := func(c git.Commit) int64 { return c.CommittedAt }
	if len(line) > 0 && line[0].CommittedAt >= at {
		madeAt = func(c git.Commit) int64 { return c.AuthoredAt }
	}
	last := ""
	for _, commit := range line {
		if madeAt(commit) >= at {
			break
		}
		last = commit.SHA
	}
	return last
}

func commitNamedBy(revision checks.Revision, line []git.Commit) string {
	if revision.Handoff == nil || revision.Handoff.Commit == "" {
		return ""
	}
	for _, commit := range line {
		if strings.HasPrefix(commit.SHA, revision.Handoff.Commit) {
			return commit.SHA
		}
	}
	return ""
}

// replacedHeads finds the commits that handoffs name and that a force-push has left behind, oldest first.
func (p *Pull) replacedHeads(
	ctx context.Context, repo *git.Repo, thread []checks.Revision, line []git.Commit,
) (heads []string, err error) {
	var names []string
	for _, revision := range thread {
		if revision.Handoff != nil && revision.Handoff.Commit != "" && commitNamedBy(revision, line) == "" {
			names = appendBounded(names, revision.Handoff.Commit, maxLostCommits)
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	for _, name := range names {
		commit, err := p.fetchByName(ctx, repo, name)
		if unlessGone(err) != nil {
			return nil, err
		}
		if err == nil && !slices.Contains(heads, commit) {
			heads = append(heads, commit)
		}
	}
	timeline, err := p.Client.Timeline(ctx, p.Live.Number)
	if err != nil && !github.Unavailable(err) {
		return nil, err
	}
	if !slices.ContainsFunc(timeline, func(e github.TimelineEntry) bool { return e.Event == forcePushEvent }) {
		return nil, nil
	}
	return heads, nil
}

// fetchByName takes a commit's name, or its start.
func (p *Pull) fetchByName(ctx context.Context, repo *git.Repo, name string) (commit string, err error) {
	if commit, err = repo.Resolve(ctx, name); err == nil && strings.HasPrefix(commit, name) {
		return commit, nil
	}
	commit = name
	if len(name) != len(p.Live.Head) {
		commit, err = p.Client.FullSHA(ctx, name)
		if github.Unavailable(err) || github.Status(err) == http.StatusUnprocessableEntity {
			return "", git.ErrNotFound
		}
		if err != nil {
			return "", err
		}
	}
	_, err = p.Fetch(ctx, commit)
	return commit, err
}

// HasSameContent reports whether the pull request changed exactly the same at another commit, as before a clean rebase.
func (p *Pull) HasSameContent(ctx context.Context, e *Evidence, commit string) (bool, error) {
	if commit == p.Live.Head || commit == "" {
		return commit != "", nil
	}
	repo, err := p.Fetch(ctx, commit)
	if err != nil {
		return false, unlessGone(err)
	}
	then, err := Git{Repo: repo, Base: p.Memory.BaseTip}.snapshot(ctx, &e.Facts, commit)
	isSame := func(a, b checks.Change) bool { return a.Digest == b.Digest }
	return err == nil && slices.EqualFunc(then.Patch, e.Facts.Patch, isSame), unlessGone(err)
}
