// Package remote finds a pull request on the user's GitHub, and reads and writes it with the user's own token.
package remote

import (
	"context"
	"fmt"
	"net/http"
	"os"

	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
)

// A Pull is a pull request, with a client for its repository.
type Pull struct {
	github.Pull
	Client *github.Client

	session session
}

// A session is a host and the user's token for it, if they have one.
type session struct {
	host
	token string
}

// Open reads the pull request named as 7, #7, owner/name#7 or by its URL. An
// empty name means the open one from the branch that is checked out in dir.
func Open(ctx context.Context, dir, pull string) (*Pull, error) {
	h, err := configuredHost()
	if err != nil {
		return nil, err
	}
	t, err := h.parse(pull)
	if err != nil {
		return nil, err
	}
	s := session{h, h.findToken(ctx)}
	if t.repo.Name == "" {
		if t, err = s.completeTarget(ctx, dir, t); err != nil {
			return nil, err
		}
	}
	client, err := s.client(t.repo)
	if err != nil {
		return nil, err
	}
	live, err := client.Pull(ctx, t.number)
	// Without a token, a 404 may only mean that the repository is private.
	doesNotExist := github.Status(err) == http.StatusNotFound && s.token != ""
	if t.confirm != nil && (err == nil || doesNotExist) {
		if err := t.confirm(live); err != nil {
			return nil, err
		}
	}
	if err != nil {
		return nil, s.explain(fmt.Sprintf("%s#%d", t.repo, t.number), err)
	}
	// A repository's old name redirects, which would turn a POST into a GET.
	if client, err = s.client(live.Repo); err != nil {
		return nil, err
	}
	return &Pull{Pull: live, Client: client, session: s}, nil
}

// A Repository is the one on the user's GitHub that a checkout comes from.
type Repository struct {
	Client *github.Client
	Token  string
}

// OpenRepository returns nil if the checkout names no repository. The Token is empty if the user has none.
func OpenRepository(ctx context.Context, checkout *git.Repo) (*Repository, error) {
	h, err := configuredHost()
	if err != nil {
		return nil, err
	}
	repos := h.repositories(ctx, checkout)
	if len(repos) == 0 {
		return nil, nil
	}
	s := session{h, h.findToken(ctx)}
	client, err := s.client(repos[0])
	return &Repository{Client: client, Token: s.token}, err
}

// IsOnGitHub reports whether OpenRepository would find a repository. It does not use the network.
func IsOnGitHub(ctx context.Context, checkout *git.Repo) bool {
	h, err := configuredHost()
	return err == nil && len(h.repositories(ctx, checkout)) > 0
}

func (h host) repositories(ctx context.Context, checkout *git.Repo) []github.Repo {
	repos := append(reposNamedIn(os.Getenv("GH_REPO")), h.remotes(ctx, checkout)...)
	if len(repos) == 0 && h.isConfigured {
		return reposNamedIn(remoteURLs(ctx, checkout)...)
	}
	return repos
}

// Name is "owner/name#7".
func (p *Pull) Name() string { return fmt.Sprintf("%s#%d", p.Repo, p.Number) }

// Token is the user's, or empty.
func (p *Pull) Token() string { return p.session.token }

// Explain says what to do about an error from GitHub. It returns any other error as it is.
func (p *Pull) Explain(err error) error {
	if github.Status(err) == 0 {
		return err
	}
	return p.session.explain(p.Name(), err)
}

// Comment posts a comment as the user, and returns its URL.
func (p *Pull) Comment(ctx context.Context, body string) (url string, err error) {
	if p.session.token == "" {
		return "", fmt.Errorf("commenting on %s needs a token: %s", p.Name(), p.session.howToLogIn())
	}
	comment, err := p.Client.CreateComment(ctx, p.Number, body)
	if status := github.Status(err); status == http.StatusForbidden || status == http.StatusNotFound {
		return "", fmt.Errorf("your token may not comment on %s (HTTP %d): give it write access to pull requests, "+
			"and check that the conversation is not locked", p.Name(), status)
	}
	if err != nil {
		return "", p.session.explain(p.Name(), err)
	}
	return comment.URL, nil
}

// Remotes lists the repositories on this pull request's GitHub that a checkout has as remotes.
func (p *Pull) Remotes(ctx context.Context, checkout *git.Repo) []github.Repo {
	return p.session.remotes(ctx, checkout)
}

func (s session) client(repo github.Repo) (*github.Client, error) {
	return github.NewUserClient(s.api, s.token, repo)
}

// explain says what to do about GitHub's refusal to show something.
func (s session) explain(what string, err error) error {
	switch status := github.Status(err); {
	case status == 0 && os.Getenv("CODEX_SANDBOX_NETWORK_DISABLED") != "":
		return fmt.Errorf("%s cannot be read, because Codex's sandbox allows no network: use Handoff's MCP tool, "+
			"or ask to run this command outside the sandbox", what)
	case s.token == "" && (status == http.StatusNotFound || status == http.StatusUnauthorized):
		return fmt.Errorf("%s is private or does not exist, and you have no token: %s", what, s.howToLogIn())
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%s does not accept your token: %s", s.web.Host, s.howToLogIn())
	case status == http.StatusNotFound:
		return fmt.Errorf("%s was not found on %s: check its name, and that your token can read the "+
			"repository", what, s.web.Host)
	case s.token == "":
		return fmt.Errorf("read %s without a token: %w", what, err)
	}
	return fmt.Errorf("request for %s: %w", what, err)
}
