package egress

import (
	"bytes"
	"io"
	"net/http"
	"strings"
)

// maskIn hides the login in a registry's answer, which may quote the request. A session cookie is as good as the login.
func (l *login) maskIn(response *http.Response) error {
	response.Header.Del("Set-Cookie")
	response.Header.Del("Accept-Ranges")
	body := &maskedBody{ReadCloser: response.Body}
	for _, secret := range l.secrets {
		for _, values := range response.Header {
			for i, value := range values {
				values[i] = strings.ReplaceAll(value, secret, "*")
			}
		}
		body.secrets = append(body.secrets, []byte(secret))
		body.heldBack = max(body.heldBack, len(secret))
	}
	response.Body = body
	return nil
}

// A maskedBody writes stars over secrets. It keeps the length, which the headers have given.
type maskedBody struct {
	io.ReadCloser
	secrets [][]byte
	// The last heldBack bytes of pending may be the start of a secret.
	heldBack int
	pending  []byte
	err      error
}

func (b *maskedBody) Read(p []byte) (int, error) {
	for b.err == nil && len(b.pending) <= b.heldBack && len(p) > 0 {
		var n int
		n, b.err = b.ReadCloser.Read(p)
		b.pending = append(b.pending, p[:n]...)
		for _, secret := range b.secrets {
			if bytes.Contains(b.pending, secret) {
				b.pending = bytes.ReplaceAll(b.pending, secret, bytes.Repeat([]byte("*"), len(secret)))
			}
		}
	}
	ready := len(b.pending)
	if b.err == nil {
		ready = max(0, ready-b.heldBack)
	}
	n := copy(p, b.pending[:ready])
	b.pending = b.pending[n:]
	if len(b.pending) > 0 {
		return n, nil
	}
	return n, b.err
}
