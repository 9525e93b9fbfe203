package hooksetup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	// namesHandoff and callsHook leave out a longer name, such as that of a folder handoff-ui.
	namesHandoff = regexp.MustCompile(`handoff([^\w-]|$)`)
	callsHook    = regexp.MustCompile(`handoff([^\w\s-]\S*)? hook\b`)
	firstIndent  = regexp.MustCompile(`(?m)^[ \t]+`)
)

// A jsonEdit returns an object with what it lacked.
type jsonEdit func(object string) (string, error)

// jsonFile keeps a file's keys in their order, and its indentation.
func jsonFile(path, adds string, edits ...jsonEdit) settingsFile {
	merge := func(text string) (_ string, err error) {
		before := cmp.Or(strings.TrimSpace(text), "{}")
		var object map[string]json.RawMessage
		if err := json.Unmarshal([]byte(before), &object); err != nil || object == nil {
			err = cmp.Or(err, errors.New("it is null"))
			return "", fmt.Errorf("it is not a plain JSON object (%w). Mend it, or take out its comments", err)
		}
		after := before
		for _, edit := range edits {
			if after, err = edit(after); err != nil {
				return "", err
			}
		}
		if after == before {
			return text, nil
		}
		var indented bytes.Buffer
		err = json.Indent(&indented, []byte(after), "", cmp.Or(firstIndent.FindString(before), "  "))
		return indented.String() + "\n", err
	}
	return settingsFile{path: path, adds: adds, merge: merge}
}

// set leaves a command's > and & readable.
func set(object, path string, value any) (string, error) {
	var raw strings.Builder
	encoder := json.NewEncoder(&raw)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	return sjson.SetRaw(object, path, strings.TrimSpace(raw.String()))
}

// requireKind refuses a value that an addition would replace.
func requireKind(object, path string, isRight func(gjson.Result) bool, kind string) error {
	if value := gjson.Get(object, path); value.Type != gjson.Null && !isRight(value) {
		return fmt.Errorf("its %s is not %s", path, kind)
	}
	return nil
}

func addVersion(object string) (string, error) {
	if gjson.Get(object, "version").Exists() {
		return object, nil
	}
	return set(object, "version", 1)
}

// addHooks adds an entry to each event that does not call the hook yet, in whatever way.
func addHooks(events []event, entry func(event) any) jsonEdit {
	return func(object string) (string, error) {
		for _, e := range events {
			path := "hooks." + e.name
			err := cmp.Or(requireKind(object, "hooks", gjson.Result.IsObject, "an object"),
				requireKind(object, path, gjson.Result.IsArray, "a list"))
			switch list := gjson.Get(object, path); {
			case err != nil || callsHook.MatchString(list.Raw):
			case list.IsArray():
				object, err = set(object, path+".-1", entry(e))
			default:
				object, err = set(object, path, []any{entry(e)})
			}
			if err != nil {
				return "", err
			}
		}
		return object, nil
	}
}

func addServer(object string) (string, error) {
	err := requireKind(object, "mcpServers", gjson.Result.IsObject, "an object")
	if err != nil || gjson.Get(object, "mcpServers.handoff").Exists() {
		return object, err
	}
	return sjson.SetRaw(object, "mcpServers.handoff", `{"command": "handoff", "args": ["mcp"]}`)
}

// addToInstall puts the setup first, so that the command's own status still decides.
func addToInstall(setup string) jsonEdit {
	return func(object string) (string, error) {
		switch install := gjson.Get(object, "install"); {
		case install.Type != gjson.String && install.Type != gjson.Null:
			return "", errors.New("its install is not a string")
		case namesHandoff.MatchString(install.Str):
			return object, nil
		default:
			return set(object, "install", strings.TrimSuffix(setup+" || true; "+install.Str, "; "))
		}
	}
}
