package signin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/github"
)

// newPublicSite has the private acme/shop and the public acme/open, each with a pull request, and no sign-in.
func newPublicSite(t *testing.T) (*site, *fakehub.Repo) {
	s := newSite(t)
	s.settings.PublicPages = new(true)
	s.settings.ClientSecret = ""
	open := must(s.repo.Installation.AddRepo("open"))
	open.Publish()
	for _, repo := range []*fakehub.Repo{s.repo, open} {
		s.addPull(store.Repository{Installation: repo.Installation.ID, ID: repo.ID}, repo.Name)
	}
	s.stopAtRedirects()
	return s, open
}

func (s *site) addPull(repo store.Repository, name string) {
	key := store.Key{Repository: repo, Subject: store.PullRequest(1)}
	must(s.db.Schedules.AddRequests(s.t.Context(), key, 1, github.Repo{ID: repo.ID, Owner: "acme", Name: name}, ""))
}

func (s *site) expectAlike(root string, status int) {
	s.t.Helper()
	s.expect("GET", root+"/r/acme/absent", status, "")
	absent := s.body
	s.expect("GET", root+"/r/acme/shop", status, "")
	if s.body != absent {
		s.t.Errorf("a private repository gives:\n%s\nand a missing one:\n%s", s.body, absent)
	}
}

func TestPublicPagesOpenOnlyWhatIsPublic(t *testing.T) {
	s, open := newPublicSite(t)
	root := s.serve(1)
	s.expect("GET", root+"/r/ACME/Open", http.StatusOK, " reads acme/open")
	s.expectAlike(root, http.StatusNotFound)

	open.Unpublish()
	s.ahead.Store(int64(publicCacheTime))
	s.expect("GET", root+"/r/acme/open", http.StatusNotFound, "")

	open.Publish()
	s.ahead.Store(int64(time.Hour))
	s.hub.Fail(fakehub.Fault{Method: "GET", Status: http.StatusBadGateway})
	s.expect("GET", root+"/r/acme/open", http.StatusBadGateway, "")
	s.expectAlike(root, http.StatusBadGateway)
}

func TestPublicPagesFollowTheSettings(t *testing.T) {
	s, _ := newPublicSite(t)
	s.settings.ClientSecret = s.hub.ClientSecret
	root := s.serve(1)
	s.expect("GET", root+"/r/acme/open?format=json", http.StatusOK, "")
	for _, name := range []string{"shop", "absent"} {
		s.expect("GET", root+"/r/acme/"+name, http.StatusSeeOther, "/login?next=%2Fr%2Facme%2F"+name)
		s.expect("GET", root+"/r/acme/"+name+"?format=json", http.StatusUnauthorized, "")
	}
	s.expect("GET", root+"/events", http.StatusSeeOther, "/login")

	s.settings.Owners = []string{"other"}
	s.expect("GET", s.serve(1)+"/r/acme/open", http.StatusSeeOther, "/login")
	s.settings.Owners = nil
	s.settings.PublicPages = nil
	s.expect("GET", s.serve(1)+"/r/acme/open", http.StatusSeeOther, "/login")
}

func TestStrangersCostFewRequests(t *testing.T) {
	s, _ := newPublicSite(t)
	root := s.serve(1)
	for i := range 10 {
		s.expect("GET", root+"/r/acme/open", http.StatusOK, "")
		for _, name := range []string{"acme/shop", fmt.Sprint("acme/guess", i), fmt.Sprint("guess", i, "/open")} {
			s.expect("GET", root+"/r/"+name, http.StatusNotFound, "")
		}
	}
	var read []string
	for _, request := range s.hub.Requests() {
		if request.Method == "GET" {
			read = append(read, strings.TrimPrefix(request.URL.Path, "/api/v3"))
		}
	}
	if got := strings.Join(read, " "); got != "/installation/repositories /repos/acme/open" {
		t.Errorf("GitHub was asked for %s", got)
	}
	s.ahead.Store(int64(listCacheTime))
	s.expect("GET", root+"/r/acme/open", http.StatusOK, "")
	if spent := s.repo.Installation.Spent(); spent != 2 {
		t.Errorf("the strangers cost %d requests of the quota, want 2", spent)
	}
}

func TestStrangersLeaveHalfOfTheQuota(t *testing.T) {
	s, _ := newPublicSite(t)
	low := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/repos/") {
			t.Errorf("GitHub was asked for %s", r.URL)
		}
		w.Header().Set("X-Ratelimit-Limit", "5000")
		w.Header().Set("X-Ratelimit-Remaining", "2499")
		w.Header().Set("X-Ratelimit-Reset", fmt.Sprint(time.Now().Add(time.Hour).Unix()))
		fmt.Fprint(w, `{"token": "t", "repositories": [{"id": 1, "name": "open", "owner": {"login": "acme"}, "private": false}]}`)
	}))
	defer low.Close()
	s.settings.GitHubAPIURL = low.URL
	s.expect("GET", s.serve(1)+"/r/acme/open", http.StatusBadGateway, "kept for verdicts")
}

func TestOpenRequestsOfStrangersAreBounded(t *testing.T) {
	s, _ := newPublicSite(t)
	page := s.serve(1) + "/r/acme/open"
	s.auth.anonymous.Add(maxAnonymous)
	s.expect("GET", page, http.StatusServiceUnavailable, "Too many visitors")
	s.auth.anonymous.Add(-1)
	s.expect("GET", page, http.StatusOK, "")
}
