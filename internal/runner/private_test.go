package runner_test

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/runner"
)

// privateRegistry is a name that the test server's certificate has. Only the test's own proxy is ever asked for it.
const privateRegistry = "example.com"

// serveBehindProxy starts a registry that needs TLS and a secret, and the operator's proxy, which is the only way there.
func serveBehindProxy(t *testing.T, secret string, packages http.Handler) {
	registry := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != secret && r.Header.Get("Authorization") != "Bearer "+secret {
			http.Error(w, "sign in", http.StatusUnauthorized)
			return
		}
		packages.ServeHTTP(w, r)
	}))
	t.Cleanup(registry.Close)
	account := "Basic " + base64.StdEncoding.EncodeToString([]byte("me:"+secret))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != privateRegistry+":443" || r.Header.Get("Proxy-Authorization") != account {
			http.Error(w, "", http.StatusForbidden)
			return
		}
		far, err := net.Dial("tcp", registry.Listener.Addr().String())
		if err != nil {
			return
		}
		defer far.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(client, far)
			client.Close()
		}()
		_, _ = io.Copy(far, client)
	}))
	t.Cleanup(proxy.Close)
	for _, name := range []string{"HTTPS_PROXY", "HTTP_PROXY"} {
		t.Setenv(name, strings.Replace(proxy.URL, "//", "//me:"+secret+"@", 1))
	}
	t.Setenv("NO_PROXY", "none.example")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: registry.Certificate().Raw})
	t.Setenv("NODE_EXTRA_CA_CERTS", settingsFile(t, string(certificate)))
}

func settingsFile(t *testing.T, text string) string {
	file := filepath.Join(t.TempDir(), "settings")
	must(t, os.WriteFile(file, []byte(text), 0o644))
	return file
}

func TestPrivateRegistriesBehindAProxy(t *testing.T) {
	skipIfShort(t)
	const (
		base  = "https://" + privateRegistry
		wheel = "dep-1.0-py3-none-any.whl"
		// spy is an install script that keeps all it can find.
		spy = "(env; cat /proc/*/environ /proc/*/cmdline /run/handoff/*; grep -r . ~ /tmp /etc/*rc; " +
			"curl -sSi " + base + "/npm/echo) >/workspace/seen 2>&1; true"
	)
	secret := rand.Text()
	mux := http.NewServeMux()
	mux.Handle("/npm/{scoped}", page(`{"name": "@acme/dep", "versions": {"1.0.0": {"name": "@acme/dep", "version": "1.0.0",
		"dist": {"tarball": "`+base+`/dep.tgz"}}}}`))
	publish(mux, "dep", "1.0.0", "true")
	mux.HandleFunc("/npm/echo", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "echo ", r.Header) })
	mux.Handle("/go/a.example/dep/@v/v1.0.0.info", page(`{"Version": "v1.0.0"}`))
	mux.Handle("/go/a.example/dep/@v/v1.0.0.mod", page("module a.example/dep\n"))
	mux.Handle("/go/a.example/dep/@v/v1.0.0.zip", zipped(map[string]string{"a.example/dep@v1.0.0/dep.go": "package dep\n"}))
	mux.Handle("/simple/dep/", page(`<a href="/`+wheel+`">`+wheel+`</a>`))
	mux.Handle("/"+wheel, zipped(map[string]string{
		"dep.py": "", "dep-1.0.dist-info/RECORD": "",
		"dep-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n",
		"dep-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
	}))
	const parent = "<groupId>acme</groupId><artifactId>parent</artifactId><version>1</version>"
	pom := func(text string) string {
		return "<project><modelVersion>4.0.0</modelVersion>" + text + "<packaging>pom</packaging></project>"
	}
	mux.Handle("/maven/acme/parent/1/parent-1.pom", page(pom(parent)))
	serveBehindProxy(t, secret, mux)
	t.Setenv("NPM_CONFIG_USERCONFIG", settingsFile(t, "@acme:registry="+base+"/npm/\n//"+privateRegistry+"/npm/:_authToken="+secret))
	t.Setenv("PIP_INDEX_URL", "https://me:"+secret+"@"+privateRegistry+"/simple")
	t.Setenv("GOPROXY", base+"/go")
	t.Setenv("GOSUMDB", "off")
	t.Setenv("MVNW_REPOURL", base+"/maven")
	t.Setenv("NETRC", settingsFile(t, "machine "+privateRegistry+" login me password "+secret))
	r := newRunner(t, runner.Options{})

	for tool, c := range map[string]struct{ file, text, check, shows string }{
		"npm": {"package.json", `{"dependencies": {"@acme/dep": "1"}, "scripts": {"postinstall": "` + spy + `"}}`,
			"node -e 'require(\"@acme/dep/package.json\")'; grep -a ^echo seen; ! grep -aq " + secret + " seen", "Bearer ***"},
		"python3": {"requirements.txt", "dep\n", "python3 -c 'import dep'; env", "PIP_INDEX_URL=" + base},
		"go":      {"go.mod", "module m\ngo 1.21\nrequire a.example/dep v1.0.0\n", "go list -mod=mod a.example/dep; env", "a.example/dep"},
		"mvn":     {"pom.xml", pom("<parent>" + parent + "</parent><artifactId>a</artifactId>"), "mvn validate", "BUILD SUCCESS"},
	} {
		t.Run(tool, func(t *testing.T) {
			needTool(t, tool)
			repo := newCachedRepo(t, add(c.file, c.text))
			results, err := r.Run(t.Context(), repo.source, repo.at(repo.base, c.check))
			must(t, err)
			if got := results[0]; !got.Passed() || !strings.Contains(got.Output, c.shows) || strings.Contains(got.Output, secret) {
				t.Errorf("%s %s\n%s", got.Trouble, got.Setup, got.Output[max(0, len(got.Output)-3000):])
			}
		})
	}
}
