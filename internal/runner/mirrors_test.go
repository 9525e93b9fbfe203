package runner_test

import (
	"archive/zip"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/runner"
)

func zipped(files map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		archive := zip.NewWriter(w)
		defer archive.Close()
		for _, name := range slices.Sorted(maps.Keys(files)) { // locks record an archive's hash
			if file, err := archive.Create(name); err == nil {
				fmt.Fprint(file, files[name])
			}
		}
	}
}

func page(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, text)
	}
}

func TestDetectedSetupUsesTheOperatorsMirrors(t *testing.T) {
	const wheel = "dep-1.0-py3-none-any.whl"
	mux := http.NewServeMux()
	mux.Handle("/example.com/dep/@v/v1.0.0.info", page(`{"Version": "v1.0.0"}`))
	mux.Handle("/example.com/dep/@v/v1.0.0.mod", page("module example.com/dep\n"))
	mux.Handle("/example.com/dep/@v/v1.0.0.zip", zipped(map[string]string{"example.com/dep@v1.0.0/dep.go": "package dep\n"}))
	mux.Handle("/simple/dep/", page(`<a href="/`+wheel+`">`+wheel+`</a>`))
	mux.Handle("/"+wheel, zipped(map[string]string{
		"dep.py": "", "dep-1.0.dist-info/RECORD": "",
		"dep-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n",
		"dep-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
	}))
	mirror := httptest.NewServer(mux)
	defer mirror.Close()
	t.Setenv("GOPROXY", mirror.URL)
	t.Setenv("GOSUMDB", "off")
	t.Setenv("PIP_INDEX_URL", mirror.URL+"/simple")
	t.Setenv("PIP_EXTRA_INDEX_URL", mirror.URL+"/simple")

	verdict := attempt{
		edits: edits{add("api/go.mod", "module api\ngo 1.21\nrequire example.com/dep v1.0.0\n"), add("requirements.txt", "dep\n")},
		handoff: block("verification:", "- {run: python3 -c 'import dep', result: passed}",
			"- {run: cd api && go list -mod=mod example.com/dep, result: passed}"),
	}.verify(t, newRunner(t, runner.Options{}), "node", nil)
	if verdict.Outcome != checks.Pass {
		t.Errorf("findings: %+v", verdict.Findings)
	}
}
