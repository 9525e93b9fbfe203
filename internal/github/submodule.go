package github

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A Remote is a repository and how to fetch it.
type Remote struct {
	Repo
	CloneURL string
	Public   bool
}

// Remote looks up a repository that is public or that the installation can read.
func (c *Client) Remote(ctx context.Context, owner, name string) (Remote, error) {
	found, _, err := c.api.Repositories.Get(ctx, owner, name)
	if err != nil {
		return Remote{}, fmt.Errorf("read the repository %s/%s: %w", owner, name, err)
	}
	return Remote{Repo: repoOf(found), CloneURL: found.GetCloneURL(), Public: found.Private != nil && !*found.Private}, nil
}

var (
	scpAddress = regexp.MustCompile(`^(?:[^/@:]+@)?([^/@:]+):(.*)$`)
	fullName   = regexp.MustCompile(`^/([\w-]+)/([\w.-]+?)(?:\.git)?$`)
)

// SubmoduleName reads an address in the .gitmodules of the repository at
// parentURL. It reports false unless that is a repository on the same host.
func SubmoduleName(parentURL, address string) (owner, name string, ok bool) {
	parent, err := url.Parse(parentURL)
	if err != nil {
		return "", "", false
	}
	host, where := splitAddress(parent, address)
	own := strings.ToLower(parent.Hostname())
	isOwnHost := slices.Contains([]string{own, "www." + own, "ssh." + own}, strings.ToLower(host))
	m := fullName.FindStringSubmatch(path.Join("/", where))
	if !isOwnHost || m == nil || strings.Trim(m[2], ".") == "" {
		return "", "", false
	}
	return m[1], m[2], true
}

// splitAddress takes a relative path, a URL, or an address in the form that scp uses.
func splitAddress(parent *url.URL, address string) (host, path string) {
	if strings.HasPrefix(address, "../") || strings.HasPrefix(address, "./") {
		return parent.Hostname(), parent.Path + "/" + address
	}
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		return u.Hostname(), u.Path
	}
	if m := scpAddress.FindStringSubmatch(address); m != nil {
		return m[1], m[2]
	}
	return "", ""
}
