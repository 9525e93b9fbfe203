package receipt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
)

// ownersKey holds a map whose keys a handoff chooses. Every reader tells "Ann" from "ann" there.
const ownersKey = "owners"

// decodeOnce is json.Unmarshal, but refuses a doubled key. Readers disagree on which
// of the two counts, so one tool could show a value that another did not verify.
func decodeOnce(text []byte, into any) error {
	// This comes first, as it limits the depth.
	if err := json.Unmarshal(text, into); err != nil {
		return err
	}
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	return refuseDoubledKeys(tokens, "")
}

// refuseDoubledKeys reads one value, which stands under the key parent.
func refuseDoubledKeys(tokens *json.Decoder, parent string) error {
	first, err := tokens.Token()
	isObject := first == json.Delim('{')
	if !isObject && first != json.Delim('[') {
		return err
	}
	seen := map[string]bool{}
	for tokens.More() {
		var key string
		if isObject {
			token, err := tokens.Token()
			if err != nil {
				return err
			}
			key, _ = token.(string)
			name := key
			if parent != ownersKey {
				name = strings.Map(foldCase, key)
			}
			if seen[name] {
				return fmt.Errorf("the key %.40q is doubled", key)
			}
			seen[name] = true
		}
		if err := refuseDoubledKeys(tokens, key); err != nil {
			return err
		}
	}
	_, err = tokens.Token() // the closing bracket
	return err
}

// foldCase gives one letter for all that Go's decoder takes as the same, such as s, S and ſ.
func foldCase(letter rune) rune {
	least := letter
	for other := unicode.SimpleFold(letter); other != letter; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}
