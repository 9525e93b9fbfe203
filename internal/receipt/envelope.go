package receipt

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	intoto "github.com/in-toto/attestation/go/v1"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
	payload, err := json.Marshal(statement{
		Type: intoto.StatementTypeUri, PredicateType: predicateType, Predicate: r,
		Subject: []subject{{Name: r.Repository, Digest: map[string]string{intoto.AlgorithmGitCommit.String(): r.Commit}}},
	})
	if err != nil {
		return nil, err
	}
	signer, err := dsse.NewEnvelopeSigner(signer{k})
	if err != nil {
		return nil, err
	}
	envelope, err := signer.SignPayload(ctx, payloadType, payload)
	if err != nil {
		return nil, err
	}
	return json.Marshal(envelope)
}

// Verify returns the receipt in an envelope that this key has signed. Any other gives ErrUnproven.
// The text may also be Markdown, such as the gate's, with the envelope in a fence.
func (k PublicKey) Verify(ctx context.Context, saved []byte) (Receipt, error) {
	text := decoded(saved)
	if m := fenced.FindSubmatch(text); m != nil {
		text = m[1]
	}
	envelope, err := readEnvelope(text)
	if err != nil {
		return Receipt{}, fmt.Errorf("%w: %w", ErrUnproven, err)
	}
	// Go would read "Payload" in place of the payload that other tools show.
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(text, &fields) // it has just been read as an object
	for name := range fields {
		if name != "payload" && strings.EqualFold(name, "payload") {
			return Receipt{}, fmt.Errorf("%w: it has a field %q, which a DSSE envelope lacks", ErrUnproven, name)
		}
	}
	verifier, err := dsse.NewEnvelopeVerifier(verifier{k})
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

// Read returns the receipt in an envelope without checking its signature, for a caller who trusts where it came from.
func Read(text []byte) (Receipt, error) {
	envelope, err := readEnvelope(text)
	if err != nil {
		return Receipt{}, err
	}
	return receiptIn(envelope)
}

// decoded reads a file as an editor or PowerShell saved it.
func decoded(saved []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), saved) // what is damaged does not parse
	return text
}

func readEnvelope(text []byte) (*dsse.Envelope, error) {
	var envelope dsse.Envelope
	if err := json.Unmarshal(text, &envelope); err != nil {
		return nil, fmt.Errorf("it is not a DSSE envelope: %w", err)
	}
	if envelope.PayloadType != payloadType {
		return nil, errors.New("it is not a DSSE envelope with an in-toto statement")
	}
	return &envelope, nil
}

func receiptIn(envelope *dsse.Envelope) (Receipt, error) {
	// Strictly, or the spare bits of the last character could change unnoticed.
	payload, err := base64.StdEncoding.Strict().DecodeString(envelope.Payload)
	if err != nil {
		return Receipt{}, fmt.Errorf("its payload is damaged: %w", err)
	}
	var s statement
	if err := json.Unmarshal(payload, &s); err != nil {
		return Receipt{}, fmt.Errorf("its statement is damaged: %w", err)
	}
	if s.Type != intoto.StatementTypeUri || s.PredicateType != predicateType {
		return Receipt{}, errors.New("its statement is not a Handoff receipt")
	}
	return s.Predicate, nil
}
