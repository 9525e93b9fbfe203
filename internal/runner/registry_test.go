package runner_test

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/runner"
)

// publish adds a package whose one program is a shell script.
func publish(mux *http.ServeMux, name, version, script string) {
	manifest := fmt.Sprintf(`"name": %q, "version": %q, "bin": {%[1]q: "run"}`, name, version)
	mux.HandleFunc("/"+name, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"name": %q, "dist-tags": {"latest": %q}, "versions": {%[2]q: {%s, "dist": {"tarball": "http://%s/%[1]s.tgz"}}}}`, name, version, manifest, r.Host)
	})
	mux.HandleFunc("/"+name+".tgz", func(w http.ResponseWriter, _ *http.Request) {
		compressed := gzip.NewWriter(w)
		defer compressed.Close()
		archive := tar.NewWriter(compressed)
		defer archive.Close()
		for file, text := range map[string]string{"package.json": "{" + manifest + "}", "run": "#!/bin/sh\n" + script} {
			if archive.WriteHeader(&tar.Header{Name: "package/" + file, Mode: 0o755, Size: int64(len(text))}) == nil {
				fmt.Fprint(archive, text)
			}
		}
	})
}

func TestChecksFindWhatSetupFetched(t *testing.T) {
	skipIfShort(t)
	mux := http.NewServeMux()
	node, err := exec.LookPath("node")
	must(t, err)
	// It must really run the tests, or they would count as lost.
	publish(mux, "node", "98.1.0", fmt.Sprintf(`[ "$1" != --version ] && exec %q "$@"; echo v98.1.0`, node))
	publish(mux, "dep", "1.0.0", "true")
	publish(mux, "style", "1.0.0", "true")
	for name, files := range map[string][2]string{
		"dep":    {"require example.com/assert v1.0.0\n", "package dep\nimport _ \"example.com/assert\"\n"},
		"assert": {"", "package assert\n"},
	} {
		at, in, mod := "/example.com/"+name+"/@v/v1.0.0", "example.com/"+name+"@v1.0.0/", "module example.com/"+name+"\ngo 1.21\n"+files[0]
		mux.Handle(at+".info", page(`{"Version": "v1.0.0"}`))
		mux.Handle(at+".mod", page(mod))
		mux.Handle(at+".zip", zipped(map[string]string{in + "go.mod": mod, in + "a.go": "package " + name + "\n", in + "a_test.go": files[1]}))
	}
	mirror := httptest.NewServer(mux)
	t.Cleanup(mirror.Close)
	t.Setenv("npm_config_registry", mirror.URL)
	t.Setenv("GOPROXY", mirror.URL)
	t.Setenv("GOSUMDB", "off")
	r := newRunner(t, runner.Options{})
	for name, c := range map[string]struct {
		edits edits
		run   string
	}{
		"the declared Node":      {edits{add(".nvmrc", "98.0.7\n")}, "node --version | grep v98.1.0 && node --test"},
		"a Node that is not had": {edits{add(".nvmrc", "96\n")}, "node --test"},
		"an install and an npx": {
			edits{add("web/package.json", `{"devDependencies": {"dep": "1"}, "scripts": {"test": "dep && npx --yes style"}}`)}, "cd web && npm install && npm test"},
		"a dependency's tests": {
			edits{add("go.mod", "module m\ngo 1.21\nrequire example.com/dep v1.0.0\n"), add("a.go", "package m\nimport _ \"example.com/dep\"\n")},
			"go mod download && go mod tidy && go list -deps -test example.com/dep"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if verdict := (attempt{edits: c.edits, handoff: ran(c.run)}).verify(t, r, "node", nil); verdict.Outcome != checks.Pass {
				t.Errorf("findings: %+v", verdict.Findings)
			}
		})
	}
}

func TestOnlyTheDefaultBranchPinsTools(t *testing.T) {
	skipIfShort(t)
	mux := http.NewServeMux()
	publish(mux, "style", "1.0.0", "true")
	mirror := httptest.NewServer(mux)
	t.Cleanup(mirror.Close)
	t.Setenv("npm_config_registry", mirror.URL)
	r := newRunner(t, runner.Options{Caches: t.TempDir()})
	workflow := edits{add(".github/workflows/ci.yml", "on: pull_request\njobs:\n  lint:\n    runs-on: ubuntu-latest\n    steps:\n      - run: npm install -g style@1.0.0\n")}
	allPass(t, r, workflow, "style && node --test")

	a := attempt{edits: workflow, handoff: ran("style && node --test"), blocks: "could_not_verify", shows: []string{"style"}}
	a.compare(t, a.verify(t, r, "node", nil))
}

func TestBunInstallsDependencies(t *testing.T) {
	skipIfShort(t)
	needTool(t, "bun")
	mux := http.NewServeMux()
	publish(mux, "dep", "1.0.0", "true")
	mirror := httptest.NewServer(mux)
	t.Cleanup(mirror.Close)
	t.Setenv("npm_config_registry", mirror.URL)
	project := edits{add("web/package.json", `{"devDependencies": {"dep": "1"}, "scripts": {"lint": "dep"}}`)}
	allPass(t, newRunner(t, runner.Options{}), project, "cd web && bun run lint", "cd web && bun install && bun run lint")
}
