package gather

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/git"
)

// A larger change is new work, which the handoff does not describe.
const (
	maxAmendedFiles = 5
	maxAmendedLines = 50
)

const (
	amendmentsKept = 20
	pushesKept     = 50
)

// AmendmentMemory keeps what tells a maintainer's small change from the agent's next push.
type AmendmentMemory struct {
	// PassedHead is the latest head whose gate passed.
	PassedHead string      `json:"passed_head,omitempty"`
	Amendments []Amendment `json:"amendments,omitempty"`
	Pushes     []Push      `json:"pushes,omitempty"`
}

// An Amendment is one as it is remembered. Authors maps each of its commits to the id of that commit's author.
type Amendment struct {
	checks.Amendment
	Authors map[string]int64 `json:"authors"`
}

// A Push says which account moved the pull request to a head. Only the webhook tells.
type Push struct {
	Head string `json:"head"`
	By   int64  `json:"by"`
}

// NoteVerdict remembers whether the head passed.
func (m *AmendmentMemory) NoteVerdict(verdict checks.Verdict) {
	switch {
	case verdict.Outcome == checks.Running:
	case verdict.Outcome == checks.Pass && !verdict.Exempt:
		m.PassedHead = verdict.Commit
	case verdict.Commit == m.PassedHead:
		m.PassedHead = ""
	}
}

// isForged reports whether someone other than its author pushed a commit. Anyone can put any name on one.
func (m *AmendmentMemory) isForged(amendment Amendment) bool {
	return slices.ContainsFunc(m.Pushes, func(push Push) bool {
		author, isPart := amendment.Authors[push.Head]
		return isPart && author != push.By
	})
}

// readAmendments finds the maintainers' small changes, if the handoff names an earlier commit and so could be stale.
func (p *Pull) readAmendments(ctx context.Context, e *Evidence, g Git) error {
	memory := &p.Memory.AmendmentMemory
	for _, push := range p.News.Pushes {
		memory.Pushes = appendBounded(memory.Pushes, push, pushesKept)
	}
	latest := checks.Latest(checks.Counted(e.Facts))
	if latest == nil || latest.Handoff == nil || strings.HasPrefix(p.Live.Head, latest.Handoff.Commit) {
		return nil
	}
	if !slices.ContainsFunc(memory.Amendments, func(a Amendment) bool { return a.To == p.Live.Head }) {
		found, err := p.findAmendment(ctx, e, g.Repo)
		if unlessGone(err) != nil {
			return err
		}
		if found != nil {
			memory.Amendments = appendBounded(memory.Amendments, *found, amendmentsKept)
		}
	}
	for _, amendment := range memory.Amendments {
		if memory.isForged(amendment) {
			continue
		}
		for _, commit := range []string{amendment.From, amendment.To} {
			snapshot, err := g.snapshot(ctx, &e.Facts, commit)
			if err == nil {
				e.Facts.Earlier[commit] = snapshot
			} else if unlessGone(err) != nil {
				return err
			}
		}
		e.Facts.Amendments = append(e.Facts.Amendments, amendment.Amendment)
	}
	return nil
}

// findAmendment returns nil unless the commits since the last pass are small, and all by maintainers.
func (p *Pull) findAmendment(ctx context.Context, e *Evidence, repo *git.Repo) (*Amendment, error) {
	added, err := smallAddition(ctx, repo, e.Facts, p.Memory.PassedHead)
	if err != nil || len(added) == 0 || checks.IsAgent(e.Policy, checks.Facts{Commits: added}) {
		return nil, err
	}
	authors, err := p.Client.CommitAuthors(ctx, p.Live.Number)
	if err != nil {
		return nil, err
	}
	amendment := &Amendment{Authors: map[string]int64{}}
	amendment.From = p.Memory.PassedHead
	amendment.To = p.Live.Head
	for _, commit := range added {
		author := authors[commit.SHA]
		if author.ID == 0 || author.IsBot() || e.ActsAsAgent(author) {
			return nil, nil
		}
		if isMaintainer, err := p.Access.MayApprove(ctx, e.Policy, author.Login); !isMaintainer || err != nil {
			return nil, err
		}
		amendment.Authors[commit.SHA] = author.ID
	}
	return amendment, nil
}

// smallAddition returns the pull request's own commits after one of them, if together they change little.
func smallAddition(ctx context.Context, repo *git.Repo, facts checks.Facts, from string) ([]checks.Commit, error) {
	if !slices.ContainsFunc(facts.Commits, func(c checks.Commit) bool { return c.SHA == from }) {
		return nil, nil
	}
	size, err := repo.DiffSize(ctx, from, facts.Pull.Head)
	if err != nil || size.HasBinary || size.Files > maxAmendedFiles || size.Lines > maxAmendedLines {
		return nil, err
	}
	since, err := repo.Commits(ctx, from, facts.Pull.Head)
	return slices.DeleteFunc(slices.Clone(facts.Commits), func(own checks.Commit) bool {
		return !slices.ContainsFunc(since, func(c git.Commit) bool { return c.SHA == own.SHA })
	}), err
}

// unlessGone drops the error of a commit that is lost or too large. The handoff is then stale, as it would be anyway.
func unlessGone(err error) error {
	if errors.Is(err, git.ErrNotFound) || errors.Is(err, git.ErrLimit) {
		return nil
	}
	return err
}

func appendBounded[T any](items []T, item T, limit int) []T {
	items = append(items, item)
	return items[max(0, len(items)-limit):]
}
