package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/handoff-gate/handoff/app/internal/listing"
	"github.com/handoff-gate/handoff/app/internal/signin"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/page"
)

const (
	// Each repository costs one request to GitHub, so a page lists askedPerPage of them.
	// It asks about askedAtOnce at a time.
	askedPerPage = 50
	askedAtOnce  = 8
	// askTimeout keeps one slow repository from holding up the page.
	askTimeout = 5 * time.Second
)

type homeView struct {
	Login string
	// Waiting is one page of the WaitingCount pull requests that wait for the visitor.
	Waiting      []row
	WaitingCount int
	Pager        pager
	Repositories []listed
	// Next is where the next page of repositories starts, or 0 on the last.
	Next int
	// Incomplete is set if GitHub did not answer for some repository. Its name may be a secret, so it is not shown.
	Incomplete bool
}

type listed struct {
	Repo   github.Repo
	Latest *row
}

// A homeVisit is the state of one request for the home page.
type homeVisit struct {
	*site
	visitor    *signin.Visitor
	incomplete atomic.Bool
}

func (s *site) serveHome(w http.ResponseWriter, r *http.Request, visitor *signin.Visitor) {
	number, err := listing.ParsePage(r.URL.Query())
	if err != nil {
		badQuery(w, err)
		return
	}
	h := &homeVisit{site: s, visitor: visitor}
	view := homeView{Login: visitor.Login}
	if view.Waiting, view.WaitingCount, err = h.waiting(r.Context(), number); err != nil {
		s.unavailable(w, r, err)
		return
	}
	view.Pager = newPager("/", url.Values{}, number, view.WaitingCount > number*listing.PageSize)
	if page.WantsJSON(r) {
		list := listJSON(w, view.Waiting, view.Pager)
		list["incomplete"] = h.incomplete.Load()
		writeJSON(w, list)
		return
	}
	from, _ := strconv.Atoi(r.URL.Query().Get("from")) // anything else is the first page
	if view.Repositories, view.Next, err = h.repositories(r.Context(), from); err != nil {
		s.unavailable(w, r, err)
		return
	}
	view.Incomplete = h.incomplete.Load()
	s.home.Write(w, http.StatusOK, view)
}

// repositories lists the readable ones among a page of those that are known, and says where the next page starts.
func (h *homeVisit) repositories(ctx context.Context, from int) (_ []listed, next int, err error) {
	known, err := h.DB.Listings.Repositories(ctx)
	if err != nil {
		return nil, 0, err
	}
	from = min(max(from, 0), len(known))
	known = known[from:]
	if len(known) > askedPerPage {
		known = known[:askedPerPage]
		next = from + askedPerPage
	}
	all := make([]listed, len(known))
	err = askAboutEach(known, func(i int, k store.KnownRepository) error {
		repo, readable := h.readable(ctx, k)
		if !readable {
			return nil
		}
		all[i].Repo = repo
		latest, err := listing.Latest(ctx, h.DB, k.Repository)
		if latest != nil {
			all[i].Latest = &rowsOf(repo.String(), []store.Listing{*latest})[0]
		}
		return err
	})
	return slices.DeleteFunc(all, func(l listed) bool { return l.Repo.ID == 0 }), next, err
}

func askAboutEach[T any](items []T, ask func(int, T) error) error {
	var group errgroup.Group
	group.SetLimit(askedAtOnce)
	for i, item := range items {
		group.Go(func() error { return ask(i, item) })
	}
	return group.Wait()
}

// readable returns a repository under its present name. One about which GitHub does not answer is left out.
func (h *homeVisit) readable(ctx context.Context, known store.KnownRepository) (github.Repo, bool) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	repo, readable, err := h.visitor.Repository(ctx, known.Repo.Owner, known.Repo.Name)
	h.noteFailure(known.Repo, err)
	// The stored name may since have passed to another repository.
	return repo, readable && repo.ID == known.ID
}

func (h *homeVisit) noteFailure(repo github.Repo, err error) {
	if err != nil {
		h.incomplete.Store(true)
		h.Log.Warn("left a repository off the home page", "repository", repo.String(), "error", err)
	}
}
