package page

import (
	"log/slog"
	"net/http"
	"path"
	"runtime/debug"
	"strings"
)

// A Site serves its routes. It forgives a trailing slash, and has a page for each error that the routes leave over.
type Site struct {
	Routes *http.ServeMux
	Log    *slog.Logger
	// Base is the path under which browsers reach it, with no slash at its end.
	Base string
	// Account says who made a request. It is nil where there is no signing in.
	Account func(*http.Request) Account
}

func (s Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r = s.withoutBase(r)
	out := &response{ResponseWriter: w, site: s, request: r}
	defer out.recoverPanic()
	fallback, pattern := s.Routes.Handler(r)
	if pattern != "" {
		s.Routes.ServeHTTP(out, r)
		return
	}
	if target, ok := s.withoutSlash(r); ok {
		w.Header().Set("Cache-Control", "no-store")
		http.Redirect(out, r, target, http.StatusMovedPermanently)
		return
	}
	// Only the mux knows which methods the address has.
	refusal := headerOnly{}
	fallback.ServeHTTP(refusal, r)
	if allowed := refusal.Header().Get("Allow"); allowed != "" {
		w.Header().Set("Allow", allowed)
		Problem(out, http.StatusMethodNotAllowed, "This address cannot be opened that way",
			"It takes only these kinds of request: "+allowed+".")
		return
	}
	NotFound(out)
}

// withoutSlash returns the address of the route that a request with a trailing slash means.
func (s Site) withoutSlash(r *http.Request) (string, bool) {
	isRead := r.Method == http.MethodGet || r.Method == http.MethodHead
	if !isRead || !strings.HasSuffix(r.URL.EscapedPath(), "/") {
		return "", false
	}
	// Clean also joins the two slashes with which another site's address would begin.
	target, err := r.URL.Parse(path.Clean(r.URL.EscapedPath()))
	if err != nil {
		return "", false
	}
	target.RawQuery = r.URL.RawQuery
	return target.RequestURI(), s.hasRoute(&http.Request{Method: r.Method, Host: r.Host, URL: target})
}

// headerOnly is a ResponseWriter that keeps nothing but the header.
type headerOnly http.Header

func (h headerOnly) Header() http.Header       { return http.Header(h) }
func (headerOnly) Write(p []byte) (int, error) { return len(p), nil }
func (headerOnly) WriteHeader(int)             {}

// A response knows its request, so that an error page can be written from anywhere in a handler.
type response struct {
	http.ResponseWriter
	site    Site
	request *http.Request
	started bool
}

func (r *response) WriteHeader(status int) {
	r.started = true
	if target := r.Header().Get("Location"); strings.HasPrefix(target, "/") {
		r.Header().Set("Location", r.site.Base+target)
	}
	r.ResponseWriter.WriteHeader(status)
}

func (r *response) Write(p []byte) (int, error) {
	r.started = true
	return r.ResponseWriter.Write(p)
}

func (r *response) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *response) recoverPanic() {
	cause := recover()
	if cause == nil {
		return
	}
	isAbort := cause == http.ErrAbortHandler //nolint:errorlint // net/http compares it in the same way
	if !isAbort {
		r.site.Log.Error("a page panicked", "route", r.request.Pattern, "error", cause, "stack", string(debug.Stack()))
	}
	if isAbort || r.started {
		panic(http.ErrAbortHandler) // cuts the connection, so that half an answer does not look whole
	}
	clear(r.Header())
	internalError(r)
}

// responseOf finds the response under any wrappers. It returns nil outside a Site.
func responseOf(w http.ResponseWriter) *response {
	for {
		switch outer := w.(type) {
		case *response:
			return outer
		case interface{ Unwrap() http.ResponseWriter }:
			w = outer.Unwrap()
		default:
			return nil
		}
	}
}

func accountOf(w http.ResponseWriter) Account {
	if r := responseOf(w); r != nil && r.site.Account != nil {
		return r.site.Account(r.request)
	}
	return Account{}
}

func logOf(w http.ResponseWriter) *slog.Logger {
	if r := responseOf(w); r != nil {
		return r.site.Log
	}
	return slog.Default()
}
