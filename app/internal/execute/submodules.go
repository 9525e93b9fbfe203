package execute

import (
	"context"
	"errors"
	"net/http"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/runner"
)

var (
	errOtherHost = errors.New("it is not on this GitHub host")
	// One answer serves both causes, so that nobody learns which private repositories exist.
	errNotReadable = errors.New("it is neither public, nor readable by the App and named by the default branch")
)

// submodules fetches the submodules of one run.
type submodules struct {
	*job
	// remotes remembers what GitHub said of each owner/name.
	remotes map[string]github.Remote
}

// opener serves the .gitmodules of the repository at parentURL.
func (m *submodules) opener(parentURL string) runner.SubmoduleOpener {
	return func(ctx context.Context, s git.Submodule) (*git.Repo, runner.SubmoduleOpener, error) {
		remote, err := m.locate(ctx, parentURL, s)
		if err == nil && !remote.Public && remote.ID != m.pull.ID {
			err = m.requireNamed(ctx, remote)
		}
		if err != nil {
			return nil, nil, err
		}
		repo, err := m.fetchFrom(ctx, remote, s.Commit)
		return repo, m.opener(remote.CloneURL), err
	}
}

// locate takes only a name from the submodule's address. What is fetched is the URL that GitHub gives for it.
func (m *submodules) locate(ctx context.Context, parentURL string, s git.Submodule) (github.Remote, error) {
	owner, name, ok := github.SubmoduleName(parentURL, s.URL)
	if !ok {
		return github.Remote{}, errOtherHost
	}
	if remote, known := m.remotes[owner+"/"+name]; known {
		return remote, nil
	}
	remote, err := m.GitHub.Repository(m.pull.Installation, m.pull.Repo).Remote(ctx, owner, name)
	if github.Status(err) == http.StatusNotFound {
		return remote, errNotReadable
	}
	if err == nil {
		m.remotes[owner+"/"+name] = remote
	}
	return remote, err
}

// requireNamed looks for a private repository among the default branch's submodules and theirs.
// Any other may be one that the pull request's author cannot read.
func (m *submodules) requireNamed(ctx context.Context, wanted github.Remote) error {
	tip, err := m.defaultBranchCommit(ctx)
	if err != nil {
		return err
	}
	type pinned struct {
		remote github.Remote
		commit string
	}
	queue := []pinned{{github.Remote{Repo: m.pull.Repo, CloneURL: m.pull.CloneURL}, tip}}
	for i := 0; i < len(queue); i++ {
		repo, err := m.fetchFrom(ctx, queue[i].remote, queue[i].commit)
		if err != nil {
			continue // what cannot be read names no submodule
		}
		named, _ := repo.Submodules(ctx, queue[i].commit, git.Graft{})
		for _, s := range named[:min(len(named), runner.MaxSubmodules+1-len(queue))] {
			remote, err := m.locate(ctx, queue[i].remote.CloneURL, s)
			if err != nil {
				continue
			}
			if remote.ID == wanted.ID {
				return nil
			}
			queue = append(queue, pinned{remote, s.Commit})
		}
	}
	return errNotReadable
}

// fetchFrom tries a public repository without a token first, since it may be outside the installation.
// A GitHub Enterprise Server in private mode needs the token even then.
func (m *submodules) fetchFrom(ctx context.Context, remote github.Remote, commit string) (*git.Repo, error) {
	fetchWithToken := m.Mirrors.Fetcher(m.pull.Installation, remote.Repo, remote.CloneURL)
	if !remote.Public {
		return fetchWithToken(ctx, commit)
	}
	repo, err := m.Mirrors.Open(ctx, store.Repository{Installation: m.pull.Installation, ID: remote.ID})
	if err != nil {
		return nil, err
	}
	repo.UseLFS(remote.CloneURL, func(context.Context) (string, error) { return "", nil })
	err = repo.Fetch(ctx, remote.CloneURL, "", commit)
	if err == nil || errors.Is(err, git.ErrNotFound) || errors.Is(err, git.ErrLimit) {
		return repo, err
	}
	if withToken, tokenErr := fetchWithToken(ctx, commit); tokenErr == nil {
		return withToken, nil
	}
	return repo, err
}
