package signin

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/github"
)

const (
	// publicCacheTime and the 30 seconds between a stream's checks add up to less than a minute.
	publicCacheTime = 20 * time.Second
	// A list is kept a minute for each request that it took.
	listCacheTime   = time.Minute
	listedOnOnePage = 100
)

var errQuotaKept = errors.New("half of the installation's API quota is used, and the rest is kept for verdicts")

// publicRepository finds a repository that anybody may read.
//
// A stranger's words never reach GitHub. The name is looked up in the list of its installation, so a private
// repository causes the same requests, delays and errors as one that does not exist.
func (a *Auth) publicRepository(ctx context.Context, owner, name string) (github.Repo, bool, error) {
	if !a.settings.Serves(owner) {
		return github.Repo{}, false, nil
	}
	installation, err := a.db.Installations.OfOwner(ctx, owner)
	if err != nil {
		return github.Repo{}, false, store.IgnoreNotFound(err)
	}
	listed, err := a.listPublic(ctx, installation)
	repo, found := listed[strings.ToLower(owner+"/"+name)]
	if err != nil || !found {
		return github.Repo{}, false, err
	}
	// The list may be minutes old.
	isPublic, err := a.confirmPublic(ctx, installation, repo)
	if err != nil || !isPublic {
		return github.Repo{}, false, err
	}
	return repo, true, nil
}

// reposByName has repositories under their full names, in lower case.
type reposByName map[string]github.Repo

func (a *Auth) listPublic(ctx context.Context, installation int64) (reposByName, error) {
	ask := func(ctx context.Context) (reposByName, time.Duration, error) {
		if err := a.checkQuota(installation); err != nil {
			return nil, 0, err
		}
		all, err := a.github.Watcher(installation).Repositories(ctx)
		public := reposByName{}
		for _, repo := range all {
			if repo.Public {
				public[strings.ToLower(repo.String())] = repo.Repo
			}
		}
		requests := 1 + len(all)/listedOnOnePage
		return public, time.Duration(requests) * listCacheTime, err
	}
	return a.publicLists.get(ctx, strconv.FormatInt(installation, 10), a.now, ask)
}

func (a *Auth) confirmPublic(ctx context.Context, installation int64, repo github.Repo) (bool, error) {
	ask := func(ctx context.Context) (bool, time.Duration, error) {
		if err := a.checkQuota(installation); err != nil {
			return false, 0, err
		}
		isPublic, err := a.github.Watcher(installation).IsPublic(ctx, repo)
		return isPublic, publicCacheTime, err
	}
	return a.stillPublic.get(ctx, strconv.FormatInt(repo.ID, 10), a.now, ask)
}

func (a *Auth) checkQuota(installation int64) error {
	quota := a.github.Quota(installation)
	if a.now().Before(quota.ResetsAt) && quota.Remaining < quota.Limit/2 {
		return fmt.Errorf("installation %d: %w", installation, errQuotaKept)
	}
	return nil
}
