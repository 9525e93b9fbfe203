package web

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/handoff-gate/handoff/app/internal/signin"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/github"
)

// Each repository costs one request to GitHub, so a page asks about askedPerPage of them, askedAtOnce at a time.
const (
	askedPerPage = 50
	askedAtOnce  = 8
)

type homeView struct {
	Login        string
	Repositories []listed
	// Next is where the next page starts, or 0 on the last.
	Next int
}

type listed struct {
	Repo   github.Repo
	Latest *verdict
}

func (s *site) serveHome(w http.ResponseWriter, r *http.Request, visitor *signin.Visitor) {
	known, err := s.DB.Pulls.Repositories(r.Context())
	if err != nil {
		s.unavailable(w, r, err)
		return
	}
	view := homeView{Login: visitor.Login}
	from, _ := strconv.Atoi(r.URL.Query().Get("from")) // anything else is the first page
	from = min(max(from, 0), len(known))
	known = known[from:]
	if len(known) > askedPerPage {
		known = known[:askedPerPage]
		view.Next = from + askedPerPage
	}
	if view.Repositories, err = s.readable(r.Context(), visitor, known); err != nil {
		s.unavailable(w, r, err)
		return
	}
	s.home.Write(w, http.StatusOK, view)
}

func (s *site) readable(ctx context.Context, visitor *signin.Visitor, known []store.KnownRepository) ([]listed, error) {
	all := make([]listed, len(known))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(askedAtOnce)
	for i, k := range known {
		group.Go(func() error {
			// The stored name may since have passed to another repository.
			repo, readable, err := visitor.Repository(ctx, k.Repo.Owner, k.Repo.Name)
			if err != nil || !readable || repo.ID != k.ID {
				return err
			}
			all[i].Repo = repo
			latest, err := s.verdicts(ctx, k.Repository, 1)
			if len(latest) > 0 {
				all[i].Latest = &latest[0]
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(all, func(l listed) bool { return l.Repo.ID == 0 }), err
}
