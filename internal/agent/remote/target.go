package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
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
	lastNames = regexp.MustCompile(`(?:^|[/:])([\w-]+)/(\.*[\w-][\w.-]*?)(?:\.git)?/?$`)
	pullPath  = regexp.MustCompile(`^/` + repoPattern + `/pull/([1-9]\d{0,8})(?:[/.].*)?$`)
)

// A target is what the user named. The checkout supplies whatever is zero.
type target struct {
	repo   github.Repo
	number int
	// confirm, if set, refuses a pull request that is not the one meant: the repository was only a guess.
	confirm func(github.Pull) error
}

// parse repeats none of the text in an error but its host, since a pasted URL may hold a token.
func (h host) parse(text string) (target, error) {
	if text = strings.TrimSpace(text); text == "" {
		return target{}, nil
	}
	var t target
	m := shortForm.FindStringSubmatch(text)
	if u, ok := webURL(text); m == nil && ok {
		if m = pullPath.FindStringSubmatch(u.Path); m != nil && strings.TrimPrefix(u.Host, "www.") != h.web.Host && u.Host != h.web.Host {
			elsewhere := fmt.Errorf("the pull request is on %s, but your token is only sent to %s: if that host is your GitHub, set HANDOFF_GITHUB_URL=%s://%s",
				u.Host, h.web.Host, u.Scheme, u.Host)
			if !h.apiOnly {
				return target{}, elsewhere
			}
			t.confirm = func(p github.Pull) error {
				if own, ok := webURL(p.Description.URL); !ok || own.Host != u.Host {
					return elsewhere
				}
				return nil
			}
		}
	}
	if m == nil {
		return target{}, fmt.Errorf("name the pull request as 7, owner/name#7 or %s://%s/owner/name/pull/7", h.web.Scheme, h.web.Host)
	}
	t.repo = github.Repo{Owner: m[1], Name: m[2]}
	t.number, _ = strconv.Atoi(m[3]) // the patterns admit only a number
	return t, nil
}

// remotes lists a checkout's repositories on this host: upstream, origin, then the rest.
func (h host) remotes(ctx context.Context, checkout *git.Repo) []github.Repo {
	var repos []github.Repo
	for _, address := range addresses(ctx, checkout) {
		if repo, ok := h.repoAt(address); ok && !slices.Contains(repos, repo) {
			repos = append(repos, repo)
		}
	}
	return repos
}

func addresses(ctx context.Context, checkout *git.Repo) []string {
	return append([]string{checkout.RemoteURLOf(ctx, "upstream"), checkout.RemoteURLOf(ctx, "origin")}, checkout.RemoteURLs(ctx)...)
}

// named reads owner/name from the end of each text that has one.
func named(texts ...string) (repos []github.Repo) {
	for _, text := range texts {
		if m := lastNames.FindStringSubmatch(strings.TrimSpace(text)); m != nil {
			if repo := (github.Repo{Owner: m[1], Name: m[2]}); !slices.Contains(repos, repo) {
				repos = append(repos, repo)
			}
		}
	}
	return repos
}

// complete fills in a target from GH_REPO and the checkout in dir.
func (s session) complete(ctx context.Context, dir string, t target) (target, error) {
	repos := named(os.Getenv("GH_REPO"))
	if len(repos) == 0 && os.Getenv("GH_REPO") != "" {
		return t, errors.New("GH_REPO must be a repository's name, such as acme/shop")
	}
	if len(repos) > 0 && t.number != 0 {
		return target{repo: repos[0], number: t.number}, nil
	}
	checkout, err := git.Open(ctx, dir)
	if errors.Is(err, git.ErrNotFound) {
		return t, errors.New("this folder is not a git checkout: name the pull request by its URL, or as owner/name#7")
	}
	if err != nil {
		return t, err
	}
	if repos = append(repos, s.remotes(ctx, checkout)...); len(repos) > 0 {
		return s.among(ctx, repos, checkout, t.number)
	}
	noRemote := fmt.Errorf("no remote of this checkout is on %s: name the pull request as owner/name#7, set GH_REPO, or set HANDOFF_GITHUB_URL to your GitHub's address", s.web.Host)
	// An SSH alias, a proxy and a mirror on disk all end in the repository's name. A shared commit shows that it is the same one.
	if repos = named(addresses(ctx, checkout)...); len(repos) == 0 {
		return t, noRemote
	}
	if t, err = s.among(ctx, repos, checkout, t.number); err != nil {
		return t, fmt.Errorf("%w; %w", err, noRemote)
	}
	t.confirm = func(p github.Pull) error {
		for _, commit := range []string{p.Head, p.Base} {
			if _, err := checkout.Resolve(ctx, commit); err == nil {
				return nil
			}
		}
		return noRemote
	}
	return t, nil
}

// among takes a number to be the first repository's. With none, it goes by the checkout's branch.
func (s session) among(ctx context.Context, repos []github.Repo, checkout *git.Repo, number int) (target, error) {
	if number != 0 {
		return target{repo: repos[0], number: number}, nil
	}
	branch := checkout.Branch(ctx)
	if branch == "" {
		return target{}, errors.New("this checkout is on no branch: name the pull request by its number or URL")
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
			return target{repo: repo, number: numbers[0]}, nil
		}
	}
	return target{}, fmt.Errorf("the branch %q has no open pull request in %s: push it and open one, or name one by its number", branch, repos[0])
}
