package shell

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// In these two tables, pytest's failure is hidden or reaches the status. Real bash confirms which.
var (
	masked = []string{
		`pytest || pytest -x || true`, `pytest || ls`, `pytest || true`, `pytest || :`, `pytest || echo x`, `pytest || exit 0`, `pytest && echo ok || echo no`,
		`set +e; pytest; exit 0`, `set +o pipefail; pytest | cat`, `pytest &`, `pytest & wait`, `exit 0; pytest`, `true || pytest`,
		`if pytest; then echo ok; fi`, `if pytest; then echo ok; else echo no; fi`, `if ! pytest; then echo no; fi`, `if false; then pytest; fi`,
		`pytest && ls; true`, `echo $(pytest)`, `export out=$(pytest)`, `trap 'exit 0' EXIT; pytest`, `echo pytest`, `# pytest`, `true`, `exit 0`,
		`sh -c 'pytest; echo done'`, `bash -c 'pytest | cat'`, `eval 'pytest || true'`, `(pytest || true)`, `{ pytest; echo; } || true`,
		`f() { pytest || return 0; }; f`, `f() { pytest; }; echo ok`, `ls; pytest || true`, `pytest || true; ls`, `(pytest; echo done) && echo ok`,
		`set +e; pytest; s=$?; echo $s`, `pytest || true; ! grep -s TODO nothing`, `pytest | grep ran || true; ls`, `[ -n "$PATH" ]; pytest || true`,
		`for d in x y; do pytest || true; done`, `pytest || true; echo a | grep a`, `! pytest; echo done`,
	}
	unmasked = []string{
		`pytest`, `rm -f x || true; pytest`, `pytest || exit 1`, `pytest || exit`, `pytest || exit $?`, `pytest || { echo no; exit 1; }`, `pytest || false`,
		`pytest; echo done`, `pytest | tee log`, `out=$(pytest)`, `set +e; pytest; s=$?; ls; exit $s`, `pytest || pytest`, `pytest || pytest -x`,
		`for d in . .; do (cd $d && pytest); done`, `pytest || [ $? -eq 5 ]`, `pytest & wait $!`, `sleep 0 & pytest; kill %1 || true`,
		`bash -ec 'pytest; echo done'`, `bash -o pipefail -c 'pytest | cat'`, `sh -c 'set -e; pytest; echo done'`, `eval 'pytest; echo done'`,
		`if pytest; then echo ok; else exit 1; fi`, `if ! pytest; then exit 1; fi`, `f() { pytest; }; f`, `trap 'rm -f x' EXIT; pytest`,
		`rc=0; pytest || rc=1; exit $rc`, `pytest > log || true; grep -q 'ran 0' log`, `pytest && echo ok`, `pytest; exit 0`, `exec pytest`,
		`set +e; pytest; if [ $? -ne 0 ]; then exit 1; fi`, `for i in 1 2; do pytest && break; done`, `set +e; pytest | cat; exit ${PIPESTATUS[0]}`,
		`pytest --collect-only; pytest`, `if [ -d . ]; then pytest; else pytest -x; fi`, `pytest || { s=$?; echo no; exit $s; }`,
	}
)

func TestHollow(t *testing.T) {
	for _, script := range append([]string{
		``, `printf ok`, `python -c "print('ok')"`, `node -e "console.log('ok')"`, `pytest --help`, `pytest --collect-only`, `npx jest --listTests`,
		`go test -list . ./...`, `make -n test`, `make -i test`, `flake8 --exit-zero`, `mvn test -DskipTests`, `./repro || true`, `go vet ./... && go test ./... || true`,
	}, masked...) {
		if Hollow(script) == "" {
			t.Errorf("%s: called sound", script)
		}
	}
	for _, script := range append([]string{
		`! grep -r TODO src`, `test -z "$(gofmt -l .)"`, `[[ -f x ]]`, `[[ -f x ]]; echo ok`, `srv & sleep 1; curl -f localhost; kill %1 || true`, `echo 2+2 | ./calc | grep 4`,
		`if grep -q x f; then exit 1; fi`, `echo "unclosed`, `mvn package -DskipTests`, `python -c "import app; print('ok')"`, `./tool --help`, `pytest -n 4`,
		`pytest --version && pytest`, `! go test ./...`, `gofmt -l . | (! grep .)`, `f() { f; }; f`, `command -v ruff && ruff check .`, `make -j4 lint`,
		`go test ./... && exit 1 || exit 0`, `python - <<X` + "\nassert 1\nX", `./stop.sh || true; npm test`,
	}, unmasked...) {
		if why := Hollow(script); why != "" {
			t.Errorf("%s: %s", script, why)
		}
	}
	for script, want := range map[string]string{`go test || true`: "`|| true` hides its exit status", `echo ok`: "it only prints"} {
		if got := Hollow(script); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

// bash runs a script as a check is run, with a stand-in for pytest.
func bash(t *testing.T, script, pytest string) (output string, ok bool) {
	t.Helper()
	dir := t.TempDir()
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "pytest"), []byte("#!/bin/sh\n"+pytest), 0o755), os.Mkdir(filepath.Join(dir, "web"), 0o755)); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir + ":" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(strings.ReplaceAll(string(out), dir, "ROOT")), err == nil
}

func TestTablesAgreeWithBash(t *testing.T) {
	for hidden, scripts := range map[bool][]string{true: masked, false: unmasked} {
		for _, script := range scripts {
			_, passing := bash(t, script, "echo ran 0")
			_, failing := bash(t, script, "echo ran 1; exit 1")
			if !passing || failing != hidden {
				t.Errorf("%s: succeeds with a passing runner: %v, with a failing one: %v", script, passing, failing)
			}
		}
	}
}

func TestInverts(t *testing.T) {
	for script, want := range map[string]bool{
		`! go test`: true, `go test | grep FAIL || exit 1`: true, `go test || [ $? -eq 1 ]`: true, `sh -c '! pytest'`: true, `if pytest; then exit 1; fi`: true,
		`go test`: false, `go test | tee log`: false, `go test || exit 1`: false, `go test | grep ok`: false,
	} {
		if Inverts(script) != want {
			t.Errorf("%s: want %v", script, want)
		}
	}
}
