package enroll

import (
	"fmt"
	"log/slog"
	"net/http"
	"path"

	"github.com/handoff-gate/handoff/internal/page"
)

// GitHub creates the App before it sends the browser back, and no API deletes one.
const howToDelete = "Open its settings on GitHub, choose Advanced, and press Delete GitHub App. " +
	"Then start again from the link that handoff serve prints in its terminal."

// Abandoned is what to tell an operator who stops the server before setup is done.
// It is empty if the setup page was never opened, since no App can then have been made.
func (s *Setup) Abandoned() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.offers) == 0 {
		return ""
	}
	return "Setup did not finish. If you have confirmed an App on GitHub, it now exists there, and must be deleted.\n" +
		howToDelete + "\n"
}

// refuseCallback is most often for a registration that began before the server was restarted.
func (s *Setup) refuseCallback(w http.ResponseWriter, r *http.Request) {
	notice := page.Notice{
		Status: http.StatusForbidden,
		Title:  "This registration was not started on this server",
		Text:   "Start again from the link that handoff serve printed in its terminal.",
	}
	if r.FormValue("code") != "" {
		notice.Text = "The server may have been restarted since. If GitHub sent you here, " +
			"the App now exists on GitHub, but Handoff cannot use it, so it must be deleted. " + howToDelete
		notice.Links = []page.Link{{Label: "Your Apps on GitHub", URL: s.appsPage("")}}
		notice.Hint = "An organisation's Apps are in its settings, under Developer settings."
	}
	notice.Write(w)
}

// reportUnfinished also tells the terminal, since the browser may be gone.
func (s *Setup) reportUnfinished(w http.ResponseWriter, code string, chosen choices, cause error) {
	settings := s.appsPage(chosen.org)
	if s.fetched != nil && s.fetched.code == code && s.fetched.URL != "" {
		settings += "/" + path.Base(s.fetched.URL) + "/advanced"
	}
	slog.Error("setup did not finish; the App now exists on GitHub, and must be deleted unless a reload finishes it",
		"error", cause, "settings", settings)
	page.Notice{
		Status: http.StatusBadGateway,
		Title:  "Setup did not finish",
		Text: fmt.Sprintf("Handoff could not %v. Reload this page to try again. The App now exists on GitHub, "+
			"so if that does not help, it must be deleted. %s", cause, howToDelete),
		Links: []page.Link{{Label: "Delete the App on GitHub", URL: settings}},
	}.Write(w)
}
