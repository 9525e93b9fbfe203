package signin

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/config"
)

// A cookieStore keeps values in the browser, where they can be neither read nor changed.
type cookieStore struct {
	aead   cipher.AEAD
	secure bool
	// base is the path of the public URL. The host's other sites are not sent the cookies.
	base string
}

type envelope struct {
	Value   any       `json:"Value"`
	Expires time.Time `json:"Expires"`
}

func newCookieStore(seed [32]byte, settings config.Settings) cookieStore {
	block, _ := aes.NewCipher(seed[:])             // 32 bytes are a valid key
	aead, _ := cipher.NewGCMWithRandomNonce(block) // takes any AES block
	secure := strings.HasPrefix(strings.ToLower(settings.PublicURL), "https:")
	return cookieStore{aead, secure, settings.PublicPath()}
}

func (s cookieStore) cookie(name, value string, seconds int) *http.Cookie {
	return &http.Cookie{
		Name: s.fullName(name), Value: value, Path: cmp.Or(s.base, "/"), MaxAge: seconds,
		HttpOnly: true, Secure: s.secure, SameSite: http.SameSiteLaxMode,
	}
}

// fullName adds the prefix that keeps a neighbouring subdomain from planting the cookie.
func (s cookieStore) fullName(name string) string {
	switch {
	case !s.secure:
		return name
	case s.base != "":
		return "__Secure-" + name // browsers allow the other prefix only at the root
	}
	return "__Host-" + name
}

// set binds the value to the name, so that one cookie cannot stand in for another.
func (s cookieStore) set(w http.ResponseWriter, name string, value any, now time.Time, lifetime time.Duration) {
	plain, _ := json.Marshal(envelope{value, now.Add(lifetime)}) // structs of plain values always encode
	sealed := s.aead.Seal(nil, nil, plain, []byte(name))
	http.SetCookie(w, s.cookie(name, base64.RawURLEncoding.EncodeToString(sealed), int(lifetime.Seconds())))
}

func (s cookieStore) get(r *http.Request, name string, into any, now time.Time) bool {
	cookie, err := r.Cookie(s.fullName(name))
	if err != nil {
		return false
	}
	sealed, err := base64.RawURLEncoding.DecodeString(cookie.Value)
	if err != nil {
		return false
	}
	plain, err := s.aead.Open(nil, nil, sealed, []byte(name))
	opened := envelope{Value: into}
	return err == nil && json.Unmarshal(plain, &opened) == nil && now.Before(opened.Expires)
}

// names lists the request's cookies whose names begin with prefix.
func (s cookieStore) names(r *http.Request, prefix string) (names []string) {
	for _, cookie := range r.Cookies() {
		if rest, ok := strings.CutPrefix(cookie.Name, s.fullName(prefix)); ok {
			names = append(names, prefix+rest)
		}
	}
	return names
}

func (s cookieStore) remove(w http.ResponseWriter, name string) {
	http.SetCookie(w, s.cookie(name, "", -1))
}
