package receipt

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
)

// A Key signs receipts.
type Key struct{ private ed25519.PrivateKey }

// A PublicKey checks them.
type PublicKey struct{ public ed25519.PublicKey }

// NewKey derives the key from 32 secret random bytes.
func NewKey(seed [ed25519.SeedSize]byte) Key { return Key{ed25519.NewKeyFromSeed(seed[:])} }

// Public returns the half that may be published.
func (k Key) Public() PublicKey { return PublicKey{k.private.Public().(ed25519.PublicKey)} }

// PEM returns the key in the form that ParsePublicKey and OpenSSL read.
func (k PublicKey) PEM() []byte {
	der, _ := x509.MarshalPKIXPublicKey(k.public) // it knows this kind of key
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})
}

// ParsePublicKey reads a key in PEM form.
func ParsePublicKey(text []byte) (PublicKey, error) {
	if block, _ := pem.Decode(bytes.TrimSpace(toUTF8(text))); block != nil {
		parsed, _ := x509.ParsePKIXPublicKey(block.Bytes) // nil for any other content
		if public, ok := parsed.(ed25519.PublicKey); ok {
			return PublicKey{public}, nil
		}
	}
	return PublicKey{}, errors.New("it is not an Ed25519 public key in PEM form")
}

// dsseKey gives a key the methods that the dsse package asks for. Only Sign needs the private half.
type dsseKey struct {
	PublicKey
	private ed25519.PrivateKey
}

func (k dsseKey) KeyID() (string, error)   { return dsse.SHA256KeyID(k.public) }
func (k dsseKey) Public() crypto.PublicKey { return k.public }

func (k dsseKey) Sign(_ context.Context, data []byte) ([]byte, error) {
	return ed25519.Sign(k.private, data), nil
}

func (k dsseKey) Verify(_ context.Context, data, signature []byte) error {
	if !ed25519.Verify(k.public, data, signature) {
		return ErrUnproven
	}
	return nil
}
