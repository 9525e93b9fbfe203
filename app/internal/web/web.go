// Package web serves the pages about repositories and pull requests, to those who can read them on GitHub.
package web

import (
	"embed"
	"log/slog"
	"net/http"

	"github.com/handoff-gate/handoff/app/internal/signin"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/memo"
	"github.com/handoff-gate/handoff/internal/page"
)

//go:embed templates
var templates embed.FS

// Options are what the pages need.
type Options struct {
	DB     *store.DB
	GitHub *github.App
	Auth   *signin.Auth
	Log    *slog.Logger
	// Stopping ends the streams when it is closed, so that they do not hold up a shutdown.
	Stopping <-chan struct{}
}

type site struct {
	Options
	home, repository, pull *page.Page
	approvers              *memo.Memo[approverKey, approverAnswer]
}

// Routes adds the pages and their assets to mux.
func Routes(mux *http.ServeMux, options Options) {
	s := &site{
		Options:    options,
		approvers:  memo.New[approverKey, approverAnswer](1 << 20),
		home:       read("lists.html templates/home.html"),
		repository: read("lists.html templates/repository*.html"),
		pull:       read("pull*.html"),
	}
	mux.Handle("GET /assets/", page.Assets())
	mux.Handle("GET /{$}", s.Auth.Require(s.serveHome))
	mux.Handle("GET /r/{owner}/{name}", s.forReaders(s.serveRepository))
	for _, subject := range []string{"pull/{number}", "merge-group/{commit}"} {
		mux.Handle("GET /r/{owner}/{name}/"+subject, s.forReaders(s.servePull))
		mux.Handle("GET /r/{owner}/{name}/"+subject+"/events", s.forReaders(s.serveEvents))
		mux.Handle("GET /r/{owner}/{name}/"+subject+"/logs/{check}", s.forReaders(s.serveLog))
	}
}

func read(pattern string) *page.Page {
	return page.New(templates, "templates/shared.html templates/"+pattern, functions())
}

// A visit is a person at a repository that they can read. At a public one, they may not be signed in.
type visit struct {
	*signin.Visitor
	Repo github.Repo
	// stored is zero, and so matches no record, until the App has seen a pull request there.
	stored store.Repository
}

// Path is that of the repository's page.
func (v visit) Path() string { return "/r/" + v.Repo.String() }

// forReaders asks GitHub before the store, so that a stranger learns nothing of what is stored.
func (s *site) forReaders(serve func(http.ResponseWriter, *http.Request, visit) error) http.Handler {
	return s.Auth.Admit(func(w http.ResponseWriter, r *http.Request, visitor *signin.Visitor) {
		repo, readable, err := visitor.Repository(r.Context(), r.PathValue("owner"), r.PathValue("name"))
		if err != nil {
			s.unavailable(w, r, err)
			return
		}
		if !readable {
			s.Auth.Refuse(w, r, visitor)
			return
		}
		stored, err := s.DB.Pulls.RepositoryByID(r.Context(), repo.ID)
		if store.IgnoreNotFound(err) == nil {
			err = serve(w, r, visit{visitor, repo, stored})
		}
		if err != nil {
			s.unavailable(w, r, err)
		}
	})
}

func (s *site) unavailable(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() == nil {
		s.Log.Error("could not serve a page", "path", r.URL.Path, "error", err)
	}
	page.Problem(w, http.StatusServiceUnavailable, "This page is not available right now",
		"GitHub or the database did not answer. Try again in a moment; the server's log has the cause.")
}
