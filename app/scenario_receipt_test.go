package app

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/handoff-gate/handoff/internal/receipt"
)

// receipt checks the gate's receipt with the server's public key, and prints what it says.
func (s *scenario) receipt([]string) {
	gate, _ := s.pull.Gate()
	envelope, link := receipt.InGate(gate.Text)
	if linked := s.get(strings.TrimPrefix(link, s.server.settings.PublicURL)); !bytes.Equal(linked, envelope) {
		s.ts.Fatalf("the gate carries %s, but links to %s", envelope, linked)
	}
	key, err := receipt.ParsePublicKey(s.get("/receipts/key.pem"))
	s.ts.Check(err)
	proven, err := key.Verify(context.Background(), envelope)
	s.ts.Check(err)
	s.ts.Check(json.NewEncoder(s.ts.Stdout()).Encode(proven))
}

// withoutEnvelope keeps a script from finding a word in base64 by chance.
func withoutEnvelope(text string) string {
	envelope, _ := receipt.InGate(text)
	return strings.Replace(text, string(envelope), "", 1)
}

func (s *scenario) get(path string) []byte {
	response, err := http.Get(strings.TrimSuffix(s.server.webhookURL, "/webhook") + path)
	s.ts.Check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	s.ts.Check(err)
	if response.StatusCode != http.StatusOK {
		s.ts.Fatalf("GET %s: %s: %s", path, response.Status, body)
	}
	return body
}
