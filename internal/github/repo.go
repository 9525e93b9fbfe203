package github

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// A Repo names a repository. Its names can change; its ID cannot.
type Repo struct {
	ID    int64  `json:"id"`
	Owner string `json:"owner"`
	Name  string `json:"name"`
}

func (r Repo) String() string { return r.Owner + "/" + r.Name }

// An Account is a user or a bot.
type Account struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
	Type  string `json:"type"`
}

// IsBot reports whether the account is an App's.
func (a Account) IsBot() bool { return a.Type == "Bot" || strings.HasSuffix(a.Login, "[bot]") }

func repoOf(r *gh.Repository) Repo {
	return Repo{ID: r.GetID(), Owner: r.GetOwner().GetLogin(), Name: r.GetName()}
}

func accountOf(u *gh.User) Account {
	return Account{ID: u.GetID(), Login: u.GetLogin(), Type: u.GetType()}
}

// A Role is what an account may do in a repository.
type Role int

// The roles, least first.
const (
	Reader Role = iota
	Writer
	Admin
)

// Role asks for the account's permission. Bots are readers to this API, whatever they can do.
func (c *Client) Role(ctx context.Context, login string) (Role, error) {
	level, _, err := c.api.Repositories.GetPermissionLevel(ctx, c.repo.Owner, c.repo.Name, login)
	if err != nil && Status(err) != http.StatusNotFound {
		return Reader, fmt.Errorf("read the permission of %s: %w", login, err)
	}
	switch level.GetPermission() {
	case "admin":
		return Admin, nil
	case "write", "maintain":
		return Writer, nil
	}
	return Reader, nil
}

// InTeam reports whether the account is an active member of the team or of one below it.
func (c *Client) InTeam(ctx context.Context, org, team, login string) (bool, error) {
	membership, _, err := c.api.Teams.GetTeamMembershipBySlug(ctx, url.PathEscape(org), url.PathEscape(team), login)
	if err != nil && Status(err) != http.StatusNotFound {
		return false, fmt.Errorf("read the team %s/%s: %w", org, team, err)
	}
	return membership.GetState() == "active", nil
}

// A File is what a path holds on a branch.
type File struct {
	Content string
	// Size is in bytes. GitHub gives no Content for a file over 1 MB.
	Size int
	// Regular is unset for a folder or a submodule.
	Regular bool
}

// SHA256 is the hash of the content, or of nothing if there is no file.
func (f *File) SHA256() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(cmp.Or(f, &File{}).Content)))
}

// DefaultBranchFile reads a file from the default branch of one of the owner's
// repositories. It returns nil only if GitHub says that there is none.
func (c *Client) DefaultBranchFile(ctx context.Context, repoName, path string) (*File, error) {
	return c.FileAt(ctx, repoName, path, "")
}

// FileAt is DefaultBranchFile for a commit. An empty one stands for the default branch.
func (c *Client) FileAt(ctx context.Context, repoName, path, commit string) (*File, error) {
	at := &gh.RepositoryContentGetOptions{Ref: commit}
	entry, _, _, err := c.api.Repositories.GetContents(ctx, c.repo.Owner, repoName, path, at)
	if Status(err) == http.StatusNotFound {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read %s in %s/%s: %w", path, c.repo.Owner, repoName, err)
	}
	file := &File{Size: entry.GetSize(), Regular: entry.GetType() == "file"}
	if file.Regular && entry.GetEncoding() != "none" {
		if file.Content, err = entry.GetContent(); err != nil {
			return nil, fmt.Errorf("decode %s in %s/%s: %w", path, c.repo.Owner, repoName, err)
		}
	}
	return file, nil
}
