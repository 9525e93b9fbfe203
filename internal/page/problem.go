package page

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
)

// An Account is who is at the browser, for the top of a page.
type Account struct {
	// Login is empty unless someone is signed in.
	Login string
	// SignInURL is empty where there is no signing in.
	SignInURL string
}

// A Link is shown as a button.
type Link struct{ Label, URL string }

// A Notice is a page with one message, most often about an error.
type Notice struct {
	Account
	Status      int
	Title, Text string
	// Links are the ways on, the best first. With none, the page links to the home page.
	Links []Link
	// Hint is small print, for those whom the links do not help.
	Hint string
}

var noticePage = sync.OnceValue(func() *Page { return New(templates, "problem.html", nil) })

// Write sends the notice, as JSON if it is an error and the request asked for that.
func (n Notice) Write(w http.ResponseWriter) {
	// The handler may have begun to describe a download.
	w.Header().Del("Content-Disposition")
	w.Header().Del("Content-Length")
	if r := responseOf(w); r != nil && n.Status >= http.StatusBadRequest && WantsJSON(r.request) {
		setHeaders(w, "application/json")
		w.WriteHeader(n.Status)
		_ = json.NewEncoder(w).Encode(map[string]string{"error": n.Title, "message": n.Text})
		return
	}
	noticePage().Write(w, n.Status, n)
}

// Problem sends a page that says what went wrong, and who is signed in.
func Problem(w http.ResponseWriter, status int, title, text string) {
	Notice{Account: accountOf(w), Status: status, Title: title, Text: text}.Write(w)
}

// NotFound leaves the address out, so that the page is the same for what is missing and what is hidden.
func NotFound(w http.ResponseWriter) {
	notice := Notice{
		Account: accountOf(w),
		Status:  http.StatusNotFound,
		Title:   "Not found",
		Text:    "There is no such page.",
	}
	switch {
	case notice.Login != "":
		notice.Text = "There is no such page, or your GitHub account cannot read its repository. " +
			"You are signed in as " + notice.Login + "."
		notice.Links = []Link{{"Go to the home page", "/"}, {"Use another account", notice.SignInURL}}
	case notice.SignInURL != "":
		notice.Text = "There is no such page. You are not signed in."
	}
	notice.Write(w)
}

func internalError(w http.ResponseWriter) {
	Problem(w, http.StatusInternalServerError, "Something went wrong",
		"Handoff could not show this page. The server's log has the cause.")
}

// WantsJSON reports whether a request asks for JSON in place of a page.
func WantsJSON(r *http.Request) bool {
	accept := strings.ToLower(r.Header.Get("Accept"))
	prefersJSON := strings.Contains(accept, "application/json") && !strings.Contains(accept, "text/html")
	return prefersJSON || r.URL.Query().Get("format") == "json"
}
