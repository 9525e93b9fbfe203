package page

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
)

func newSite(log *bytes.Buffer) Site {
	files := fstest.MapFS{"p.html": {Data: []byte(`{{define "title"}}{{end}}{{define "main"}}{{.Absent}}{{end}}`)}}
	broken := New(files, "p.html", nil)
	mux := http.NewServeMux()
	mux.Handle("GET /assets/", Assets())
	mux.HandleFunc("GET /r/{owner}/{name}", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /logout", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /template", func(w http.ResponseWriter, _ *http.Request) { broken.Write(w, http.StatusOK, 1) })
	mux.HandleFunc("GET /panic", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Disposition", "attachment")
		if r.URL.Query().Has("late") {
			w.WriteHeader(http.StatusOK)
		}
		panic("private cause")
	})
	account := func(*http.Request) Account { return Account{Login: "octocat", SignInURL: "/login"} }
	return Site{Routes: mux, Log: slog.New(slog.NewTextHandler(log, nil)), Account: account}
}

func (s Site) ask(method, target string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	s.ServeHTTP(answer, httptest.NewRequest(method, target, nil))
	return answer
}

func TestEveryErrorHasOurPage(t *testing.T) {
	var log bytes.Buffer
	site := newSite(&log)
	for request, status := range map[string]int{
		"GET /absent": 404, "GET /absent/": 404, "POST /absent": 404, "GET /assets/": 404, "GET /assets/absent.css": 404,
		"GET /assets/%2e%2e/layout.html": 404, "GET /logout": 405, "PUT /r/a/b": 405, "GET /template": 500, "GET /panic": 500,
	} {
		method, target, _ := strings.Cut(request, " ")
		answer := site.ask(method, target)
		body, header := answer.Body.String(), answer.Header()
		isOurs := strings.Contains(body, "octocat") && header.Get("Content-Security-Policy") != ""
		showsCause := strings.Contains(body, "private cause") || strings.Contains(body, "Absent")
		if answer.Code != status || !isOurs || showsCause || header.Get("Content-Disposition") != "" {
			t.Errorf("%s answers %d %v, want our page with %d:\n%s", request, answer.Code, header, status, body)
		}
	}
	if allowed := site.ask("GET", "/logout").Header().Get("Allow"); allowed != "POST" {
		t.Errorf("Allow is %q", allowed)
	}
	if !strings.Contains(log.String(), "private cause") || !strings.Contains(log.String(), "Absent") {
		t.Errorf("the log lacks a cause:\n%s", &log)
	}
	if body := site.ask("GET", "/absent?format=json").Body.String(); !strings.HasPrefix(body, `{"error":"Not found",`) {
		t.Errorf("a JSON request gets %s", body)
	}
}

func TestLatePanicCutsTheConnection(t *testing.T) {
	defer func() {
		if cause := recover(); cause != any(http.ErrAbortHandler) {
			t.Errorf("the handler ended with %v", cause)
		}
	}()
	newSite(&bytes.Buffer{}).ask("GET", "/panic?late")
}

func TestTrailingSlash(t *testing.T) {
	site := newSite(&bytes.Buffer{})
	for target, want := range map[string]string{
		"/r/a/b/":              "/r/a/b",
		"/r/a/b//?q=x%2F&s=a/": "/r/a/b?q=x%2F&s=a/",
		"/r/a%2Fb/c%3F/":       "/r/a%2Fb/c%3F",
		"//r/a/b/":             "/r/a/b",
		"//other.invalid/":     "",
		`/\other.invalid/`:     "",
		"/%2Fother.invalid/":   "",
	} {
		if got := site.ask("GET", target).Header().Get("Location"); got != want {
			t.Errorf("%s leads to %q, want %q", target, got, want)
		}
	}
}
