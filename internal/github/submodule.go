package github

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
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
	var host, where string
	if strings.HasPrefix(address, "../") || strings.HasPrefix(address, "./") {
		host, where = parent.Hostname(), parent.Path+"/"+address
	} else if u, err := url.Parse(address); err == nil && u.Host != "" {
		host, where = u.Hostname(), u.Path
	} else if m := scpAddress.FindStringSubmatch(address); m != nil {
		host, where = m[1], m[2]
	}
	m := fullName.FindStringSubmatch(path.Join("/", where))
	host = strings.ToLower(host)
	if own := strings.ToLower(parent.Hostname()); m == nil || strings.Trim(m[2], ".") == "" || host != own && host != "www."+own && host != "ssh."+own {
		return "", "", false
	}
	return m[1], m[2], true
}
