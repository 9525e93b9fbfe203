package node

import (
	"encoding/json"
	"path"
	"strings"
)

// testKeys are the parts of a package.json that decide what its checks do, or what they load.
const testKeys = "scripts imports jest mocha ava tap c8 nyc eslintConfig eslintIgnore prettier standard xo"

// withTestSide leaves the dependencies as they are, so that the manifest still agrees with its lock file.
func withTestSide(file string, code, tests []byte) ([]byte, bool) {
	var manifest, other map[string]json.RawMessage
	if path.Base(file) != "package.json" || json.Unmarshal(code, &manifest) != nil || manifest == nil {
		return nil, false
	}
	if len(tests) > 0 && json.Unmarshal(tests, &other) != nil {
		return nil, false
	}
	for key := range strings.FieldsSeq(testKeys) {
		delete(manifest, key)
		if value, found := other[key]; found {
			manifest[key] = value
		}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(manifest)
	return []byte(text.String()), err == nil
}
