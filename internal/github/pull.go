package github

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// MaxListedCommits is where GitHub stops listing a pull request's commits.
const MaxListedCommits = 250

// A Pull is a pull request as GitHub has it now.
type Pull struct {
	Repo     Repo
	CloneURL string
	Number   int
	Title    string
	Open     bool
	Draft    bool
	Labels   []string
	// Comments counts those of the conversation. It is 0 in a list of pull requests.
	Comments int
	// Description is the pull request's body, as a comment with ID 0.
	Description Comment
	Head        string
	Branch      string
	Base        string
	BaseBranch  string
	// DefaultBranch is the repository's.
	DefaultBranch string
	// Fork is nil for a branch of Repo, and has no ID once the fork is deleted.
	Fork *Repo
	// ForkOfUser is set when a person, not an organisation, owns the fork.
	ForkOfUser bool

	CreatedAt, MergedAt time.Time
	Merged              bool
	MergeCommit         string
	// MergedBy is who merged it or, until then, who turned on auto-merge.
	MergedBy Account
}

// A Commit is one of a pull request's commits.
type Commit struct {
	SHA         string
	AuthorName  string
	AuthorEmail string
	Message     string
}

// Pull reads a pull request.
func (c *Client) Pull(ctx context.Context, number int) (Pull, error) {
	p, _, err := c.api.PullRequests.Get(ctx, c.repo.Owner, c.repo.Name, number)
	if err != nil {
		return Pull{}, fmt.Errorf("read the pull request: %w", err)
	}
	return pullOf(p), nil
}

func pullOf(p *gh.PullRequest) Pull {
	base := p.GetBase()
	head := p.GetHead()
	pull := Pull{
		Repo: repoOf(base.GetRepo()), CloneURL: base.GetRepo().GetCloneURL(),
		Number: p.GetNumber(), Title: p.GetTitle(), Open: p.GetState() == "open", Description: descriptionOf(p),
		Head: head.GetSHA(), Branch: head.GetRef(), Base: base.GetSHA(), BaseBranch: base.GetRef(),
		Draft:         p.GetDraft(),
		Comments:      p.GetComments(),
		Labels:        each((*gh.Label).GetName)(p.Labels),
		DefaultBranch: base.GetRepo().GetDefaultBranch(),
		CreatedAt:     p.GetCreatedAt().Time,
		MergedAt:      p.GetMergedAt().Time,
		Merged:        p.GetMerged(),
		MergeCommit:   p.GetMergeCommitSHA(),
		MergedBy:      accountOf(cmp.Or(p.GetMergedBy(), p.GetAutoMerge().GetEnabledBy())),
	}
	if from := repoOf(head.GetRepo()); from.ID != pull.Repo.ID {
		pull.Fork = &from
		pull.ForkOfUser = head.GetRepo().GetOwner().GetType() == "User"
	}
	return pull
}

func descriptionOf(p *gh.PullRequest) Comment {
	return Comment{
		Author:    accountOf(p.GetUser()),
		Body:      p.GetBody(),
		URL:       p.GetHTMLURL(),
		CreatedAt: p.GetCreatedAt().Time,
		UpdatedAt: p.GetUpdatedAt().Time,
	}
}

var mergeSubject = regexp.MustCompile(`^Merge pull request #(\d{1,9})\b|\(#(\d{1,9})\)$`)

// PullNamedIn returns the number that GitHub puts in the subject of a merged or squashed pull request, or 0.
func PullNamedIn(message string) int {
	subject, _, _ := strings.Cut(message, "\n")
	m := mergeSubject.FindStringSubmatch(strings.TrimSpace(subject))
	if m == nil {
		return 0
	}
	number, _ := strconv.Atoi(m[1] + m[2]) // the pattern allows only a number
	return number
}

// Commits lists a pull request's commits, up to MaxListedCommits.
func (c *Client) Commits(ctx context.Context, number int) ([]Commit, error) {
	listed, err := c.listCommits(ctx, number)
	if err != nil {
		return nil, err
	}
	commits := make([]Commit, len(listed))
	for i, item := range listed {
		author := item.GetCommit().GetAuthor()
		commits[i] = Commit{
			SHA:         item.GetSHA(),
			AuthorName:  author.GetName(),
			AuthorEmail: author.GetEmail(),
			Message:     item.GetCommit().GetMessage(),
		}
	}
	return commits, nil
}

// CommitAuthors maps each of those commits to the account that has its author's address, or to the zero Account.
func (c *Client) CommitAuthors(ctx context.Context, number int) (map[string]Account, error) {
	listed, err := c.listCommits(ctx, number)
	authors := map[string]Account{}
	for _, item := range listed {
		authors[item.GetSHA()] = accountOf(item.GetAuthor())
	}
	return authors, err
}

func (c *Client) listCommits(ctx context.Context, number int) ([]*gh.RepositoryCommit, error) {
	listed, err := allPages(func(page gh.ListOptions) ([]*gh.RepositoryCommit, *gh.Response, error) {
		return c.api.PullRequests.ListCommits(ctx, c.repo.Owner, c.repo.Name, number, &page)
	})
	if err != nil {
		return nil, fmt.Errorf("list the commits: %w", err)
	}
	return listed, nil
}
