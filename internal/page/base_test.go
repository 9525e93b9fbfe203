package page

import (
	"bytes"
	"net/http"
	"strings"
	"testing"
)

func TestRequestsWithAndWithoutTheBase(t *testing.T) {
	for _, c := range []struct {
		base, target string
		status       int
		location     string
	}{
		{"/ci/gate", "/ci/gate/r/a/b", 200, ""},
		{"/ci/gate", "/r/a/b", 200, ""},
		{"/ci/gate", "/ci/gate/r/a%2Fb/c", 200, ""},
		{"/ci/gate", "/ci/gate/assets/page.css", 200, ""},
		{"/ci/gate", "/ci/gater/a/b", 404, ""},
		{"/ci/gate", "/ci/gate/r/a/b/?q=1", 301, "/ci/gate/r/a/b?q=1"},
		{"/ci/gate", "/r/a/b/", 301, "/ci/gate/r/a/b"},
		{"/r", "/r/r/a/b", 200, ""},
		{"/r", "/r/a/b", 200, ""},
	} {
		site := newSite(&bytes.Buffer{})
		site.Base = c.base
		answer := site.ask("GET", c.target)
		if answer.Code != c.status || answer.Header().Get("Location") != c.location {
			t.Errorf("%+v gives %d %v", c, answer.Code, answer.Header())
		}
	}
}

func TestOnlyAddressesMoveUnderTheBase(t *testing.T) {
	site := newSite(&bytes.Buffer{})
	site.Base = "/gate"
	site.Routes.HandleFunc("GET /quote", func(w http.ResponseWriter, _ *http.Request) {
		Problem(w, http.StatusOK, "A log", `<a href="/quoted">`)
	})
	body := site.ask("GET", "/quote").Body.String()
	for _, want := range []string{
		`href="/gate/"`, `src="/gate/assets/session.js"`, `action="/gate/logout"`, `href=&#34;/quoted`,
	} {
		if !strings.Contains(body, want) {
			t.Errorf("no %s in:\n%s", want, body)
		}
	}
}
