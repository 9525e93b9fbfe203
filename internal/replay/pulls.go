package replay

import (
	"context"
	"net/http"
	"strings"

	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
)

// listedPages bounds the closed pull requests that are listed, a hundred to a page.
const listedPages = 3

// Pulls finds the pull request that a change came from. A nil Pulls finds none.
type Pulls struct {
	client *github.Client
	// recent holds the latest ones by their merge commits.
	recent map[string]github.Pull
}

// NewPulls lists the pull requests that were merged last.
func NewPulls(ctx context.Context, client *github.Client) (*Pulls, error) {
	merged, err := client.RecentlyMerged(ctx, listedPages)
	if err != nil {
		return nil, err
	}
	p := &Pulls{client: client, recent: map[string]github.Pull{}}
	for _, pull := range merged {
		p.recent[pull.MergeCommit] = pull
	}
	return p, nil
}

// listed makes no request.
func (p *Pulls) listed(commit git.Commit) *github.Pull {
	if p == nil {
		return nil
	}
	if pull, found := p.recent[commit.SHA]; found {
		return &pull
	}
	return nil
}

// of returns nil unless the commit holds all of a pull request.
func (p *Pulls) of(ctx context.Context, repo *git.Repo, commit git.Commit) (*github.Pull, error) {
	pull := p.listed(commit)
	number := github.PullNamedIn(commit.Message)
	if p != nil && pull == nil && number != 0 {
		named, err := p.client.Pull(ctx, number)
		if err != nil && github.Status(err) != http.StatusNotFound {
			return nil, err
		}
		if named.Merged && named.MergeCommit == commit.SHA {
			pull = &named
		}
	}
	if pull == nil || len(commit.Parents) > 1 || number == pull.Number {
		return pull, nil
	}
	if isPart, err := p.endsRebase(ctx, repo, commit, pull.Number); isPart || err != nil {
		return nil, err
	}
	return pull, nil
}

// endsRebase reports whether a commit is only the last of several that "Rebase and merge" has copied.
func (p *Pulls) endsRebase(ctx context.Context, repo *git.Repo, commit git.Commit, number int) (bool, error) {
	own, err := p.client.Commits(ctx, number)
	if err != nil || len(own) < 2 {
		return false, err
	}
	parent, err := repo.FirstParents(ctx, commit.Parents[0], 1)
	if err != nil {
		return false, err
	}
	return strings.TrimSpace(parent[0].Message) == strings.TrimSpace(own[len(own)-2].Message), nil
}
