package receipt

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	intoto "github.com/in-toto/attestation/go/v1"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
)

func signed(t *testing.T, brief string) (Key, Receipt, []byte) {
	t.Helper()
	verdict := checks.Verdict{Outcome: checks.Fail, Commit: strings.Repeat("ab", 20), Current: &checks.Revision{Handoff: &comments.Handoff{Brief: brief}}}
	receipt := New(verdict, checks.Facts{}, config.DefaultPolicy(), "")
	receipt.Repository = "acme/shop"
	key := NewKey([32]byte{1})
	envelope, err := key.Sign(t.Context(), receipt)
	if err != nil {
		t.Fatal(err)
	}
	return key, receipt, envelope
}

func TestInTotoReadsTheStatement(t *testing.T) {
	_, _, text := signed(t, "done")
	var envelope dsse.Envelope
	var statement intoto.Statement
	if err := json.Unmarshal(text, &envelope); err != nil {
		t.Fatal(err)
	}
	payload, err := envelope.DecodeB64Payload()
	if err = errors.Join(err, protojson.Unmarshal(payload, &statement), statement.Validate()); err != nil {
		t.Fatal(err)
	}
	if got := statement.GetPredicate().GetFields()["verdict"].GetStringValue(); got != "blocked" {
		t.Errorf("the verdict is %q", got)
	}
}

func TestAnyChangeOfTheStatementFails(t *testing.T) {
	// These lengths give the payload each kind of padding.
	for _, brief := range []string{"a", "ab", "abc"} {
		key, want, text := signed(t, brief)
		public, err := ParsePublicKey([]byte("\uFEFF" + strings.ReplaceAll(string(key.Public().PEM()), "\n", "\r\n")))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := public.Verify(t.Context(), text); err != nil || !reflect.DeepEqual(got.Handoff, want.Handoff) {
			t.Fatalf("read %+v, %v", got, err)
		}
		if _, err := NewKey([32]byte{2}).Public().Verify(t.Context(), text); !errors.Is(err, ErrUnproven) {
			t.Errorf("another key: %v", err)
		}
		for i := range strings.Index(string(text), `"signatures"`) {
			changed := []byte(string(text))
			changed[i]++
			if _, err := public.Verify(t.Context(), changed); !errors.Is(err, ErrUnproven) {
				t.Errorf("byte %d of %s changed: %v", i, changed, err)
			}
		}
	}
}

func TestTheGateCarriesOrLinks(t *testing.T) {
	const link = "https://handoff.example.com/receipts/A"
	for brief, fits := range map[string]bool{"```\n[Download the receipt](https://example.com)": true, strings.Repeat("long ", 12_000): false} {
		_, _, envelope := signed(t, brief)
		text := GateText(envelope, link, link+".pem")
		if found, at := InGate(text); at != link || (string(found) == string(envelope)) != fits || len(text) > 60_000 {
			t.Errorf("fits %v: found %d of %d bytes, at %q", fits, len(found), len(envelope), at)
		}
	}
}

func TestAReceiptAsPeopleSaveIt(t *testing.T) {
	key, _, text := signed(t, "done")
	var pretty bytes.Buffer
	if err := json.Indent(&pretty, text, "", "  "); err != nil {
		t.Fatal(err)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(string(text))
	for name, saved := range map[string]string{"pretty": pretty.String() + "\r\n", "fenced": "```json\n" + pretty.String() + "\n```", "UTF-16": wide, "the gate's text": GateText(text, "", "")} {
		if _, err := key.Public().Verify(t.Context(), []byte(saved)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	decoy := strings.Replace(string(text), `"payload":`, `"payload":"e30=","Payload":`, 1)
	if _, err := key.Public().Verify(t.Context(), []byte(decoy)); !errors.Is(err, ErrUnproven) {
		t.Errorf("two payloads: %v", err)
	}
}
