package enroll

import (
	"cmp"
	"embed"
	"encoding/json"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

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
	Fixed, Unreachable bool
	// PublicPagesFixed is set when the operator has decided PublicPages by a setting.
	PublicPages, PublicPagesFixed bool
	// Mistake is what is wrong with Org or Address. With one, there is no Action or Manifest.
	Mistake          string
	Action, Manifest string
	Permissions      map[string]any
}

// showForm shows the form that sends the manifest to GitHub. It uses nothing up, so a link preview does no harm.
func (s *Setup) showForm(w http.ResponseWriter, r *http.Request) {
	if !s.hasToken(r) {
		page.Problem(w, http.StatusForbidden, "This link is not valid",
			"Open the whole link that handoff serve printed in its terminal. Each start prints a new one.")
		return
	}
	web := strings.TrimRight(s.settings.GitHubURL, "/")
	o := setupForm{
		Pass: s.formToken, Org: organisation(r.FormValue("org"), web), GitHub: parsed(web).Host,
		Address: strings.TrimRight(s.settings.PublicURL, "/"), Fixed: s.settings.PublicURL != "",
	}
	o.PublicPagesFixed = s.settings.PublicPages != nil
	ticked := !o.PublicPagesFixed && r.FormValue("public_pages") != ""
	o.PublicPages = ticked || s.settings.HasPublicPages()
	if !o.Fixed {
		var valid bool
		o.Address, valid = rootURL(cmp.Or(strings.TrimSpace(r.FormValue("address")), addressUsed(r)))
		if !valid {
			o.Mistake = "The address must be a URL with no path, such as https://handoff.example.com."
		}
	}
	if o.Org != "" && !accountName.MatchString(o.Org) {
		o.Mistake = "The organisation must be the name that appears in its GitHub URL, such as acme-corp."
	}
	if o.Mistake != "" {
		s.page.Write(w, http.StatusBadRequest, o)
		return
	}
	if err := o.fillManifest(); err != nil {
		page.Problem(w, http.StatusInternalServerError, "The App's manifest is broken", err.Error())
		return
	}
	form := "/settings/apps/new"
	if o.Org != "" {
		form = path.Join("/organizations", o.Org, form)
	}
	o.Action = web + form + "?state=" + s.newState(choices{address: o.Address, publicPages: ticked})
	o.Unreachable = isPrivate(parsed(o.Address).Hostname())
	// Browsers also apply form-action to redirects, and GitHub redirects to the public address.
	s.page.Write(w, http.StatusOK, o, origin(web), origin(o.Address))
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

// isPrivate reports whether a host clearly cannot be reached from the internet.
func isPrivate(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return !ip.IsGlobalUnicast() || ip.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(ip)
	}
	return slices.Contains([]string{"", ".localhost", ".local", ".internal", ".lan", ".arpa"}, path.Ext(host))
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
