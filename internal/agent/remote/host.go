package remote

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
)

const ghTimeout = 10 * time.Second

// A host is the GitHub that the user has configured. Their token is sent to no other.
type host struct {
	web *url.URL
	api string
	// apiOnly is set when web is only a guess from the API's address.
	apiOnly bool
	// isConfigured is unset for the default, github.com.
	isConfigured bool
}

func configuredHost() (host, error) {
	web, err := urlSetting("HANDOFF_GITHUB_URL")
	if err != nil {
		return host{}, err
	}
	api, err := urlSetting("HANDOFF_GITHUB_API_URL")
	if err != nil {
		return host{}, err
	}
	apiOnly := web == nil && api != nil
	if apiOnly {
		web = &url.URL{Scheme: api.Scheme, Host: strings.TrimPrefix(api.Host, "api.")}
	}
	if web == nil {
		if web, err = urlSetting("GH_HOST"); err != nil {
			return host{}, err
		}
	}
	isConfigured := web != nil
	web = cmp.Or(web, &url.URL{Scheme: "https", Host: "github.com"})
	settings := config.Settings{GitHubURL: web.String()}
	if api != nil {
		settings.GitHubAPIURL = api.String()
	}
	return host{web, settings.APIURL(), apiOnly, isConfigured}, nil
}

func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// urlSetting returns nil for a variable that is not set. A bare host means HTTPS.
func urlSetting(name string) (*url.URL, error) {
	text := getenv(name)
	if text == "" {
		return nil, nil
	}
	u, ok := webURL(text)
	if !ok || u.User != nil {
		return nil, fmt.Errorf("%s must be an address such as https://github.example.com, without credentials", name)
	}
	return u, nil
}

func webURL(text string) (*url.URL, bool) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || (u.Scheme != "https" && u.Scheme != "http") {
		return nil, false
	}
	u.Host = strings.ToLower(u.Host)
	return u, true
}

// findToken returns the user's token. It is empty if the user has none for this host.
func (h host) findToken(ctx context.Context) string {
	if token := cmp.Or(getenv("GH_TOKEN"), getenv("GITHUB_TOKEN")); token != "" {
		return token
	}
	ctx, cancel := context.WithTimeout(ctx, ghTimeout)
	defer cancel()
	gh := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", h.web.Host)
	gh.WaitDelay = time.Second
	out, err := gh.Output()
	if err != nil {
		return "" // gh is not installed, or not logged in
	}
	return strings.TrimSpace(string(out))
}

// repoAt reads a git remote's address. It reports false unless that is a repository on this host.
func (h host) repoAt(address string) (github.Repo, bool) {
	owner, name, ok := github.SubmoduleName(h.web.String(), address)
	return github.Repo{Owner: owner, Name: name}, ok && !strings.HasPrefix(address, ".")
}

func (h host) howToLogIn() string {
	return fmt.Sprintf("set GH_TOKEN, or run `gh auth login --hostname %s`", h.web.Host)
}
