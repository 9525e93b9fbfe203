package signin

import (
	"bufio"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

// copyCookies returns a browser that has what this one has now.
func (s *site) copyCookies(root string) http.CookieJar {
	address := must(url.Parse(root))
	jar := must(cookiejar.New(nil))
	jar.SetCookies(address, s.client.Jar.Cookies(address))
	return jar
}

// openStream returns once the first event has come. Its result waits for the stream's end, and returns the rest.
func (s *site) openStream(root string) (rest func() string) {
	response, err := s.client.Get(root + "/events")
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = response.Body.Close() })
	events := bufio.NewReader(response.Body)
	if first := must(events.ReadString('\n')); first != "first\n" {
		s.t.Fatalf("the stream begins with %q", first)
	}
	return func() string { return string(must(io.ReadAll(events))) }
}

func TestSignOutEndsTheSessionEverywhere(t *testing.T) {
	s := newSite(t)
	root, twin := s.serve(1), s.serve(1)
	s.expect("GET", root+"/r/acme/shop", http.StatusOK, "")
	phone := s.client.Jar
	s.client.Jar = must(cookiejar.New(nil))
	s.expect("GET", twin+"/r/acme/shop", http.StatusOK, "")
	earlier := s.copyCookies(root)
	rest := s.openStream(twin)
	s.expect("GET", root+"/login?next=/r/acme/shop", http.StatusOK, "") // as a second tab would
	copied := s.copyCookies(root)

	s.hub.Fail(fakehub.Fault{Method: "DELETE", Path: "/token", Status: http.StatusBadGateway})
	s.expect("POST", root+"/logout", http.StatusOK, "You are signed out")
	close(s.nextEvent)
	if said := rest(); said != "" {
		t.Errorf("after the sign-out, the stream says %q", said)
	}
	s.stopAtRedirects()
	for _, s.client.Jar = range []http.CookieJar{earlier, copied} {
		s.expect("GET", twin+"/r/acme/shop", http.StatusSeeOther, "/login")
		s.expect("GET", twin+"/session", http.StatusUnauthorized, "")
	}
	s.client.Jar = phone
	s.expect("GET", twin+"/r/acme/shop", http.StatusOK, "maintainer reads")
}

func TestSignOutRevokesTheToken(t *testing.T) {
	s := newSite(t)
	root := s.serve(1)
	s.expect("GET", root+"/r/acme/shop", http.StatusOK, "")
	s.expect("POST", root+"/logout", http.StatusOK, "You are signed out")
	asked := s.hub.Requests()
	if last := asked[len(asked)-1]; last.Method != "DELETE" || last.Status != http.StatusNoContent {
		t.Errorf("the last request is %s %s: %d", last.Method, last.URL, last.Status)
	}
}

func TestAnotherAccountEndsTheSession(t *testing.T) {
	s := newSite(t)
	root := s.serve(1)
	s.expect("GET", root+"/r/acme/shop", http.StatusOK, "")
	copied := s.copyCookies(root)
	s.hub.SignInAs(s.hub.User("stranger"))
	s.expect("GET", root+"/login?switch=1&next=/session", http.StatusOK, `{"login":"stranger"}`)
	s.client.Jar = copied
	s.expect("GET", root+"/session", http.StatusUnauthorized, "")
	s.stopAtRedirects()
	if target := s.hop(root + "/login?switch=1"); !strings.Contains(target, "prompt=select_account") {
		t.Errorf("GitHub is not asked to offer the accounts: %s", target)
	}
}

func TestNobodyIsSignedInWithoutTheDatabase(t *testing.T) {
	s := newSite(t)
	root := s.serve(1)
	s.expect("GET", root+"/r/acme/shop", http.StatusOK, "")
	rest := s.openStream(root)
	must(0, s.db.Close())
	rest()
	s.expect("GET", root+"/r/acme/shop", http.StatusServiceUnavailable, "database")
	s.expect("GET", root+"/login", http.StatusServiceUnavailable, "Try again")
	// The second try still has the cookie.
	for range 2 {
		s.expect("POST", root+"/logout", http.StatusServiceUnavailable, "your session has not ended")
	}
}

func TestJSONIsRefusedNotRedirected(t *testing.T) {
	s := newSite(t)
	page := s.serve(1) + "/r/acme/shop"
	s.expect("GET", page+"?format=json", http.StatusUnauthorized, `{"error":`)
	s.header.Set("Accept", "application/json")
	s.expect("GET", page, http.StatusUnauthorized, `{"error":`)
}

var firstLink = regexp.MustCompile(`class="button primary" href="(.*?)"`)

func TestFailedSignInKeepsItsDestination(t *testing.T) {
	s := newSite(t)
	page := s.serve(1) + "/r/acme/shop?q=a+b&page=2"
	failsThenLands := func(address string, status int, title string) {
		t.Helper()
		s.expect("GET", address, status, title)
		if !strings.Contains(s.body, "private App") || !strings.Contains(s.body, "HANDOFF_PUBLIC_PAGES") {
			t.Errorf("the page does not say who can sign in:\n%s", s.body)
		}
		s.hub.SignInAs(s.user)
		again := html.UnescapeString(firstLink.FindStringSubmatch(s.body)[1])
		s.expect("GET", again, http.StatusOK, "maintainer reads acme/shop?q=a+b&page=2")
		s.client.Jar = must(cookiejar.New(nil))
	}
	goToGitHub := func() string {
		s.stopAtRedirects()
		defer func() { s.client.CheckRedirect = nil }()
		return s.hop(s.expect("GET", page, http.StatusSeeOther, ""))
	}

	s.hub.SignInAs(nil)
	failsThenLands(page, http.StatusForbidden, "cancelled")

	s.hub.Fail(fakehub.Fault{Method: "GET", Path: "/user", Status: http.StatusBadGateway, Times: 1})
	failsThenLands(page, http.StatusBadGateway, "did not sign you in")

	atGitHub := goToGitHub()
	s.ahead.Store(int64(loginTimeout + time.Second))
	failsThenLands(atGitHub, http.StatusBadRequest, "expired")

	atGitHub = goToGitHub()
	s.client.Jar = must(cookiejar.New(nil))
	failsThenLands(atGitHub, http.StatusBadRequest, "expired")

	s.header.Set("Sec-Fetch-Mode", "navigate")
	goToGitHub()
	failsThenLands(page, http.StatusUnauthorized, "did not send you back")
}

func TestOnlyOurRefererIsADestination(t *testing.T) {
	s := newSite(t)
	root := s.serve(1)
	s.stopAtRedirects()
	for referer, want := range map[string]string{
		root + "/r/acme/shop?q=a":           "/r/acme/shop?q=a",
		root + "/logout":                    "/",
		root + "//other.invalid":            "/",
		"https://other.invalid/r/acme/shop": "/",
	} {
		s.header.Set("Referer", referer)
		if got := s.expect("GET", s.hop(s.hop(root+"/login")), http.StatusSeeOther, ""); got != want {
			t.Errorf("from %s, the sign-in leads to %q", referer, got)
		}
	}
}
