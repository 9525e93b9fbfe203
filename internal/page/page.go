// Package page holds what every web page shares: the layout, the assets, the security headers and the error pages.
package page

import (
	"bytes"
	"embed"
	"html/template"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"time"
)

//go:embed assets
var assets embed.FS

//go:embed layout.html problem.html
var templates embed.FS

const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; frame-ancestors 'none'; form-action 'self'"

// Assets serves the files under /assets/.
func Assets() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/")
		content, err := assets.ReadFile(name)
		if err != nil {
			NotFound(w)
			return
		}
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "max-age=300")
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	})
}

// A Page is a template inside the layout.
type Page struct{ template *template.Template }

// New reads the templates that match the patterns, which are separated by spaces. They must define "title" and
// "main", and may define "head" and "nav". A broken template is a bug, so New panics on one.
func New(files fs.FS, patterns string, funcs template.FuncMap) *Page {
	layout := template.Must(template.New("layout.html").Funcs(funcs).ParseFS(templates, "layout.html"))
	return &Page{template.Must(layout.ParseFS(files, strings.Fields(patterns)...))}
}

// Write sends the page. Its forms may lead to this server and to formTargets, which are origins.
func (p *Page) Write(w http.ResponseWriter, status int, data any, formTargets ...string) {
	var body strings.Builder
	if err := p.template.Execute(&body, data); err != nil {
		logOf(w).Error("could not show a page", "error", err)
		internalError(w)
		return
	}
	setHeaders(w, "text/html; charset=utf-8", formTargets...)
	w.WriteHeader(status)
	_, _ = io.WriteString(w, withBase(body.String(), Address(w, "")))
}

func setHeaders(w http.ResponseWriter, contentType string, formTargets ...string) {
	header := w.Header()
	header.Set("Content-Type", contentType)
	header.Set("Content-Security-Policy", strings.Join(append([]string{contentPolicy}, formTargets...), " "))
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	// With no-referrer, a browser would send our own forms with "Origin: null".
	header.Set("Referrer-Policy", "same-origin")
}
