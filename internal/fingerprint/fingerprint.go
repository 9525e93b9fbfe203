// Package fingerprint lets `handoff doctor` ask a running server whether it has the same settings.
// No setting is sent either way, and without the webhook secret every answer is "differs".
package fingerprint

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/config"
)

// Path is where a server takes the question.
const Path = "/doctor"

const maxQuestionBytes = 8 << 10

// Values returns the settings that are compared, by their variables. The key is compared, not its path.
func Values(s config.Settings) map[string]string {
	key, _ := os.ReadFile(s.PrivateKeyFile) // doctor reports one that it cannot read, and a server does not start
	return map[string]string{
		"HANDOFF_PRIVATE_KEY_FILE": strings.Join(strings.Fields(string(key)), ""),
		"HANDOFF_APP_ID":           fmt.Sprint(s.AppID),
		"HANDOFF_CLIENT_ID":        s.ClientID,
		"HANDOFF_CLIENT_SECRET":    s.ClientSecret,
		"HANDOFF_DATABASE_URL":     s.DatabaseURL,
		"HANDOFF_OWNERS":           strings.Join(slices.Sorted(slices.Values(s.Owners)), ","),
		"HANDOFF_PUBLIC_URL":       strings.TrimRight(s.PublicURL, "/"),
	}
}

// Of returns the question: a keyed hash of each of the Values.
func Of(s config.Settings) map[string][]byte {
	hashes := map[string][]byte{}
	for name, value := range Values(s) {
		mac := hmac.New(sha256.New, []byte(s.WebhookSecret))
		fmt.Fprintf(mac, "%s=%s", name, value)
		hashes[name] = mac.Sum(nil)
	}
	return hashes
}

// Handler answers a question with the names of the settings that differ, as a JSON array. It reads the key at once.
func Handler(s config.Settings) http.HandlerFunc {
	own := Of(s)
	return func(w http.ResponseWriter, r *http.Request) {
		var asked map[string][]byte
		if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxQuestionBytes)).Decode(&asked) != nil {
			http.Error(w, "this address is for handoff doctor", http.StatusBadRequest)
			return
		}
		differing := []string{}
		for _, name := range slices.Sorted(maps.Keys(own)) {
			if hash, isAsked := asked[name]; isAsked && !hmac.Equal(hash, own[name]) {
				differing = append(differing, name)
			}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(differing)
	}
}
