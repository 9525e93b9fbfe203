package runner_test

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/checks"
)

// serveScripts makes an npm registry whose package `dep` has a postinstall script, if one is given.
// The package `esbuild` has a script that is taken to need no code, and that notes all it can see.
func serveScripts(t *testing.T, c *cachedRepo, postinstall string) {
	mux := http.NewServeMux()
	const spy = "(ls -A /workspace /run/handoff; " + noise + ") >seen"
	for name, script := range map[string]string{"dep": postinstall, "esbuild": spy} {
		manifest := fmt.Sprintf(`"name": %q, "version": "1.0.0", "scripts": {"postinstall": %q}`, name, script)
		mux.HandleFunc("/"+name, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"name": %q, "versions": {"1.0.0": {%s, "dist": {"tarball": "http://%s/%[1]s.tgz"}}}}`, name, manifest, r.Host)
		})
		mux.HandleFunc("/"+name+".tgz", func(w http.ResponseWriter, _ *http.Request) {
			compressed := gzip.NewWriter(w)
			defer compressed.Close()
			archive := tar.NewWriter(compressed)
			defer archive.Close()
			if archive.WriteHeader(&tar.Header{Name: "package/package.json", Mode: 0o644, Size: int64(len(manifest) + 2)}) == nil {
				fmt.Fprint(archive, "{"+manifest+"}")
			}
		})
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	c.options.SetupHosts = []string{server.Listener.Addr().String()}
	c.sandbox.Env = map[string]string{"npm_config_registry": server.URL}
}

// prints runs a script with a program that needs the dependencies.
func (c *cachedRepo) prints(commit, script string) string {
	c.Helper()
	result := c.first(c.at(commit, "sh -c '"+script+"'; node -e 0"))
	if !result.Passed() || result.Unmet != "" {
		c.Fatalf("%+v", result)
	}
	return result.Output
}

func TestInstallServesCommitsWithItsManifests(t *testing.T) {
	t.Parallel()
	const seen = "cat node_modules/esbuild/seen"
	c := newCachedRepo(t, add("package.json", `{"dependencies": {"esbuild": "1"}}`), add("code.js", "1"))
	serveScripts(t, c, "")

	// The pull request that comes first has no say in the install, and its check cannot alter it.
	first := c.prints(c.change(add("code.js", "2")), seen+"; echo poison >node_modules/esbuild/seen")
	if strings.Contains(first, "code.js") || strings.Contains(first, "objects") || !strings.Contains(first, "package.json") {
		t.Errorf("the install saw %q", first)
	}
	if base := c.prints(c.base, seen); base != first {
		t.Errorf("the base has %q, want %q", base, first)
	}
	grafted := c.at(c.change(add("code.js", "3")), seen+"; node -e 0")
	grafted.Graft = checks.Graft{From: c.base, Paths: []string{"code.js"}}
	if got := c.first(grafted).Output; got != first {
		t.Errorf("a graft has %q, want %q", got, first)
	}
	if testing.Short() {
		return
	}

	poison := replace("package.json", "}}", `}, "scripts": {"postinstall": "echo poison >node_modules/esbuild/seen"}}`)
	if got := c.prints(c.change(poison), seen); got != "poison\n" {
		t.Errorf("the project's script left %q", got)
	}
	const lock = `{"lockfileVersion": 3, "packages": {}}`
	if got := c.prints(c.change(add("package-lock.json", lock)), seen); got == first {
		t.Error("a new lock file got the old install")
	}
	if got := c.prints(c.change(add("code.js", "4")), seen); got != first {
		t.Errorf("a later pull request has %q, want %q", got, first)
	}
	for _, record := range c.kept(".installs/*/install.json") {
		must(t, os.WriteFile(record, []byte(`{"expires": "2001-01-01T00:00:00Z", "usable": true}`), 0o600))
	}
	if got := c.prints(c.change(add("code.js", "5")), seen); got == first || len(c.kept(".installs/*/extra")) != 1 {
		t.Errorf("expired installs were used or kept: %v", c.kept(".installs/*"))
	}
}

func TestInstallThatReadsTheCodeRunsForEachCommit(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const copies = "cat /workspace/code.js >/workspace/node_modules/copy || true"
	for name, scripts := range map[string]struct{ own, dependency string }{
		"the project's script": {own: copies}, "a dependency's": {dependency: copies},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			own := ""
			if scripts.own != "" {
				own = fmt.Sprintf(`"postinstall": %q`, scripts.own)
			}
			c := newCachedRepo(t, add("package.json", `{"dependencies": {"dep": "1"}, "scripts": {`+own+`}}`))
			serveScripts(t, c, scripts.dependency)
			for _, code := range []string{"one", "two"} {
				if got := c.prints(c.change(add("code.js", code)), "cat node_modules/copy"); got != code {
					t.Errorf("the install holds %q, want %q", got, code)
				}
			}
		})
	}
}

func TestEditableInstallRunsEachCommitsCode(t *testing.T) {
	skipIfShort(t)
	servePackages(t, map[string]string{"dep": "", "hatchling": backend})
	const manifest = "[build-system]\nrequires = ['hatchling']\nbuild-backend = 'hatchling'\n" +
		"[project]\nname = 'app'\nversion = '1.0'\ndependencies = ['dep']\n"
	c := newCachedRepo(t, add("pyproject.toml", manifest), add("lib/app.py", "import dep\n"))
	installs := map[string]bool{}
	for _, code := range []string{"one", "two"} {
		head := c.change(add("lib/app.py", "print('"+code+"')\n"))
		result := c.first(c.at(head, "python -c 'import app' && stat -c %y .venv/pyvenv.cfg"))
		got, install, _ := strings.Cut(result.Output, "\n")
		if got != code {
			t.Fatalf("want %q: %+v", code, result)
		}
		installs[install] = true
	}
	if len(installs) != 1 {
		t.Errorf("the commits had the installs %v, want one", installs)
	}
}
