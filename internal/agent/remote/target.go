package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const repoPattern = `([\w-]+)/(\.*[\w-][\w.-]*)`

var (
	shortForm = regexp.MustCompile(`^(?:` + repoPattern + `#|#)?0*([1-9]\d{0,8})$`)
	repoAtEnd = regexp.MustCompile(`(?:^|[/:])([\w-]+)/(\.*[\w-][\w.-]*?)(?:\.git)?/?$`)
	pullPath  = regexp.MustCompile(`^/` + repoPattern + `/pull/([1-9]\d{0,8})(?:[/.].*)?$`)
)

// ErrNoPull means that GitHub answered, and the branch has none.
var ErrNoPull = errors.New("no open pull request")

// A target is what the user named. The checkout supplies whatever is zero.
type target struct {
	repo   github.Repo
	number int
	// confirm, if set, refuses a pull request that is not the one meant: the repository was only a guess.
	confirm func(github.Pull) error
}

// parse reads the name of a pull request. A pasted URL may hold a token, so errors repeat only its host.
func (h host) parse(text string) (target, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return target{}, nil
	}
	if m := shortForm.FindStringSubmatch(text); m != nil {
		return newTarget(m), nil
	}
	u, ok := webURL(text)
	if !ok || !pullPath.MatchString(u.Path) {
		return target{}, fmt.Errorf("name the pull request as 7, owner/name#7 or %s://%s/owner/name/pull/7",
			h.web.Scheme, h.web.Host)
	}
	t := newTarget(pullPath.FindStringSubmatch(u.Path))
	if u.Host == h.web.Host || u.Host == "www."+h.web.Host {
		return t, nil
	}
	wrongHost := fmt.Errorf("the pull request is on %s, but your token is only sent to %s: "+
		"if that host is your GitHub, set HANDOFF_GITHUB_URL=%s://%s", u.Host, h.web.Host, u.Scheme, u.Host)
	if !h.apiOnly {
		return target{}, wrongHost
	}
	// The web address was only guessed from the API's, so the API's answer decides.
	t.confirm = func(p github.Pull) error {
		if own, ok := webURL(p.Description.URL); !ok || own.Host != u.Host {
			return wrongHost
		}
		return nil
	}
	return t, nil
}

// newTarget takes a match of shortForm or pullPath.
func newTarget(match []string) target {
	number, _ := strconv.Atoi(match[3]) // the patterns match only a number
	return target{repo: github.Repo{Owner: match[1], Name: match[2]}, number: number}
}

// remotes lists a checkout's repositories on this host: upstream, origin, then the rest.
func (h host) remotes(ctx context.Context, checkout *git.Repo) []github.Repo {
	var repos []github.Repo
	for _, address := range remoteURLs(ctx, checkout) {
		if repo, ok := h.repoAt(address); ok && !slices.Contains(repos, repo) {
			repos = append(repos, repo)
		}
	}
	return repos
}

func remoteURLs(ctx context.Context, checkout *git.Repo) []string {
	preferred := []string{checkout.RemoteURLOf(ctx, "upstream"), checkout.RemoteURLOf(ctx, "origin")}
	return append(preferred, checkout.RemoteURLs(ctx)...)
}

// reposNamedIn reads owner/name from the end of each text that has one.
func reposNamedIn(texts ...string) (repos []github.Repo) {
	for _, text := range texts {
		if m := repoAtEnd.FindStringSubmatch(strings.TrimSpace(text)); m != nil {
			if repo := (github.Repo{Owner: m[1], Name: m[2]}); !slices.Contains(repos, repo) {
				repos = append(repos, repo)
			}
		}
	}
	return repos
}

// completeTarget fills in a target from GH_REPO and the checkout in dir.
func (s session) completeTarget(ctx context.Context, dir string, t target) (target, error) {
	repos := reposNamedIn(os.Getenv("GH_REPO"))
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
	repos = append(repos, s.remotes(ctx, checkout)...)
	if len(repos) > 0 {
		return s.pickTarget(ctx, repos, checkout, t.number)
	}
	noRemote := fmt.Errorf("no remote of this checkout is on %s: name the pull request as owner/name#7, "+
		"set GH_REPO, or set HANDOFF_GITHUB_URL to your GitHub's address", s.web.Host)
	// An SSH alias, a proxy and a mirror on disk all end in the repository's name.
	// A shared commit then confirms that it is the same repository.
	repos = reposNamedIn(remoteURLs(ctx, checkout)...)
	if len(repos) == 0 {
		return t, noRemote
	}
	if t, err = s.pickTarget(ctx, repos, checkout, t.number); err != nil {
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

// pickTarget looks for a number in the first repository. With no number, it uses the checkout's branch.
func (s session) pickTarget(ctx context.Context, repos []github.Repo, checkout *git.Repo, number int) (target, error) {
	if number != 0 {
		return target{repo: repos[0], number: number}, nil
	}
	branch := checkout.Branch(ctx)
	if branch == "" {
		return target{}, errors.New("this checkout is not on a branch: name the pull request by its number or URL")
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
		numbers = slices.Compact(numbers)
		if len(numbers) > 1 {
			return target{}, fmt.Errorf("the branch %q has several open pull requests in %s (%v): "+
				"name one by its number", branch, repo, numbers)
		}
		if len(numbers) == 1 {
			return target{repo: repo, number: numbers[0]}, nil
		}
	}
	return target{}, fmt.Errorf("the branch %q has %w in %s: push it and open one, or name one by "+
		"its number", branch, ErrNoPull, repos[0])
}
