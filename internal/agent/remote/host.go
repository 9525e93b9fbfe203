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

// tokenVariables follows gh. Unlike gh, it falls back to GH_TOKEN on an Enterprise Server: earlier releases used that.
func (h host) tokenVariables() []string {
	if isRunByGitHub(h.web.String()) || isRunByGitHub(h.api) {
		return []string{"GH_TOKEN", "GITHUB_TOKEN"}
	}
	return []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"}
}

// isRunByGitHub is false for the address of an Enterprise Server.
func isRunByGitHub(address string) bool {
	u, ok := webURL(address)
	if !ok {
		return false
	}
	name := "." + strings.TrimSuffix(u.Hostname(), ".")
	return strings.HasSuffix(name, ".github.com") || strings.HasSuffix(name, ".ghe.com")
}

// findToken returns the user's token. It is empty if the user has none for this host.
func (h host) findToken(ctx context.Context) string {
	for _, name := range h.tokenVariables() {
		if token := getenv(name); token != "" {
			return token
		}
	}
	ctx, cancel := context.WithTimeout(ctx, ghTimeout)
	defer cancel()
	gh := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", h.web.Host)
	// gh knows only the web address, so it could hand back a token that is not for this API.
	gh.Env = append(os.Environ(), "GH_ENTERPRISE_TOKEN=", "GITHUB_ENTERPRISE_TOKEN=")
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
	variable := "GH_TOKEN"
	if preferred := h.tokenVariables()[0]; preferred != variable {
		variable = preferred + " (which comes before GH_TOKEN)"
	}
	return fmt.Sprintf("set %s, or run `gh auth login --hostname %s`", variable, h.web.Host)
}
