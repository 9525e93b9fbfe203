package main

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"handoff": main}) }

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow, or needs PostgreSQL or Chromium: make test-all runs it")
	}
}

func TestCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			for _, role := range []string{"AUTHOR", "COMMITTER"} {
				env.Setenv("GIT_"+role+"_NAME", "builder")
				env.Setenv("GIT_"+role+"_EMAIL", "builder@example.com")
			}
			// A race-instrumented binary otherwise waits a second at each exit.
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			// With an empty cache, a script's `go test` would first build the standard library.
			cache, err := exec.Command("go", "env", "GOCACHE").Output()
			env.Setenv("GOCACHE", strings.TrimSpace(string(cache)))
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "commit": commit, "lint": lintFile},
	})
}

// exits STATUS ARG... runs handoff and requires that exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status, err := 0, ts.Exec("handoff", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// commit BRANCH commits the current folder to that branch, making the repository if there is none.
func commit(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("sh", "-ec", `git init -q; git checkout -qB "$0"; git add -A; git commit -qm change`, args[0]))
}

// lint FILE requires that actionlint accepts a workflow.
func lintFile(ts *testscript.TestScript, _ bool, args []string) {
	if problems := lint(ts.MkAbs(args[0])); problems != "" {
		ts.Fatalf("%s", problems)
	}
}
