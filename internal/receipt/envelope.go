package receipt

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	intoto "github.com/in-toto/attestation/go/v1"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	payloadType   = "application/vnd.in-toto+json"
	predicateType = "https://github.com/handoff-gate/handoff/receipt/v1"
	// MaxBytes is more than any envelope that we sign.
	MaxBytes = 32 << 20
)

// ErrUnproven means that an envelope is not one that the key has signed.
var ErrUnproven = errors.New("the receipt does not verify")

var fenced = regexp.MustCompile("(?ms)^```[^\n]*\n(\\{.*?\\})\\s*^```")

type statement struct {
	Type          string    `json:"_type"`
	Subject       []subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     Receipt   `json:"predicate"`
}

type subject struct {
	Name   string            `json:"name"`
	Digest map[string]string `json:"digest"`
}

// Sign returns the receipt's envelope, as JSON on one line.
func (k Key) Sign(ctx context.Context, r Receipt) ([]byte, error) {
	commit := subject{Name: r.Repository, Digest: map[string]string{intoto.AlgorithmGitCommit.String(): r.Commit}}
	payload, err := json.Marshal(statement{intoto.StatementTypeUri, []subject{commit}, predicateType, r})
	if err != nil {
		return nil, err
	}
	signer, err := dsse.NewEnvelopeSigner(dsseKey{k.Public(), k.private})
	if err != nil {
		return nil, err
	}
	envelope, err := signer.SignPayload(ctx, payloadType, payload)
	if err != nil {
		return nil, err
	}
	return json.Marshal(envelope)
}

// Verify returns the receipt in an envelope that this key has signed. Otherwise it returns ErrUnproven.
// The text may also be Markdown, such as the gate's, with the envelope in a fence.
func (k PublicKey) Verify(ctx context.Context, saved []byte) (Receipt, error) {
	text := toUTF8(saved)
	if m := fenced.FindSubmatch(text); m != nil {
		text = m[1]
	}
	envelope, err := readEnvelope(text)
	if err != nil {
		return Receipt{}, fmt.Errorf("%w: %w", ErrUnproven, err)
	}
	verifier, err := dsse.NewEnvelopeVerifier(dsseKey{PublicKey: k})
	if err != nil {
		return Receipt{}, err
	}
	if _, err := verifier.Verify(ctx, envelope); err != nil {
		return Receipt{}, fmt.Errorf("%w: it was changed, or signed with another key", ErrUnproven)
	}
	receipt, err := receiptIn(envelope)
	if err != nil {
		return Receipt{}, fmt.Errorf("%w: %w", ErrUnproven, err)
	}
	return receipt, nil
}

// Read returns the receipt in an envelope without checking its signature. Use it only on a trusted source.
func Read(text []byte) (Receipt, error) {
	envelope, err := readEnvelope(text)
	if err != nil {
		return Receipt{}, err
	}
	return receiptIn(envelope)
}

// toUTF8 undoes the byte order mark or UTF-16 that an editor or PowerShell may have saved.
func toUTF8(saved []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), saved) // damaged text fails to parse later
	return text
}

func readEnvelope(text []byte) (*dsse.Envelope, error) {
	var envelope dsse.Envelope
	if err := decodeOnce(text, &envelope); err != nil {
		return nil, fmt.Errorf("it is not a DSSE envelope: %w", err)
	}
	// Go reads "Payload" as the payload, and other tools do not.
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(text, &fields) // it has just been read as an object
	for name := range fields {
		if name != "payload" && strings.EqualFold(name, "payload") {
			return nil, fmt.Errorf("%q is not a field of a DSSE envelope", name)
		}
	}
	if envelope.PayloadType != payloadType {
		return nil, errors.New("it is not a DSSE envelope with an in-toto statement")
	}
	return &envelope, nil
}

func receiptIn(envelope *dsse.Envelope) (Receipt, error) {
	// Decode strictly, or the spare bits of the last character could change unnoticed.
	payload, err := base64.StdEncoding.Strict().DecodeString(envelope.Payload)
	if err != nil {
		return Receipt{}, fmt.Errorf("its payload is damaged: %w", err)
	}
	var s statement
	if err := decodeOnce(payload, &s); err != nil {
		return Receipt{}, fmt.Errorf("its statement is damaged: %w", err)
	}
	if s.Type != intoto.StatementTypeUri || s.PredicateType != predicateType {
		return Receipt{}, errors.New("its statement is not a Handoff receipt")
	}
	return s.Predicate, nil
}
