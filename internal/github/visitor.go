package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	gh "github.com/google/go-github/v66/github"
)

// Self returns the account behind a user's token.
func (c *Client) Self(ctx context.Context) (Account, error) {
	user, _, err := c.api.Users.Get(ctx, "")
	if err != nil {
		return Account{}, fmt.Errorf("read the account: %w", err)
	}
	return accountOf(user), nil
}

// Readable returns the repository under its present name, or false if the caller cannot read it.
func (c *Client) Readable(ctx context.Context) (Repo, bool, error) {
	repo, _, err := c.api.Repositories.Get(ctx, url.PathEscape(c.repo.Owner), url.PathEscape(c.repo.Name))
	switch status := Status(err); {
	case status == http.StatusNotFound, status == http.StatusForbidden, status == http.StatusUnavailableForLegalReasons:
		return Repo{}, false, nil
	case err != nil:
		return Repo{}, false, fmt.Errorf("read the repository %s: %w", c.repo, err)
	}
	return repoOf(repo), true, nil
}

// RevokeUserToken ends a token that the App got by signing someone in.
func RevokeUserToken(ctx context.Context, apiURL, clientID, clientSecret, token string) error {
	root, err := url.Parse(apiURL + "/")
	if err != nil {
		return err
	}
	transport := &gh.BasicAuthTransport{Username: clientID, Password: clientSecret, Transport: userTransport{root: root}}
	api := gh.NewClient(&http.Client{Transport: transport, Timeout: requestTimeout})
	api.BaseURL = root
	if _, err := api.Authorizations.Revoke(ctx, clientID, token); err != nil && Status(err) != http.StatusNotFound {
		return fmt.Errorf("revoke the token: %w", err)
	}
	return nil
}
