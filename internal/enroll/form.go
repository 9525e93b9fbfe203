package enroll

import (
	"cmp"
	"embed"
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/page"
	"github.com/handoff-gate/handoff/internal/regexp"
)

//go:embed setup.html
var files embed.FS

var (
	accountName = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,99}$`)
	hostAndPort = regexp.MustCompile(`^([\w.-]{1,253}|\[[0-9A-Fa-f:.]+\])(:\d{1,5})?$`)
)

// A setupForm is what the setup page shows.
type setupForm struct {
	Pass, Org, Address, GitHub string
	// Fixed is set when the operator has named the address.
	Fixed bool
	// OnlyNearby is set for an address that only a GitHub on the same network reaches.
	OnlyNearby bool
	// PublicPagesFixed is set when the operator has decided PublicPages by a setting.
	PublicPages, PublicPagesFixed bool
	// Mistake is what is wrong with Org or Address. With one, there is no Action or Manifest.
	Mistake string
	// Confirm is set when Register was pressed with an outdated manifest, and must be pressed again.
	Confirm          bool
	Action, Manifest string
	Permissions      map[string]any
}

// showForm uses nothing up, so a link preview does no harm.
func (s *Setup) showForm(w http.ResponseWriter, r *http.Request) {
	if form, ok := s.readForm(w, r); ok {
		s.writeForm(w, form)
	}
}

// submitForm takes what was typed, and has the browser post the same form to the right page of GitHub.
// Only the browser can take a manifest there, so one for another address needs a second press.
func (s *Setup) submitForm(w http.ResponseWriter, r *http.Request) {
	form, ok := s.readForm(w, r)
	if !ok {
		return
	}
	if r.PostFormValue("manifest") != form.Manifest {
		form.Confirm = true
		s.writeForm(w, form)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	http.Redirect(w, r, form.Action, http.StatusTemporaryRedirect)
}

// readForm reports false once it has answered the request itself.
func (s *Setup) readForm(w http.ResponseWriter, r *http.Request) (setupForm, bool) {
	if !s.hasToken(r) {
		page.Problem(w, http.StatusForbidden, "This link is not valid",
			"Open the whole link that handoff serve printed in its terminal. Each start prints a new one.")
		return setupForm{}, false
	}
	web := strings.TrimRight(s.settings.GitHubURL, "/")
	o := setupForm{
		Pass: s.formToken, Org: organisation(r.FormValue("org"), web), GitHub: parsed(web).Host,
		Address: strings.TrimRight(s.settings.PublicURL, "/"), Fixed: s.settings.PublicURL != "",
	}
	o.PublicPagesFixed = s.settings.PublicPages != nil
	ticked := !o.PublicPagesFixed && r.FormValue("public_pages") != ""
	o.PublicPages = ticked || s.settings.HasPublicPages()
	isRoot := true
	if !o.Fixed {
		o.Address, isRoot = rootURL(cmp.Or(strings.TrimSpace(r.FormValue("address")), addressUsed(r)))
	}
	reach := github.ReachOf(web, o.Address)
	status := http.StatusBadRequest
	switch {
	case !isRoot:
		o.Mistake = "The address must be a URL with no path, such as https://handoff.example.com. " +
			"To serve Handoff under a path, set HANDOFF_PUBLIC_URL, and start the server again."
	case o.Org != "" && !accountName.MatchString(o.Org):
		o.Mistake = "The organisation must be the name that appears in its GitHub URL, such as acme-corp."
	case reach == github.OutOfReach:
		o.Mistake = o.outOfReach()
		if r.Method == http.MethodGet && r.FormValue("address") == "" {
			status = http.StatusOK // the link was only opened
		}
	}
	if o.Mistake != "" {
		s.page.Write(w, status, o)
		return o, false
	}
	if err := o.fillManifest(); err != nil {
		page.Problem(w, http.StatusInternalServerError, "The App's manifest is broken", err.Error())
		return o, false
	}
	chosen := choices{org: o.Org, address: o.Address, publicPages: ticked}
	o.Action = s.appsPage(o.Org) + "/new?state=" + s.newState(chosen)
	o.OnlyNearby = reach == github.OnlyNearby
	return o, true
}

func (s *Setup) writeForm(w http.ResponseWriter, form setupForm) {
	// Browsers also apply form-action to redirects, and GitHub redirects to the public address.
	s.page.Write(w, http.StatusOK, form, origin(s.settings.GitHubURL), origin(form.Address))
}

// appsPage is where GitHub lists the Apps of an organisation or, with none, of the person at the browser.
func (s *Setup) appsPage(org string) string {
	list := "/settings/apps"
	if org != "" {
		list = path.Join("/organizations", org, list)
	}
	return strings.TrimRight(s.settings.GitHubURL, "/") + list
}

func (o *setupForm) outOfReach() string {
	cause := "GitHub refuses a webhook address on localhost, and cannot reach one on a private network. "
	if o.Fixed {
		return cause + "Set HANDOFF_PUBLIC_URL to a public address, and start the server again. " +
			"A tunnel is enough for a trial."
	}
	return cause + "Enter the public address of this server below. A tunnel is enough for a trial."
}

func (o *setupForm) fillManifest() error {
	var manifest map[string]any
	if err := yaml.Unmarshal(manifestYAML, &manifest); err != nil {
		return err
	}
	manifest["hook_attributes"] = map[string]any{"url": o.Address + "/webhook", "active": true}
	manifest["redirect_url"] = o.Address + "/setup/callback"
	manifest["callback_urls"] = []string{o.Address + "/login/callback"}
	manifest["setup_url"] = o.Address + "/"
	o.Permissions, _ = manifest["default_permissions"].(map[string]any)
	text, err := json.Marshal(manifest)
	o.Manifest = string(text)
	return err
}

// organisation takes a name as people type or paste it.
func organisation(typed, web string) string {
	name := strings.TrimPrefix(strings.TrimSpace(typed), web)
	return strings.Trim(strings.TrimPrefix(name, "/orgs/"), "@/")
}

// addressUsed is only a suggestion to whoever holds the token, so it may trust a proxy's headers.
func addressUsed(r *http.Request) string {
	forwarded := func(name string) string {
		first, _, _ := strings.Cut(r.Header.Get("X-Forwarded-"+name), ",")
		return strings.TrimSpace(first)
	}
	return cmp.Or(forwarded("Proto"), "http") + "://" + cmp.Or(forwarded("Host"), r.Host)
}

// rootURL tidies a typed address, or returns it as it is with false.
func rootURL(typed string) (string, bool) {
	u := parsed(typed)
	if !strings.Contains(typed, "://") {
		u = parsed("https://" + typed)
	}
	isHTTP := u.Scheme == "http" || u.Scheme == "https"
	onlyHost := u.User == nil && strings.Trim(u.Path, "/") == "" && u.RawQuery == "" && u.Fragment == ""
	if !isHTTP || !onlyHost || !hostAndPort.MatchString(u.Host) {
		return typed, false
	}
	return u.Scheme + "://" + strings.ToLower(u.Host), true
}

// parsed returns an empty URL for a broken one.
func parsed(text string) *url.URL {
	u, _ := url.Parse(text)
	return cmp.Or(u, &url.URL{})
}

func origin(text string) string {
	u := parsed(text)
	return u.Scheme + "://" + u.Host
}
