package signin

import (
	"net/http"

	"github.com/handoff-gate/handoff/internal/page"
)

// whoCanSignIn is said wherever a sign-in fails, since GitHub gives an outsider a bare 404 and never sends them back.
func (a *Auth) whoCanSignIn() string {
	const private = "Does GitHub show a 404 when you sign in? Then this is a private App, and only its owner, " +
		"or the members of the organisation that owns it, can sign in. "
	if a.settings.HasPublicPages() {
		return private + "The pages of public repositories need no sign-in."
	}
	return private + "The operator can open the pages of public repositories to everyone with " +
		"HANDOFF_PUBLIC_PAGES=true. Until then, the check on the pull request has the verdict."
}

// failSignIn offers another try that leads to the same destination.
func (a *Auth) failSignIn(w http.ResponseWriter, r *http.Request, next string, status int, title, text string) {
	page.Notice{
		Account: page.Account{Login: a.Account(r).Login},
		Status:  status,
		Title:   title,
		Text:    text,
		Links:   []page.Link{{Label: "Try again", URL: a.signInURL(next)}},
		Hint:    a.whoCanSignIn(),
	}.Write(w)
}

func (a *Auth) signedOutNotice(status int, next string) page.Notice {
	return page.Notice{
		Status: status,
		Title:  "You are signed out",
		Text:   "Your session in this browser has ended.",
		Links:  []page.Link{{Label: "Sign in again", URL: a.signInURL(next)}},
	}
}

func (a *Auth) signInNotice(next string) page.Notice {
	return page.Notice{
		Status: http.StatusUnauthorized,
		Title:  "Sign in to see this page",
		Text:   "You are signed out. Handoff shows you only what your GitHub account can read.",
		Links:  []page.Link{{Label: "Sign in with GitHub", URL: a.signInURL(next)}},
		Hint:   a.whoCanSignIn(),
	}
}

func (a *Auth) unavailable(w http.ResponseWriter, err error) {
	a.log.Error("could not read a session", "error", err)
	page.Notice{
		Status: http.StatusServiceUnavailable,
		Title:  "This page is not available right now",
		Text:   "The database did not answer, so Handoff cannot tell who you are. Try again in a moment.",
	}.Write(w)
}

func (a *Auth) notSetUp(w http.ResponseWriter) {
	notice := page.Notice{
		Status: http.StatusServiceUnavailable,
		Title:  "Sign-in is not set up",
		Text: "To open these pages, the operator must set HANDOFF_CLIENT_ID and HANDOFF_CLIENT_SECRET from the " +
			"GitHub App's settings page, and add this server's /login/callback there as a callback URL. " +
			"The checks on GitHub work without sign-in.",
		Hint: "With HANDOFF_PUBLIC_PAGES=true, the pages of public repositories need no sign-in.",
	}
	if a.settings.HasPublicPages() {
		notice.Hint = "The pages of public repositories need no sign-in. Follow a check's Details link on GitHub."
	}
	notice.Write(w)
}
