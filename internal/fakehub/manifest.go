package fakehub

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A Manifest describes an App to register.
type Manifest struct {
	// Organization is empty for a personal account.
	Organization string `json:"-"`

	Name        string `json:"name"`
	Description string `json:"description"`
	URL         string `json:"url"`
	Hook        struct {
		URL    string `json:"url"`
		Active *bool  `json:"active"`
	} `json:"hook_attributes"`
	RedirectURL  string            `json:"redirect_url"`
	CallbackURLs []string          `json:"callback_urls"`
	SetupURL     string            `json:"setup_url"`
	Public       bool              `json:"public"`
	Events       []string          `json:"default_events"`
	Permissions  map[string]string `json:"default_permissions"`
}

// registrations is the state of the manifest flow. Every manifest yields the hub's one App.
type registrations struct {
	pending    map[string]Manifest // by code
	registered Manifest
}

// Registered returns the manifest that was converted last.
func (h *Hub) Registered() Manifest {
	defer h.lockToRead()()
	return h.registrations.registered
}

// ClearWebhookSecret leaves the App without a webhook secret, as a conversion may.
func (h *Hub) ClearWebhookSecret() {
	defer h.lockToWrite()()
	h.WebhookSecret = ""
}

func (m Manifest) validate() error {
	for _, address := range append([]string{m.URL, m.Hook.URL, m.RedirectURL}, m.CallbackURLs...) {
		if u, err := url.Parse(address); err != nil || u.Host == "" || !strings.HasPrefix(u.Scheme, "http") {
			return fmt.Errorf("%q must be a valid URL", address)
		}
	}
	if len(m.Name) > 34 {
		return errors.New("the name cannot be longer than 34 characters")
	}
	for name, level := range m.Permissions {
		if !slices.Contains([]string{"read", "write", "admin"}, level) {
			return fmt.Errorf("%s is not a level of the permission %s", level, name)
		}
	}
	needs := map[string]string{
		"pull_request": "pull_requests", "pull_request_review": "pull_requests", "issue_comment": "issues",
		"check_run": "checks", "check_suite": "checks", "push": "contents", "release": "contents",
		"merge_group": "merge_queues", "deployment": "deployments", "repository": "metadata",
	}
	for _, event := range m.Events {
		if m.Permissions[needs[event]] == "" {
			return fmt.Errorf("default events are not supported by permissions: %s", event)
		}
	}
	return nil
}

// takeManifest stands for GitHub's form and for the person who confirms it.
func (h *Hub) takeManifest(w http.ResponseWriter, r *http.Request) {
	manifest := Manifest{Organization: r.PathValue("org")}
	decoder := json.NewDecoder(strings.NewReader(r.PostFormValue("manifest")))
	decoder.DisallowUnknownFields()
	if err := errors.Join(decoder.Decode(&manifest), manifest.validate()); err != nil {
		http.Error(w, "Invalid GitHub App configuration: "+err.Error(), http.StatusUnprocessableEntity)
		return
	}
	defer h.lockToWrite()()
	code := rand.Text()
	h.registrations.pending[code] = manifest
	query := url.Values{"code": {code}, "state": {r.FormValue("state")}}
	http.Redirect(w, r, manifest.RedirectURL+"?"+query.Encode(), http.StatusFound)
}

func (h *Hub) convertManifest(c *call) reply {
	manifest, found := h.registrations.pending[c.PathValue("code")]
	if !found {
		return notFound()
	}
	delete(h.registrations.pending, c.PathValue("code"))
	h.registrations.registered = manifest
	if active := manifest.Hook.Active; active == nil || *active {
		h.outbox.url = manifest.Hook.URL
	}
	app := h.appJSON(AppID)
	maps.Copy(app, object{"pem": string(h.PrivateKey), "client_id": h.ClientID, "client_secret": h.ClientSecret})
	app["webhook_secret"] = nullable(h.WebhookSecret)
	return created(app)
}

// showInstallation is where a person would choose repositories. Tests call Install.
func showInstallation(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprintln(w, `<!doctype html><title>Install</title><h1 id="install">Install the App</h1>`)
}
