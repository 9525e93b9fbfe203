package config

import (
	"errors"
	"fmt"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// Settings configure the server. Each is an environment variable and a flag.
type Settings struct {
	Addr      string
	PublicURL string
	DataDir   string
	// DatabaseURL is empty for SQLite in the data folder.
	DatabaseURL string
	GitHubURL   string
	// GitHubAPIURL is empty to derive it from GitHubURL.
	GitHubAPIURL   string
	AppID          int64
	PrivateKeyFile string
	WebhookSecret  string
	// ClientID and ClientSecret are the App's, for signing people in to the pages.
	ClientID     string
	ClientSecret string
	// PublicPages opens the pages of public repositories to everyone. Nil leaves it to what setup saved, or else off.
	PublicPages *bool
	// Owners lists the accounts whose repositories are served. Empty means every installation.
	Owners        []string
	SweepInterval time.Duration
	// MaxTimeout caps a policy's sandbox.timeout.
	MaxTimeout time.Duration
	// MaxMemory, in bytes, caps sandbox.memory, and MaxRetries caps sandbox.retries. Zero stands for the default.
	MaxMemory  int64
	MaxRetries int
	// Runners is how many runs go on at once.
	Runners int
	// SetupHosts are open to setup even at private addresses, each as host or host:port.
	SetupHosts []string
	// MaxProcesses and MaxDisk, in bytes, limit each check.
	MaxProcesses int
	MaxDisk      int64
	// Retention is how long the logs and results of a closed pull request are kept.
	Retention time.Duration
	// DiskBudget, in bytes, is for the mirrors, caches and images and, on SQLite, the logs.
	DiskBudget int64
}

// DefaultSettings lacks only the App's credentials.
func DefaultSettings() Settings {
	return Settings{
		Addr:          ":8080",
		DataDir:       "handoff-data",
		GitHubURL:     "https://github.com",
		SweepInterval: 5 * time.Minute,
		MaxTimeout:    time.Hour,
		MaxMemory:     32 << 30,
		MaxRetries:    3,
		Runners:       runtime.GOMAXPROCS(0),
		MaxProcesses:  4096,
		MaxDisk:       20 << 30,
		Retention:     30 * 24 * time.Hour,
		DiskBudget:    50 << 30,
	}
}

// minSize is the smallest size that is accepted. Anything less is a forgotten unit.
const minSize = 1_000_000

var (
	postgresURL = regexp.MustCompile(`^postgres(ql)?://`)
	// plainPath needs no escaping in an address, a page or a cookie.
	plainPath = regexp.MustCompile(`^(/\.?[\w~-][\w.~-]*)*$`)
)

// Validate names everything that keeps a server from starting with these settings.
func (s Settings) Validate() error {
	var missing []string
	if s.AppID <= 0 {
		missing = append(missing, "HANDOFF_APP_ID")
	}
	if s.PrivateKeyFile == "" {
		missing = append(missing, "HANDOFF_PRIVATE_KEY_FILE")
	}
	if s.WebhookSecret == "" {
		missing = append(missing, "HANDOFF_WEBHOOK_SECRET")
	}
	switch {
	case len(missing) > 0:
		return fmt.Errorf("missing settings: set %s from the GitHub App's settings page "+
			"(each is also a flag; see handoff serve --help)", strings.Join(missing, ", "))
	case s.DataDir == "":
		return errors.New("HANDOFF_DATA_DIR is empty: name a folder for the database and the mirrors")
	case s.DatabaseURL != "" && !postgresURL.MatchString(s.DatabaseURL):
		return errors.New("HANDOFF_DATABASE_URL must start with postgres://; unset it for SQLite in the data folder")
	case s.SweepInterval < 0:
		return errors.New("HANDOFF_SWEEP_INTERVAL must be a duration such as 5m, or 0 for no sweep")
	case !isWebURL(s.GitHubURL):
		return errors.New("HANDOFF_GITHUB_URL must be a URL such as https://github.example.com")
	case s.GitHubAPIURL != "" && !isWebURL(s.GitHubAPIURL):
		return errors.New("HANDOFF_GITHUB_API_URL must be a URL such as https://github.example.com/api/v3")
	case s.PublicURL != "" && !isWebURL(s.PublicURL):
		return errors.New("HANDOFF_PUBLIC_URL must be a URL such as https://handoff.example.com")
	case strings.ContainsAny(s.PublicURL, "?#") || !plainPath.MatchString(s.PublicPath()):
		return errors.New("HANDOFF_PUBLIC_URL must end with its host, or with a path of plain words, " +
			"such as https://example.com/handoff")
	case s.Runners < 0 || (s.Runners == 0 && s.DatabaseURL == ""):
		return errors.New("HANDOFF_RUNNERS must be at least 1, unless workers share a PostgreSQL database")
	case s.Retention <= 0:
		return errors.New("HANDOFF_RETENTION must be a duration such as 30d")
	case s.DiskBudget < minSize:
		return errors.New("HANDOFF_DISK_BUDGET must be a size of 1MB or more, such as 50GiB")
	case s.MaxTimeout <= 0:
		return errors.New("HANDOFF_MAX_TIMEOUT must be a duration such as 60m")
	}
	return s.ValidateSandbox()
}

// ValidateSandbox checks only the settings that `handoff verify` shares with the server.
func (s Settings) ValidateSandbox() error {
	switch {
	case s.MaxMemory != 0 && s.MaxMemory < minSize:
		return errors.New("HANDOFF_MAX_MEMORY must be a size of 1MB or more, such as 32GiB")
	case s.MaxRetries < 0:
		return errors.New("HANDOFF_MAX_RETRIES must not be negative")
	case s.MaxProcesses < 1:
		return errors.New("HANDOFF_MAX_PROCESSES must be at least 1")
	case s.MaxDisk < minSize:
		return errors.New("HANDOFF_MAX_DISK must be a size of 1MB or more, such as 20GiB")
	case slices.ContainsFunc(s.SetupHosts, func(host string) bool { return !hostName.MatchString(host) }):
		return errors.New("HANDOFF_SETUP_HOSTS must list host names, such as packages.example.com,git.example.com:8443")
	}
	return nil
}

// Serves reports whether the App works for this account's repositories.
func (s Settings) Serves(owner string) bool {
	isOwner := func(listed string) bool { return strings.EqualFold(listed, owner) }
	return len(s.Owners) == 0 || slices.ContainsFunc(s.Owners, isOwner)
}

// HasPublicPages reports whether the pages of public repositories need no sign-in.
func (s Settings) HasPublicPages() bool { return s.PublicPages != nil && *s.PublicPages }

// PublicPath is the path of the public URL, with no slash at its end. It is empty for a server at a host's root.
func (s Settings) PublicPath() string {
	u, err := url.Parse(s.PublicURL)
	if err != nil {
		return ""
	}
	return strings.TrimRight(u.EscapedPath(), "/")
}

// APIURL is the root of GitHub's REST API, with no slash at its end.
func (s Settings) APIURL() string {
	if s.GitHubAPIURL != "" {
		return strings.TrimRight(s.GitHubAPIURL, "/")
	}
	web, err := url.Parse(s.GitHubURL)
	if err == nil && (web.Host == "github.com" || strings.HasSuffix(web.Host, ".ghe.com")) {
		return "https://api." + web.Host
	}
	return strings.TrimRight(s.GitHubURL, "/") + "/api/v3"
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil
}
