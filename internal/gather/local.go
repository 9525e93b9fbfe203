package gather

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/git"
)

// Local is a branch of a local repository, to be judged as an agent's pull request.
type Local struct {
	// Dir is any folder of the repository.
	Dir        string
	Base, Head string
	// PolicyFile replaces the policy at Base.
	PolicyFile string
	// Limits cap the policy. The zero value stands for the default limits.
	Limits config.Limits
	// Handoffs come oldest first.
	Handoffs []Text
}

// A Text is Markdown and the name that a reader knows it by.
type Text struct {
	Name, Body string
}

// Gather reads the policy and the facts from the repository.
func (l Local) Gather(ctx context.Context, repo *git.Repo) (policy config.Policy, facts checks.Facts, err error) {
	facts = checks.Facts{KnownAgent: true, Results: map[string][]checks.Result{}}
	head := cmp.Or(l.Head, "HEAD")
	history := Git{Repo: repo, Heads: repo.EarlierHeads(ctx, cmp.Or(l.branch(ctx, repo), head))}
	if history.Base, err = repo.Resolve(ctx, l.Base); err != nil {
		return policy, facts, fmt.Errorf("--base: %w", err)
	}
	facts.Pull = checks.Pull{Repositories: RepositoryNames(repo.RemoteURLs(ctx)), Branch: l.branch(ctx, repo), BaseBranch: strings.TrimPrefix(l.Base, "origin/")}
	if facts.Pull.Head, err = repo.Resolve(ctx, head); err != nil {
		return policy, facts, fmt.Errorf("--head: %w", err)
	}
	policyText, err := l.policyText(ctx, history)
	if err != nil {
		return policy, facts, fmt.Errorf("read the policy: %w", err)
	}
	policy, facts.BrokenPolicy = ReadPolicy(policyText)
	policy.Sandbox, facts.Caps = l.Limits.Apply(policy.Sandbox)
	for i, text := range l.Handoffs {
		if revision, found := ReadRevision(text.Body); found {
			revision.Place, revision.Source = int64(i), text.Name
			facts.Thread = append(facts.Thread, revision)
		}
	}
	err = history.Gather(ctx, &facts)
	return policy, facts, err
}

func (l Local) policyText(ctx context.Context, history Git) ([]byte, error) {
	if l.PolicyFile != "" {
		return os.ReadFile(l.PolicyFile)
	}
	text, err := history.fileOrNothing(ctx, history.Base, config.PolicyPath)
	if errors.Is(err, git.ErrLimit) {
		return make([]byte, maxFileBytes), nil // the parser refuses it, naming the limit
	}
	return text, err
}

// branch is the branch that Head names, or empty if it names none.
func (l Local) branch(ctx context.Context, repo *git.Repo) string {
	if l.Head == "" || l.Head == "HEAD" {
		return repo.Branch(ctx)
	}
	name := strings.TrimPrefix(l.Head, "refs/heads/")
	if _, err := repo.Resolve(ctx, "refs/heads/"+name); err != nil || strings.ContainsAny(name, "~^@") {
		return ""
	}
	return name
}

// remoteName finds owner/name at the end of a URL. A remote that is a local folder names no repository.
var remoteName = regexp.MustCompile(`^(?:https?://|ssh://|git://|[^/]+:).*?([^/:]+/[^/]+?)(?:\.git)?/?$`)

// RepositoryNames gives owner/name for each remote URL that has one.
func RepositoryNames(remotes []string) []string {
	var names []string
	for _, remote := range remotes {
		if m := remoteName.FindStringSubmatch(remote); m != nil && !strings.HasPrefix(remote, "file:") {
			names = append(names, m[1])
		}
	}
	return names
}
