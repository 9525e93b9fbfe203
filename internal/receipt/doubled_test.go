package receipt

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
)

func requireRefusal(t *testing.T, key Key, text, cause string) {
	t.Helper()
	_, err := key.Public().Verify(t.Context(), []byte(text))
	if !errors.Is(err, ErrUnproven) || !strings.Contains(err.Error(), cause) {
		t.Errorf("Verify gives %v, want %q", err, cause)
	}
	if _, err := Read([]byte(text)); err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("Read gives %v, want %q", err, cause)
	}
}

func TestDoubledKeyInTheEnvelope(t *testing.T) {
	key, _, text := signed(t, "done")
	for _, c := range []struct{ before, decoy string }{
		{`"payload":`, `"payload":"e30=",`},
		{`"payload":`, `"PAYLOAD":"e30=",`},
		{`"payload":`, `"p\u0061yload":"e30=",`},
		{`"payloadType":`, `"payloadtype":"text/plain",`},
		{`"signatures":`, `"ſignatures":[],`},
		{`"sig":`, `"sig":"",`},
		{`"keyid":`, `"\u212aeyid":"",`},
		{`"payload":`, `"extra":[{"a":1e999,"a":2}],`},
	} {
		t.Run(c.decoy, func(t *testing.T) {
			requireRefusal(t, key, strings.Replace(string(text), c.before, c.decoy+c.before, 1), "is doubled")
		})
	}
	requireRefusal(t, key, strings.Replace(string(text), `"payload":`, `"Payload":`, 1), "not a field")
}

func TestDoubledKeyInTheSignedStatement(t *testing.T) {
	key, _, text := signed(t, "done")
	envelope, err := readEnvelope(text)
	if err != nil {
		t.Fatal(err)
	}
	payload, _ := envelope.DecodeB64Payload()
	signer, _ := dsse.NewEnvelopeSigner(dsseKey{key.Public(), key.private})
	for _, decoy := range []string{`"verdict":"pass",`, `"Verdict":"pass",`, `"owners":{"a":[],"a":[]},`} {
		doubled := strings.Replace(string(payload), `"verdict":`, decoy+`"verdict":`, 1)
		envelope, err := signer.SignPayload(t.Context(), payloadType, []byte(doubled))
		if err != nil {
			t.Fatal(err)
		}
		text, _ := json.Marshal(envelope)
		requireRefusal(t, key, string(text), "is doubled")
	}
}

// A handoff must not be able to make its own receipt unreadable.
func TestOwnersMayDifferOnlyByCase(t *testing.T) {
	key, receipt, _ := signed(t, "done")
	owners := map[string][]string{"Ann": {"a"}, "ann": {"b"}}
	receipt.Handoff.Said.Authority.Owners = owners
	text, err := key.Sign(t.Context(), receipt)
	if err != nil {
		t.Fatal(err)
	}
	got, err := key.Public().Verify(t.Context(), text)
	if err != nil || !reflect.DeepEqual(got.Handoff.Said.Authority.Owners, owners) {
		t.Errorf("read %+v, %v", got.Handoff, err)
	}
}

func TestOnlyOwnersHasKeysThatAHandoffChooses(t *testing.T) {
	var visit func(kind reflect.Type, key string)
	visit = func(kind reflect.Type, key string) {
		switch kind.Kind() {
		case reflect.Pointer, reflect.Slice:
			visit(kind.Elem(), key)
		case reflect.Map, reflect.Interface:
			if key != ownersKey {
				t.Errorf("%q may hold keys that differ only by case: allow them in refuseDoubledKeys", key)
			}
		case reflect.Struct:
			for field := range kind.Fields() {
				if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() && name != "-" {
					visit(field.Type, name)
				}
			}
		}
	}
	visit(reflect.TypeFor[Receipt](), "")
}
