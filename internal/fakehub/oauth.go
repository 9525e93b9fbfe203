package fakehub

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
)

// signIns is the state of GitHub's OAuth web flow.
type signIns struct {
	user  *User
	codes map[string]signInCode
}

type signInCode struct {
	user                *User
	callback, challenge string
}

// SignInAs sets who is at the browser. With nil, they refuse to authorize the App.
func (h *Hub) SignInAs(u *User) {
	defer h.lockToWrite()()
	h.signIns.user = u
}

// callback accepts any address on loopback, until a manifest names some.
func (h *Hub) callback(asked string) (*url.URL, bool) {
	known := h.registrations.registered.CallbackURLs
	if len(known) == 0 {
		target, err := url.Parse(asked)
		return target, err == nil && slices.Contains([]string{"127.0.0.1", "::1", "localhost"}, target.Hostname())
	}
	asked = cmp.Or(asked, known[0])
	target, err := url.Parse(asked)
	return target, err == nil && slices.Contains(known, asked)
}

// AllowCallback adds a callback URL, as the App's settings page would.
func (h *Hub) AllowCallback(address string) {
	defer h.lockToWrite()()
	h.registrations.registered.CallbackURLs = append(h.registrations.registered.CallbackURLs, address)
}

func (h *Hub) authorizeApp(w http.ResponseWriter, r *http.Request) {
	defer h.lockToWrite()()
	target, known := h.callback(r.FormValue("redirect_uri"))
	if r.FormValue("client_id") != h.ClientID || !known {
		http.Error(w, "The client_id or the redirect_uri is not associated with this application.", http.StatusNotFound)
		return
	}
	query := url.Values{"state": {r.FormValue("state")}}
	if h.signIns.user == nil {
		query.Set("error", "access_denied")
	} else {
		code := rand.Text()
		h.signIns.codes[code] = signInCode{h.signIns.user, target.String(), r.FormValue("code_challenge")}
		query.Set("code", code)
	}
	target.RawQuery = query.Encode()
	http.Redirect(w, r, target.String(), http.StatusFound)
}

// exchangeCode answers as GitHub does: with a form, and with status 200 even for a refusal.
func (h *Hub) exchangeCode(w http.ResponseWriter, r *http.Request) {
	code := r.FormValue("code")
	proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	defer h.lockToWrite()()
	granted, found := h.signIns.codes[code]
	delete(h.signIns.codes, code)
	answer := url.Values{}
	switch {
	case r.FormValue("client_id") != h.ClientID || r.FormValue("client_secret") != h.ClientSecret:
		answer.Set("error", "incorrect_client_credentials")
	case !found, granted.challenge != "" && granted.challenge != base64.RawURLEncoding.EncodeToString(proof[:]):
		answer.Set("error", "bad_verification_code")
	case cmp.Or(r.FormValue("redirect_uri"), granted.callback) != granted.callback:
		answer.Set("error", "redirect_uri_mismatch")
	default:
		secret := "ghu_" + randomText(36)
		h.userTokens[secret] = granted.user
		answer = url.Values{"access_token": {secret}, "token_type": {"bearer"}, "expires_in": {"28800"}, "scope": {""}}
	}
	w.Header().Set("Content-Type", "application/x-www-form-urlencoded; charset=utf-8")
	_, _ = w.Write([]byte(answer.Encode()))
}

func (h *Hub) getSelf(c *call) reply {
	if c.user == nil {
		return refuse(http.StatusUnauthorized, "Bad credentials")
	}
	self := fill(c.user.json(), nil, "name company blog location email hireable bio")
	fill(self, 0, "public_repos public_gists followers following")
	return ok(fill(self, timestamp(h.started), "created_at updated_at"))
}

func (h *Hub) revokeUserToken(c *call) reply {
	var ask struct {
		Token string `json:"access_token"`
	}
	if err := json.Unmarshal(c.body, &ask); err != nil {
		return invalid(err)
	}
	if id, secret, _ := c.BasicAuth(); id != h.ClientID || secret != h.ClientSecret || h.userTokens[ask.Token] == nil {
		return notFound()
	}
	delete(h.userTokens, ask.Token)
	return reply{status: http.StatusNoContent}
}
