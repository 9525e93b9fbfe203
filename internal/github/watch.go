package github

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"sync"
	"time"

	gh "github.com/google/go-github/v66/github"
	"golang.org/x/time/rate"
)

const (
	watchedBytes = 64 << 20
	itemBytes    = 100
	// Together these stay under the secondary limit of 900 reads a minute.
	watchBurst, watchesPerSecond = 300, 10
)

// A Watcher reads what the sweep compares. Its requests are conditional, so what has not changed costs no quota.
// An ETag holds only for the token that got it, so each page is charged again when the token is renewed.
type Watcher struct {
	app          *App
	installation int64
	pace         *rate.Limiter
	// withoutRules holds the last time that GitHub said that a repository's plan has no rules, by its id.
	withoutRules sync.Map
}

type watchedPage struct {
	etag  string
	items any
	more  bool
}

type watchedKey struct {
	installation int64
	path         string
}

// Watcher returns the installation's.
func (a *App) Watcher(installation int64) *Watcher {
	found, _ := a.watchers.LoadOrStore(installation,
		&Watcher{app: a, installation: installation, pace: rate.NewLimiter(watchesPerSecond, watchBurst)})
	return found.(*Watcher)
}

// watch reads one page, or recalls it. Only what reduce makes of it is kept.
func watch[Reply, Item any](
	ctx context.Context, w *Watcher, path string, reduce func(Reply) []Item,
) (items []Item, more bool, err error) {
	if err := w.pace.Wait(ctx); err != nil {
		return nil, false, err
	}
	client := w.app.Repository(w.installation, Repo{})
	key := watchedKey{w.installation, path}
	request, err := client.api.NewRequest(http.MethodGet, path, nil)
	if err != nil {
		return nil, false, err
	}
	page, known := w.app.watched.Get(key)
	if known && page.etag != "" {
		request.Header.Set("If-None-Match", page.etag)
	}
	var reply Reply
	switch response, err := client.api.Do(ctx, request, &reply); {
	case known && Status(err) == http.StatusNotModified:
		// A page that was the last and is full may have gained a successor.
		items = page.items.([]Item)
		return items, page.more || len(items) == pageSize, nil
	case err != nil:
		if Status(err) == http.StatusUnauthorized {
			client.ForgetTokens()
		}
		return nil, false, err
	default:
		items = reduce(reply)
		page = watchedPage{response.Header.Get("ETag"), items, response.NextPage != 0}
	}
	w.app.watched.Put(key, page, len(path)+len(items)*itemBytes)
	return items, page.more, nil
}

// watchAll reads a list. The path ends where a query parameter can follow.
func watchAll[Reply, Item any](
	ctx context.Context, w *Watcher, path string, reduce func(Reply) []Item,
) ([]Item, error) {
	var all []Item
	for page := 1; ; page++ {
		items, more, err := watch(ctx, w, fmt.Sprintf("%sper_page=%d&page=%d", path, pageSize, page), reduce)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if !more {
			return all, nil
		}
	}
}

func each[From, To any](convert func(From) To) func([]From) []To {
	return func(items []From) []To {
		all := make([]To, len(items))
		for i, item := range items {
			all[i] = convert(item)
		}
		return all
	}
}

// A WatchedRepo is a repository that an installation includes.
type WatchedRepo struct {
	Repo
	DefaultBranch string
	// Archived is set if it takes no writes.
	Archived bool
	Public   bool
}

// Repositories lists the installation's.
func (w *Watcher) Repositories(ctx context.Context) ([]WatchedRepo, error) {
	reduce := each(func(r *gh.Repository) WatchedRepo {
		return WatchedRepo{repoOf(r), r.GetDefaultBranch(), r.GetArchived(), isPublic(r)}
	})
	return watchAll(ctx, w, "installation/repositories?", func(list gh.ListRepositories) []WatchedRepo {
		return reduce(list.Repositories)
	})
}

// A Mark changes when the thing that it was made of does.
type Mark [12]byte

func markOf(parts ...any) Mark {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return Mark(sum[:])
}

// Mark covers what a verdict takes from the pull request itself.
func (p Pull) Mark() Mark { return markOf(p.Head, p.BaseBranch, p.Description.Body, p.MergedBy.ID) }

// Mark covers the comment's text, and whether it was edited.
func (c Comment) Mark() Mark {
	if c.LacksBody() {
		return c.markOfDropped
	}
	return markOf(c.ID, c.UpdatedAt.Unix(), c.Body)
}

// A WatchedPull is an open pull request.
type WatchedPull struct {
	Number    int
	Mark      Mark
	Draft     bool
	UpdatedAt time.Time
}

// OpenPulls lists a repository's, oldest first, so that a new one changes only the last page.
func (w *Watcher) OpenPulls(ctx context.Context, repo Repo) ([]WatchedPull, error) {
	path := fmt.Sprintf("repos/%s/pulls?state=open&direction=asc&", repo)
	return watchAll(ctx, w, path, each(func(p *gh.PullRequest) WatchedPull {
		return WatchedPull{p.GetNumber(), pullOf(p).Mark(), p.GetDraft(), p.GetUpdatedAt().Time}
	}))
}

// A WatchedComment is a comment, and who wrote it.
type WatchedComment struct {
	Author string
	Mark   Mark
}

// Comments lists a pull request's, oldest first.
func (w *Watcher) Comments(ctx context.Context, repo Repo, number int) ([]WatchedComment, error) {
	path := fmt.Sprintf("repos/%s/issues/%d/comments?", repo, number)
	return watchAll(ctx, w, path, each(func(c *gh.IssueComment) WatchedComment {
		return WatchedComment{c.GetUser().GetLogin(), commentOf(c).Mark()}
	}))
}

// DefaultBranchFile is like the Client's, but it reads the file again only when the branch has moved.
// A 404 always costs quota.
func (w *Watcher) DefaultBranchFile(ctx context.Context, repo WatchedRepo, path string) (*File, error) {
	branch, err := w.branch(ctx, repo.Repo, repo.DefaultBranch)
	if err != nil {
		return nil, err
	}
	key := watchedKey{w.installation, fmt.Sprint(repo.ID, " ", path)}
	if page, known := w.app.watched.Get(key); known && page.etag == branch.Commit.SHA {
		return page.items.(*File), nil
	}
	file, err := w.app.Repository(w.installation, repo.Repo).DefaultBranchFile(ctx, repo.Name, path)
	if err != nil {
		return nil, err
	}
	size := itemBytes
	if file != nil {
		size += len(file.Content)
	}
	w.app.watched.Put(key, watchedPage{etag: branch.Commit.SHA, items: file}, size)
	return file, nil
}
