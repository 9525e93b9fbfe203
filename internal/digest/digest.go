// Package digest hashes plain data. Findings' ids and stored keys are made with it, so it must never change.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Of returns the SHA-256 of the parts' JSON, in hex.
func Of(parts ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(parts) // plain data cannot fail
	return hex.EncodeToString(hash.Sum(nil))
}
