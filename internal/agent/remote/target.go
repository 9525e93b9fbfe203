package remote

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
)

const repoPattern = `([\w-]+)/(\.*[\w-][\w.-]*)`

var (
	shortForm = regexp.MustCompile(`^(?:` + repoPattern + `#|#)?0*([1-9]\d{0,8})$`)
	pullPath  = regexp.MustCompile(`^/` + repoPattern + `/pull/([1-9]\d{0,8})(?:[/.].*)?$`)
)

// A target is what the user named. The checkout supplies whatever is zero.
type target struct {
	repo   github.Repo
	number int
}

// parse repeats none of the text in an error but its host, since a pasted URL may hold a token.
func (h host) parse(text string) (target, error) {
	if text = strings.TrimSpace(text); text == "" {
		return target{}, nil
	}
	m := shortForm.FindStringSubmatch(text)
	if u, ok := webURL(text); m == nil && ok {
		if m = pullPath.FindStringSubmatch(u.Path); m != nil && strings.TrimPrefix(u.Host, "www.") != h.web.Host && u.Host != h.web.Host {
			return target{}, fmt.Errorf("the pull request is on %s, but your token is only sent to %s: if that host is your GitHub, set HANDOFF_GITHUB_URL=%s://%s",
				u.Host, h.web.Host, u.Scheme, u.Host)
		}
	}
	if m == nil {
		return target{}, fmt.Errorf("name the pull request as 7, owner/name#7 or %s://%s/owner/name/pull/7", h.web.Scheme, h.web.Host)
	}
	number, _ := strconv.Atoi(m[3]) // the patterns admit only a number
	return target{github.Repo{Owner: m[1], Name: m[2]}, number}, nil
}

// remotes lists a checkout's repositories on this host: upstream, origin, then the rest.
func (h host) remotes(ctx context.Context, checkout *git.Repo) []github.Repo {
	var repos []github.Repo
	for _, address := range append([]string{checkout.RemoteURLOf(ctx, "upstream"), checkout.RemoteURLOf(ctx, "origin")}, checkout.RemoteURLs(ctx)...) {
		if repo, ok := h.repoAt(address); ok && !slices.Contains(repos, repo) {
			repos = append(repos, repo)
		}
	}
	return repos
}

// complete fills in a target from the checkout in dir.
func (s session) complete(ctx context.Context, dir string, t target) (target, error) {
	checkout, err := git.Open(ctx, dir)
	if errors.Is(err, git.ErrNotFound) {
		return t, errors.New("this folder is not a git checkout: name the pull request by its URL, or as owner/name#7")
	}
	if err != nil {
		return t, err
	}
	repos := s.remotes(ctx, checkout)
	if len(repos) == 0 {
		return t, fmt.Errorf("no remote of this checkout is on %s: name the pull request as owner/name#7, or set HANDOFF_GITHUB_URL to your GitHub's address", s.web.Host)
	}
	if t.number != 0 {
		return target{repos[0], t.number}, nil
	}
	branch := checkout.Branch(ctx)
	if branch == "" {
		return t, errors.New("this checkout is on no branch: name the pull request by its number or URL")
	}
	return s.findByBranch(ctx, repos, branch)
}

// findByBranch looks in each repository for a pull request from the branch in any of them.
func (s session) findByBranch(ctx context.Context, repos []github.Repo, branch string) (target, error) {
	for _, repo := range repos {
		client, err := s.client(repo)
		if err != nil {
			return target{}, err
		}
		var numbers []int
		for _, from := range repos {
			found, err := client.OpenPullsFrom(ctx, from.Owner, branch)
			if err != nil {
				return target{}, s.explain(repo.String(), err)
			}
			numbers = append(numbers, found...)
		}
		slices.Sort(numbers)
		if numbers = slices.Compact(numbers); len(numbers) > 1 {
			return target{}, fmt.Errorf("the branch %q has several open pull requests in %s, %v: name one", branch, repo, numbers)
		}
		if len(numbers) == 1 {
			return target{repo, numbers[0]}, nil
		}
	}
	return target{}, fmt.Errorf("the branch %q has no open pull request in %s: push it and open one, or name one by its number", branch, repos[0])
}
