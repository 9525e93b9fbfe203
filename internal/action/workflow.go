package action

import (
	"bytes"
	"fmt"
	"maps"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

const (
	maxWorkflowBytes = 1 << 20
	maxWorkflowDepth = 200
)

// PermissionsChanged reports whether two versions of a workflow differ in their
// top-level or job permissions. An absent file is empty. One that cannot be
// read counts as changed.
func PermissionsChanged(before, after []byte) bool {
	old, oldOK := permissions(before)
	current, currentOK := permissions(after)
	return !oldOK || !currentOK || !maps.Equal(old, current)
}

// permissions maps each job that sets permissions, and the top level, to what it sets.
func permissions(source []byte) (map[string]string, bool) {
	source = bytes.TrimPrefix(source, []byte("\ufeff"))
	source = bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n"))
	var workflow map[string]any
	if !cheapToParse(source) || yaml.Unmarshal(source, &workflow) != nil {
		return nil, false
	}
	scopes := map[string]any{"workflow": workflow}
	jobs, _ := workflow["jobs"].(map[string]any)
	for name, job := range jobs {
		scopes["job "+name] = job
	}
	found := map[string]string{}
	for name, scope := range scopes {
		fields, _ := scope.(map[string]any)
		if value, set := fields["permissions"]; set {
			if !flat(value) {
				return nil, false
			}
			found[name] = fmt.Sprintf("%q", value) // prints maps sorted
		}
	}
	return found, true
}

// flat reports whether value is a word or a map of words, as permissions are.
func flat(value any) bool {
	switch value := value.(type) {
	case nil, string:
		return true
	case map[string]any:
		for _, level := range value {
			if _, ok := level.(string); !ok {
				return false
			}
		}
		return true
	}
	return false
}

// cheapToParse refuses what could exhaust the YAML parser: size, deep nesting
// and merge keys, which GitHub does not accept either.
func cheapToParse(source []byte) bool {
	if len(source) > maxWorkflowBytes {
		return false
	}
	depth := 0
	for _, t := range lexer.Tokenize(string(source)) {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth = max(depth-1, 0)
		case token.SequenceEntryType, token.MappingKeyType:
			if t.Position.Column > maxWorkflowDepth {
				return false
			}
		case token.MergeKeyType:
			return false
		}
		if depth > maxWorkflowDepth {
			return false
		}
	}
	return true
}
