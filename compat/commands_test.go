package compat

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var (
	helpCommands = regexp.MustCompile(`(?s)Available Commands:\n(.*?)\n\n`)
	helpFlag     = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S+)?  `)
)

// flagValues has a value of each type. A flag's type is the set of these that it accepts.
var flagValues = []string{"text", "7", "5m", "30d", "2GiB"}

// TestCommandsAndFlags keeps one line for each way to give a flag that the release accepted.
func TestCommandsAndFlags(t *testing.T) {
	t.Parallel()
	forEachRelease(t, func(t *testing.T, r release) {
		if recording() {
			r.write("flags.txt", listFlags(t, nil))
		}
		for _, refusal := range refusals(t, r.lines("flags.txt")) {
			t.Error(refusal)
		}
	})
}

func TestLostFlagsAreSeen(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"handoff judge: --help", "handoff receipt sign: --help", "handoff serve: --port=7", "handoff serve: -p",
		"handoff serve: --runners=text", "handoff serve: --addr",
	} {
		if len(refusals(t, []string{line})) == 0 {
			t.Errorf("%q counts as accepted", line)
		}
	}
}

func listFlags(t *testing.T, command []string) (lines []string) {
	help := string(must(outputOf(handoff(t, slices.Concat(command, []string{"--help"})...))))
	prefix := strings.TrimSpace("handoff "+strings.Join(command, " ")) + ": "
	_, flags, _ := strings.Cut(help, "\nFlags:\n")
	for _, match := range helpFlag.FindAllStringSubmatch(flags, -1) {
		shorthand, name, takesValue := match[1], match[2], match[3] != ""
		for _, spelling := range strings.Fields(shorthand + " " + name) {
			if !takesValue {
				lines = append(lines, prefix+spelling)
				continue
			}
			for _, value := range flagValues {
				if line := prefix + spelling + "=" + value; len(refusals(t, []string{line})) == 0 {
					lines = append(lines, line)
				}
			}
		}
	}
	if match := helpCommands.FindStringSubmatch(help); match != nil {
		for _, line := range splitLines(match[1]) {
			lines = append(lines, listFlags(t, append(slices.Clone(command), strings.Fields(line)[0]))...)
		}
	}
	return lines
}

// refusals gives each command all its flags at once. --help keeps it from doing anything with them.
func refusals(t *testing.T, lines []string) (refused []error) {
	flags := map[string][]string{}
	for _, line := range lines {
		command, flag, _ := strings.Cut(line, ": ")
		flags[command] = append(flags[command], flag)
	}
	for command, given := range flags {
		args := slices.Concat(strings.Fields(command)[1:], []string{"--help"}, given)
		help, err := outputOf(handoff(t, args...))
		switch {
		case err != nil:
			refused = append(refused, err)
		case !strings.Contains(string(help), "Usage:\n  "+command):
			refused = append(refused, fmt.Errorf("there is no command %q", command))
		}
	}
	return refused
}

// TestSettingsAreRead gives each variable a bad value, and requires a refusal that names it.
// TestServerReadsItsVariables covers those that have no bad value.
func TestSettingsAreRead(t *testing.T) {
	t.Parallel()
	for command, names := range map[string]string{
		"serve": "ADDR DATABASE_URL DISK_BUDGET GITHUB_API_URL GITHUB_URL MAX_DISK MAX_PROCESSES MAX_TIMEOUT " +
			"PUBLIC_PAGES PUBLIC_URL RETENTION RUNNERS SETUP_HOSTS SWEEP_INTERVAL",
		"worker":             "WORKER_ADDR RUNNERS",
		"doctor":             "RUNNERS",
		"init":               "MAX_DISK",
		"verify --base main": "MAX_DISK MAX_PROCESSES SETUP_HOSTS",
	} {
		for name := range strings.FieldsSeq(names) {
			cmd := handoff(t, strings.Fields(command)...)
			cmd.Dir = t.TempDir()
			// The key file is absent, so a server that ignores the variable stops too, with other words.
			cmd.Env = append(cmd.Env, "HANDOFF_ADDR=127.0.0.1:0", "HANDOFF_APP_ID=1", "HANDOFF_WEBHOOK_SECRET=secret",
				"HANDOFF_PRIVATE_KEY_FILE=absent.pem", "HANDOFF_"+name+"=?")
			if _, err := outputOf(cmd); err == nil || !strings.Contains(err.Error(), "HANDOFF_"+name) {
				t.Errorf("%s with a bad HANDOFF_%s: %v", command, name, err)
			}
		}
	}
}

func TestJSONOfCommands(t *testing.T) {
	t.Parallel()
	listing := slices.Concat(
		jsonValues("parse", must(outputOf(handoff(t, "parse", "testdata/everything.md")))),
		schemaValues("schema", must(outputOf(handoff(t, "schema")))),
		listVerify(t),
		listTools(t),
	)
	forEachRelease(t, func(t *testing.T, r release) { r.keeps(t, "json.txt", listing) })
}

// listVerify judges a branch that gives every field of the verdict a value.
func listVerify(t *testing.T) []string {
	const script = `
		save() { git add -A; git -c user.name=builder -c user.email=builder@example.com commit -qm change; }
		git init -qb main
		mkdir api tests
		echo 42 >api/total
		echo 'grep -x 42 api/total || { echo "want 42"; exit 1; }' >tests/total_test.sh
		printf '%s\n' 'echo "test_total (t.T.test_total) ... ok"' 'echo' 'printf "%070d\n" 0 | tr 0 -' \
			'echo "Ran 1 test in 0.001s"' 'echo' 'echo OK' >api/unit.sh
		save
		git checkout -qb fix
		sed -i s/42/43/g api/total tests/total_test.sh
		save`
	const block = "```yaml handoff\n" + `verification:
  - {name: total, run: sh tests/total_test.sh}
  - {name: unit, run: sh unit.sh, dir: api}
  - {name: tool, run: no-such-tool}
claims: [{claim: The total is right., by: total}]
` + "```\n"
	dir := t.TempDir()
	must(output(dir, "sh", "-ec", script))
	cmd := handoff(t, "verify", "--json", "--base", "main", "-")
	cmd.Dir = dir
	cmd.Stdin = strings.NewReader(block)
	verdict, err := outputOf(cmd)
	if cmd.ProcessState.ExitCode() != 1 {
		t.Fatalf("want exit status 1, for a blocked verdict: %v", err)
	}
	// The words of a message may change. The values that programs branch on may not.
	stable := regexp.MustCompile(`\.(verdict|id|code|level|claimed|observed|kind) = `)
	values := slices.DeleteFunc(jsonValues("verify", verdict), func(line string) bool { return !stable.MatchString(line) })
	return append(values, jsonFields("verify", verdict)...)
}

func listTools(t *testing.T) (lines []string) {
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	server := exec.Command(binary(), "mcp")
	session := must(client.Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil))
	defer session.Close()
	for _, tool := range must(session.ListTools(t.Context(), nil)).Tools {
		lines = append(lines, schemaValues("mcp."+tool.Name, must(json.Marshal(tool.InputSchema)))...)
	}
	return lines
}

// walkJSON visits every value with its path, in which all items of a list have the same name.
func walkJSON(path string, value any, visit func(path string, value any)) {
	visit(path, value)
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			walkJSON(path+"."+name, field, visit)
		}
	case []any:
		for _, item := range value {
			walkJSON(path+"[]", item, visit)
		}
	}
}

func decode(document []byte) (value any) {
	check(json.Unmarshal(document, &value))
	return value
}

// jsonFields lists a document's fields and their types.
func jsonFields(name string, document []byte) (lines []string) {
	kinds := strings.NewReplacer("map[string]interface {}", "object", "[]interface {}", "list", "float64", "number")
	walkJSON(name, decode(document), func(path string, value any) {
		lines = append(lines, path+" is "+kinds.Replace(fmt.Sprintf("%T", value)))
	})
	return lines
}

// jsonValues lists a document's strings, numbers and booleans.
func jsonValues(name string, document []byte) (lines []string) {
	walkJSON(name, decode(document), func(path string, value any) {
		switch value.(type) {
		case string, float64, bool:
			lines = append(lines, fmt.Sprintf("%s = %s", path, must(json.Marshal(value))))
		}
	})
	return lines
}

// schemaValues lists a JSON Schema without its prose. A list of required fields is one line, since it may not grow.
func schemaValues(name string, schema []byte) []string {
	prose := regexp.MustCompile(`^\S*\.(description|title|\$comment|required\[\]) = `)
	lines := slices.DeleteFunc(jsonValues(name, schema), prose.MatchString)
	walkJSON(name, decode(schema), func(path string, value any) {
		if object, ok := value.(map[string]any); ok && object["properties"] != nil {
			lines = append(lines, fmt.Sprintf("%s requires %s", path, must(json.Marshal(object["required"]))))
			for property := range object["properties"].(map[string]any) {
				lines = append(lines, fmt.Sprintf("%s has %s", path, property))
			}
		}
	})
	return lines
}

func TestJSONListingsSeeOnlyBreaks(t *testing.T) {
	t.Parallel()
	const released = `{"properties": {"base": {"type": "string", "description": "A branch"}}, "required": ["base"]}`
	for _, test := range []struct {
		name     string
		list     func(string, []byte) []string
		old, new string
		breaks   bool
	}{
		{"new field", jsonFields, `"required"`, `"more": 1, "required"`, false},
		{"other value", jsonFields, "A branch", "A commit", false},
		{"renamed field", jsonFields, `"type"`, `"kind"`, true},
		{"other type", jsonFields, `["base"]`, `"base"`, true},
		{"changed value", jsonValues, "A branch", "A commit", true},
		{"reworded help", schemaValues, "A branch", "A commit", false},
		{"new property", schemaValues, `{"base"`, `{"head": {}, "base"`, false},
		{"renamed property", schemaValues, `"base":`, `"onto":`, true},
		{"newly required", schemaValues, `["base"]`, `["base", "head"]`, true},
		{"another one required", schemaValues, `["base"]`, `["head"]`, true},
		{"no longer required", schemaValues, `["base"]`, `[]`, false},
	} {
		changed := strings.Replace(released, test.old, test.new, 1)
		lost := missing(test.list("x", []byte(released)), test.list("x", []byte(changed)))
		if changed == released || (len(lost) > 0) != test.breaks {
			t.Errorf("%s: want a break: %v; lost %q", test.name, test.breaks, lost)
		}
	}
}
