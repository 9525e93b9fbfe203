package gather

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/regexp"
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
func (l Local) Gather(ctx context.Context, repo *git.Repo) (*Evidence, error) {
	base, err := repo.Resolve(ctx, l.Base)
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	headName := cmp.Or(l.Head, "HEAD")
	head, err := repo.Resolve(ctx, headName)
	if err != nil {
		return nil, fmt.Errorf("--head: %w", err)
	}
	if err := repo.FetchHistory(ctx, base, head); err != nil {
		return nil, err
	}
	policy, err := l.FindPolicy(ctx, repo, base)
	if err != nil {
		return nil, fmt.Errorf("read the policy: %w", err)
	}
	branch := l.branch(ctx, repo)
	e := &Evidence{Facts: checks.Facts{KnownAgent: true, Pull: checks.Pull{
		Repositories: RepositoryNames(repo.RemoteURLs(ctx)),
		Branch:       branch,
		Head:         head,
		BaseBranch:   repo.BaseBranch(ctx, l.Base),
	}}}
	e.usePolicy(policy, l.Limits)
	for i, text := range l.Handoffs {
		if revision, found := ReadRevision(text.Body); found {
			revision.Place = int64(i)
			revision.Source = text.Name
			e.Facts.Thread = append(e.Facts.Thread, revision)
		}
	}
	heads := repo.EarlierHeads(ctx, cmp.Or(branch, headName))
	return e, Git{Repo: repo, Base: base, Heads: heads, PolicyChecks: e.Policy.Checks}.Gather(ctx, &e.Facts)
}

// FindPolicy reads PolicyFile, or else the policy at a commit.
func (l Local) FindPolicy(ctx context.Context, repo *git.Repo, base string) (PolicyFile, error) {
	if l.PolicyFile == "" {
		return PolicyAt(ctx, repo, base)
	}
	content, err := os.ReadFile(l.PolicyFile)
	return PolicyFile{File: fileOf(content)}, err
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
