package signin

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"time"
)

// A jar keeps values in the browser, where they can be neither read nor changed.
type jar struct {
	sealer cipher.AEAD
	secure bool
}

type envelope struct {
	Value   any
	Expires time.Time
}

func newJar(seed [32]byte, secure bool) jar {
	block, _ := aes.NewCipher(seed[:])               // 32 bytes are a valid key
	sealer, _ := cipher.NewGCMWithRandomNonce(block) // takes any AES block
	return jar{sealer, secure}
}

func (j jar) cookie(name, value string, seconds int) *http.Cookie {
	return &http.Cookie{Name: j.fullName(name), Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, Secure: j.secure, SameSite: http.SameSiteLaxMode}
}

// fullName adds the prefix that keeps a neighbouring subdomain from planting the cookie.
func (j jar) fullName(name string) string {
	if j.secure {
		return "__Host-" + name
	}
	return name
}

// put binds the value to the name, so that one cookie cannot stand in for another.
func (j jar) put(w http.ResponseWriter, name string, value any, now time.Time, life time.Duration) {
	plain, _ := json.Marshal(envelope{value, now.Add(life)}) // structs of plain values always encode
	sealed := j.sealer.Seal(nil, nil, plain, []byte(name))
	http.SetCookie(w, j.cookie(name, base64.RawURLEncoding.EncodeToString(sealed), int(life.Seconds())))
}

func (j jar) get(r *http.Request, name string, into any, now time.Time) bool {
	cookie, err := r.Cookie(j.fullName(name))
	if err != nil {
		return false
	}
	sealed, err := base64.RawURLEncoding.DecodeString(cookie.Value)
	if err != nil {
		return false
	}
	plain, err := j.sealer.Open(nil, nil, sealed, []byte(name))
	opened := envelope{Value: into}
	return err == nil && json.Unmarshal(plain, &opened) == nil && now.Before(opened.Expires)
}

func (j jar) drop(w http.ResponseWriter, name string) { http.SetCookie(w, j.cookie(name, "", -1)) }
