package runner_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// loggingGo compiles nothing, since the standard library would take half a minute. Its cache lists what it was given.
const loggingGo = `#!/bin/sh
case $1 in
env | version) echo go1.26.0 ;;
list) printf '%s\n' fmt internal/abi net/http testing ;;
test) mkdir -p ~/.cache/go-build; echo $MARK $(cat *_test.go) $(` + noise + `) >>~/.cache/go-build/log ;;
esac
`

func TestRepositoriesShareOnlyTheToolchainsBuild(t *testing.T) {
	skipIfShort(t)
	tools := t.TempDir()
	must(t, os.WriteFile(filepath.Join(tools, "go"), []byte(loggingGo), 0o755))
	t.Setenv("PATH", tools+":"+os.Getenv("PATH"))
	caches := t.TempDir()
	// builds returns the shared builds that a new repository finds, without its own.
	builds := func(name, imports string, onBase bool) []string {
		project := []edit{add("go.mod", "module m\ngo 1.21\n"), add("a_test.go", "package "+name+"\nimport ("+imports+")\n")}
		c := newCachedRepo(t)
		head := c.commit(project...)
		if onBase {
			c.sandbox.Setup = []string{"mkdir -p ~/.cache/go-build; echo $MARK >>~/.cache/go-build/log"}
		} else {
			runGit(t, c.dir, "reset", "--hard", c.base)
		}
		c.options.Caches = caches
		c.sandbox.Env = map[string]string{"MARK": name}
		log := c.first(c.at(head, "go vet; cat ~/.cache/go-build/log; echo $MARK >~/.cache/go-build/log")).Output
		return slices.DeleteFunc(strings.Split(strings.TrimSpace(log), "\n"), func(line string) bool {
			return strings.HasPrefix(line, name)
		})
	}
	first := builds("poison", `"fmt"; "poison"; "internal/abi"`, true)
	if len(first) != 1 || !strings.HasPrefix(first[0], `package shared import _ "fmt" import _ "testing" `) {
		t.Fatalf("the first repository found %q", first)
	}
	if second := builds("second", `"fmt"; "m/own"`, false); !slices.Equal(second, first) {
		t.Errorf("the second found %q, want %q", second, first)
	}
	third := builds("third", `"net/http"`, true)
	if len(third) != 2 || third[0] != first[0] || !strings.Contains(third[1], `"fmt" import _ "net/http"`) {
		t.Errorf("the third found %q", third)
	}
}
