// Package github is everything that the App asks of GitHub or hears from it,
// in plain types of its own.
package github

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/golang-jwt/jwt/v4"
	gh "github.com/google/go-github/v66/github"

	"github.com/handoff-gate/handoff/internal/memo"
)

const (
	requestTimeout  = 30 * time.Second
	pageSize        = 100
	idleConnections = 32
)

// An App is a GitHub App's identity, and the source of its installations' clients.
type App struct {
	ID  int64
	key *rsa.PrivateKey
	api *url.URL
	// network carries every request, and limiters holds a *limiter for each installation.
	network  http.RoundTripper
	limiters sync.Map
	// watchers holds a *Watcher for each, and watched the pages that they have read.
	watchers sync.Map
	watched  *memo.Memo[watchedKey, watchedPage]

	mu         sync.Mutex
	login      string
	transports map[tokenScope]*ghinstallation.Transport
}

// A tokenScope is a whole installation or, with a repository, only the right to read its contents.
type tokenScope struct{ installation, repository int64 }

// NewApp reads the App's PEM key. It makes no request.
func NewApp(apiURL string, id int64, pem []byte) (*App, error) {
	key, err := jwt.ParseRSAPrivateKeyFromPEM(pem)
	if err != nil {
		return nil, errors.New("it is not an RSA private key in PEM form")
	}
	api, err := url.Parse(apiURL + "/")
	if err != nil {
		return nil, err
	}
	network := http.DefaultTransport.(*http.Transport).Clone()
	network.MaxIdleConnsPerHost = idleConnections
	return &App{
		ID:         id,
		key:        key,
		api:        api,
		network:    network,
		watched:    memo.New[watchedKey, watchedPage](watchedBytes),
		transports: map[tokenScope]*ghinstallation.Transport{},
	}, nil
}

// Login returns the login of the App's bot account, asking GitHub the first time.
func (a *App) Login(ctx context.Context) (string, error) {
	if login := a.KnownLogin(); login != "" {
		return login, nil
	}
	self, _, err := a.client(a.appTransport()).Apps.Get(ctx, "")
	if err != nil {
		return "", fmt.Errorf("read the App: %w", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.login = self.GetSlug() + "[bot]"
	return a.login, nil
}

// KnownLogin is Login without a request: it is empty until Login has succeeded.
func (a *App) KnownLogin() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.login
}

// Repository returns a client for one repository of an installation.
func (a *App) Repository(installation int64, repo Repo) *Client {
	api := a.client(a.transport(tokenScope{installation: installation}))
	return &Client{app: a, installation: installation, repo: repo, api: api}
}

// appTransport signs requests as the App itself.
func (a *App) appTransport() *ghinstallation.AppsTransport { return a.transportFor(0) }

// transportFor is new each time, since an installation's transport writes to the one it is given.
func (a *App) transportFor(installation int64) *ghinstallation.AppsTransport {
	transport := ghinstallation.NewAppsTransportFromPrivateKey(a.limiter(installation), a.ID, a.key)
	transport.BaseURL = a.api.String()
	return transport
}

func (a *App) transport(scope tokenScope) *ghinstallation.Transport {
	a.mu.Lock()
	defer a.mu.Unlock()
	transport := a.transports[scope]
	if transport == nil {
		transport = ghinstallation.NewFromAppsTransport(a.transportFor(scope.installation), scope.installation)
		if scope.repository != 0 {
			transport.InstallationTokenOptions = &gh.InstallationTokenOptions{
				RepositoryIDs: []int64{scope.repository},
				Permissions:   &gh.InstallationPermissions{Contents: gh.String("read")},
			}
		}
		a.transports[scope] = transport
	}
	return transport
}

func (a *App) client(transport http.RoundTripper) *gh.Client {
	client := gh.NewClient(&http.Client{Transport: transport, Timeout: requestTimeout})
	client.BaseURL = a.api
	return client
}

// A Client reads and writes one repository as the App or, with no app, as a user.
type Client struct {
	app          *App
	installation int64
	repo         Repo
	api          *gh.Client
}

// FetchToken returns a token that can only read this repository's contents.
func (c *Client) FetchToken(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return c.app.transport(tokenScope{c.installation, c.repo.ID}).Token(ctx)
}

// ForgetTokens drops the installation's tokens, for when GitHub no longer takes them.
func (c *Client) ForgetTokens() {
	c.app.mu.Lock()
	defer c.app.mu.Unlock()
	delete(c.app.transports, tokenScope{installation: c.installation})
	delete(c.app.transports, tokenScope{c.installation, c.repo.ID})
}

// Status returns the HTTP status behind an error from GitHub, or 0 if there is none or it is a rate limit.
func Status(err error) int {
	if refusal, ok := errors.AsType[*gh.ErrorResponse](err); ok && refusal.Response != nil {
		return refusal.Response.StatusCode
	}
	if refusal, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && refusal.Response != nil {
		return refusal.Response.StatusCode
	}
	return 0
}

func pageQuery(page gh.ListOptions) string {
	return fmt.Sprintf("?per_page=%d&page=%d", page.PerPage, max(page.Page, 1))
}

// allPages calls page until GitHub has no more.
func allPages[T any](page func(gh.ListOptions) ([]T, *gh.Response, error)) ([]T, error) {
	var all []T
	for options := (gh.ListOptions{PerPage: pageSize}); ; {
		items, response, err := page(options)
		if err != nil {
			return nil, err
		}
		if all = append(all, items...); response.NextPage == 0 {
			return all, nil
		}
		options.Page = response.NextPage
	}
}
