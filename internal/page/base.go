package page

// This file lets a Site live under a path. Handlers and templates write their addresses as if it were at the root.

import (
	"net/http"
	"strings"
)

// addressAttributes are those in which a template may put an address on this server.
var addressAttributes = []string{"href", "src", "action", "formaction", "data-events"}

// Address returns the address by which a browser reaches a path of the Site that is answering.
func Address(w http.ResponseWriter, path string) string {
	if r := responseOf(w); r != nil {
		return r.site.Base + path
	}
	return path
}

// withBase moves a page's addresses under a path. Only a template's own markup matches: quotes in data are escaped.
func withBase(html, base string) string {
	if base == "" {
		return html
	}
	var pairs []string
	for _, attribute := range addressAttributes {
		start := " " + attribute + `="`
		pairs = append(pairs, start+"/", start+base+"/")
	}
	return strings.NewReplacer(pairs...).Replace(html)
}

// TrimBase returns a path or a request URI without the base, if it is under that.
func TrimBase(address, base string) string {
	rest, found := strings.CutPrefix(address, base)
	switch {
	case !found:
		return address
	case rest == "", rest[0] == '?':
		return "/" + rest
	case rest[0] == '/':
		return rest
	}
	return address
}

// withoutBase takes a request from either kind of proxy: one that passes the base on, or one that removes it.
func (s Site) withoutBase(r *http.Request) *http.Request {
	if s.Base == "" {
		return r
	}
	inner := r.Clone(r.Context())
	inner.URL.Path = TrimBase(r.URL.Path, s.Base)
	inner.URL.RawPath = TrimBase(r.URL.RawPath, s.Base)
	if s.hasRoute(r) && !s.hasRoute(inner) { // the base is also how one of our own addresses begins
		return r
	}
	return inner
}

func (s Site) hasRoute(r *http.Request) bool {
	_, pattern := s.Routes.Handler(r)
	return pattern != ""
}
