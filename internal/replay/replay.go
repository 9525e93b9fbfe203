// Package replay judges the changes that a branch has already merged, as if each were an agent's pull request.
package replay

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/runner"
	"github.com/handoff-gate/handoff/internal/words"
)

// maxSearched bounds the commits in which agents' changes are looked for.
const maxSearched = 5000

// Options say which changes to judge, and under which rules.
type Options struct {
	// Head is the last commit of the history.
	Head string
	Last int
	// OnlyAgents leaves out the changes that no agent wrote.
	OnlyAgents bool
	// PolicyFile replaces the policy that each change's parent has.
	PolicyFile string
	Limits     config.Limits
	// Pulls is nil without a token.
	Pulls *Pulls
}

// A Change is one commit of the first-parent history: a squashed or merged pull request, or a direct push.
type Change struct {
	git.Commit
	ByAgent bool
	// Pull is nil if no pull request is known for it.
	Pull *github.Pull
}

// handoff is the pull request's description or, if that holds none, the commit's message.
func (c Change) handoff() gather.Text {
	if c.Pull != nil {
		if _, found := gather.ReadRevision(c.Pull.Description.Body); found {
			return gather.Text{Name: "the description", Body: c.Pull.Description.Body}
		}
	}
	return gather.Text{Name: "the commit message", Body: c.Message}
}

// Subject is the first line of the message or, for GitHub's merge commit, the pull request's title.
func (c Change) Subject() string {
	subject, body, _ := strings.Cut(c.Message, "\n")
	if title, _, _ := strings.Cut(strings.TrimSpace(body), "\n"); title != "" && mergedBranch.MatchString(subject) {
		return title
	}
	return subject
}

var mergedBranch = regexp.MustCompile(`^Merge (?:pull request #\d+ from [^/\s]+/|branch ')([^\s']+)`)

// List returns the changes, oldest first. It leaves out a commit that changes nothing, or has no parent.
func List(ctx context.Context, repo *git.Repo, options Options) ([]Change, error) {
	if options.Last < 1 {
		return nil, errors.New("--last must be at least 1")
	}
	head, err := repo.Resolve(ctx, options.Head)
	if err != nil {
		return nil, fmt.Errorf("--head: %w", err)
	}
	policy, err := options.policyAt(ctx, repo, head)
	if err != nil {
		return nil, err
	}
	searched := options.Last
	if options.OnlyAgents {
		searched = max(searched, maxSearched)
	}
	history, err := repo.FirstParents(ctx, head, searched)
	if err != nil {
		return nil, fmt.Errorf("list the commits: %w", err)
	}
	var changes []Change
	for _, commit := range history {
		if len(changes) == options.Last || len(commit.Parents) == 0 {
			break
		}
		change := Change{Commit: commit, Pull: options.Pulls.listed(commit)}
		if change.ByAgent, err = isByAgent(ctx, repo, policy, change); err != nil {
			return nil, fmt.Errorf("read %s: %w", words.Short(commit.SHA), err)
		}
		if !change.ByAgent && options.OnlyAgents {
			continue
		}
		// A change that is too large to list is not empty, and its verdict says so.
		if paths, err := repo.Changes(ctx, commit.Parents[0], commit.SHA); err == nil && len(paths) == 0 {
			continue
		}
		if change.Pull, err = options.Pulls.of(ctx, repo, commit); err != nil {
			return nil, fmt.Errorf("find the pull request of %s: %w", words.Short(commit.SHA), err)
		}
		changes = append(changes, change)
	}
	slices.Reverse(changes)
	return changes, nil
}

func (o Options) policyAt(ctx context.Context, repo *git.Repo, commit string) (config.Policy, error) {
	file, err := gather.Local{PolicyFile: o.PolicyFile}.FindPolicy(ctx, repo, commit)
	if err != nil {
		return config.Policy{}, fmt.Errorf("read the policy: %w", err)
	}
	policy, _ := file.Parse() // each verdict reports an invalid one
	return policy, nil
}

func isByAgent(ctx context.Context, repo *git.Repo, policy config.Policy, change Change) (bool, error) {
	var facts checks.Facts
	commit := change.Commit
	commits := []git.Commit{commit}
	if len(commit.Parents) > 1 {
		var err error
		if commits, err = repo.Commits(ctx, commit.Parents[0], commit.SHA); err != nil {
			return false, err
		}
		if m := mergedBranch.FindStringSubmatch(commit.Message); m != nil {
			facts.Pull.Branch = m[1]
		}
	}
	if change.Pull != nil {
		facts.Pull = checks.Pull{Author: gather.Account(change.Pull.Description.Author), Branch: change.Pull.Branch}
	}
	for _, c := range commits {
		facts.Commits = append(facts.Commits, checks.Commit{
			SHA: c.SHA, AuthorName: c.AuthorName, AuthorEmail: c.AuthorEmail, Message: c.Message,
		})
	}
	if checks.IsAgent(policy, facts) {
		return true, nil
	}
	revision, found := gather.ReadRevision(change.handoff().Body)
	return found && checks.IsAgent(policy, checks.Facts{Thread: []checks.Revision{revision}}), nil
}

// A Judge gives the verdicts on changes, oldest first.
type Judge struct {
	Repo    *git.Repo
	Runner  *runner.Runner
	Options Options
	// earlier holds the results of the change before, whose head is usually this one's base.
	earlier runner.Results
}

// Verdict judges a change against its parent.
func (j *Judge) Verdict(ctx context.Context, change Change) (checks.Verdict, error) {
	local := gather.Local{
		Base: change.Parents[0], Head: change.SHA, PolicyFile: j.Options.PolicyFile, Limits: j.Options.Limits,
		Handoffs: []gather.Text{change.handoff()},
	}
	evidence, err := local.Gather(ctx, j.Repo)
	if err != nil {
		return checks.Verdict{}, fmt.Errorf("read %s: %w", words.Short(change.SHA), err)
	}
	evidence.Facts.Pull.BaseBranch = j.Repo.Branch(ctx)
	for _, revision := range evidence.Facts.Thread {
		if revision.Handoff != nil {
			revision.Handoff.Commit = "" // squashing or rebasing has replaced the commit that it names
		}
	}
	evidence.Facts.Results = j.earlier
	j.earlier = runner.Results{}
	execute := j.Runner.Executor(runner.LocalSource(j.Repo, local.Base))
	return runner.Evaluate(ctx, evidence, func(ctx context.Context, verdict checks.Verdict) (runner.Results, error) {
		results, err := execute(ctx, verdict)
		maps.Copy(j.earlier, results)
		return results, err
	})
}
