package egress

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

const password = "not-a-real-password"

func writeHome(t *testing.T, files map[string]string) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for name, text := range files {
		name = filepath.Join(home, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600))
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestWhichRequestsGetALogin(t *testing.T) {
	operator(t, map[string]string{
		"go":   "GOPROXY='https://go.example/mod'\n",
		"pip3": "global.index-url='https://py:p%40ss@py.example/simple'\n",
	})
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	t.Setenv("TOKEN", "from-env")
	t.Setenv("UV_INDEX_MY_UV_USERNAME", "uv")
	t.Setenv("UV_INDEX_MY_UV_PASSWORD", "eight")
	t.Setenv("UV_INDEX", "one=https://a:^|%@lab.example/1/simple https://b:nine@lab.example/2/simple")
	t.Setenv("npm_config_//env.example/:_authToken", "set")
	writeHome(t, map[string]string{
		".npmrc": "@acme:registry=https://npm.example/a/\n//npm.example/a/:_authToken=${TOKEN}\r\n" +
			"//npm.example/a/b/:_auth = \"" + encode("b:two") + "\"\n; //old.example/:_authToken=old\n" +
			"//lan.example:4873/:username=c\n//lan.example:4873/:_password=" + encode("three") + "\n" +
			"@tls:registry=https://tls.example:4873\n//tls.example:4873/:_authToken=six ; until May\n",
		".yarnrc.yml": "npmScopes:\n  y: {npmRegistryServer: 'https://yarn.example/y', npmAuthToken: '${TOKEN}'}\n" +
			"npmRegistries:\n  //yarn.example/z: {npmAuthIdent: 'z:${UNSET:-seven}'}\n",
		".config/uv/uv.toml": "\ufeff[[index]]\nname = 'my-uv'\nurl = 'https://uv.example/simple'\nexplicit = true\n",
		".netrc": "machine go.example\n login go\n password four\nmachine code.example login me password mine\n" +
			"machine listed.example login l password \"fi ve\"\ndefault login any password thing\n",
		".m2/settings.xml": "<settings><mirrors><mirror><id>m</id><url>https://mvn.example/all</url>" +
			"<mirrorOf>*</mirrorOf></mirror></mirrors><servers><server><id>m</id>" +
			"<username>m</username><password>${env.TOKEN}</password></server></servers></settings>",
	})
	m := OperatorMirrors(t.Context(), "listed.example", "other.example")
	for request, want := range map[string]string{
		"GET https://npm.example/a/@acme%2fdep":        "Bearer from-env",
		"HEAD https://NPM.example:443/a/dep":           "Bearer from-env",
		"GET https://npm.example/a/b/dep":              "Basic " + encode("b:two"),
		"GET http://lan.example:4873/dep":              "Basic " + encode("c:three"),
		"GET https://env.example/dep":                  "Bearer set",
		"GET https://py.example/simple/dep/":           "Basic " + encode("py:p@ss"),
		"GET https://py.example/files/dep.whl":         "Basic " + encode("py:p@ss"),
		"GET https://go.example/mod/a.example/@v/list": "Basic " + encode("go:four"),
		"GET https://listed.example/x":                 "Basic " + encode("l:fi ve"),
		"GET https://mvn.example/all/a.pom":            "Basic " + encode("m:from-env"),
		"GET https://tls.example:4873/dep":             "Bearer six",
		"GET https://yarn.example/y/dep":               "Bearer from-env",
		"GET https://yarn.example/z/dep":               "Basic " + encode("z:seven"),
		"GET https://uv.example/simple/dep/":           "Basic " + encode("uv:eight"),
		"GET https://lab.example/1/dep-1.0.tar.gz":     "Basic " + encode("a:^|%"),
		"GET https://lab.example/2/dep-1.0.tar.gz":     "Basic " + encode("b:nine"),
		"GET https://lab.example/backup.zip":           "",
		"GET https://lab.example/g/-/archive/g-1.zip":  "",
		"GET http://tls.example:4873/dep":              "",
		"PUT https://npm.example/a/dep":                "",
		"TRACE https://npm.example/a/dep":              "",
		"GET http://npm.example/a/dep":                 "",
		"GET http://npm.example:443/a/dep":             "",
		"GET https://npm.example:8443/a/dep":           "",
		"GET https://npm.example/a/-/npm/v1/tokens":    "",
		"GET https://npm.example/admin":                "",
		"GET https://npm.example/a/%2e%2e/admin":       "",
		"GET https://npm.example.other.example/a/dep":  "",
		"GET https://old.example/dep":                  "",
		"GET https://code.example/private/archive.zip": "",
		"GET https://other.example/x":                  "",
	} {
		method, address, _ := strings.Cut(request, " ")
		got := ""
		if login := m.Logins.forRequest(newRequest(t, method, address)); login != nil {
			got = login.header
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", request, got, want)
		}
	}
	if got := m.Env["npm_config_@acme:registry"]; got != "https://npm.example/a/" {
		t.Errorf("the scope's registry is %q", got)
	}
}

func TestRegistryCannotGiveTheLoginAway(t *testing.T) {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, got, _ := r.BasicAuth(); got != password || r.Header.Get("Range") != "" {
			http.Error(w, "", http.StatusUnauthorized)
			return
		}
		w.Header().Set("X-Echo", r.Header.Get("Authorization"))
		w.Header().Set("Set-Cookie", "session=1")
		fmt.Fprint(w, "welcome ", password, r.Header)
	})
	for _, registry := range []*httptest.Server{httptest.NewServer(echo), httptest.NewTLSServer(echo)} {
		defer registry.Close()
		operator(t, nil)
		t.Setenv("PIP_INDEX_URL", strings.Replace(registry.URL, "//", "//me:"+password+"@", 1))
		ask := func() string {
			m := OperatorMirrors(t.Context())
			_, socket := start(t, Rules{Trusted: m.Hosts, Logins: m.Logins})
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(m.Logins.Authority)
			request := newRequest(t, http.MethodGet, registry.URL+"/dep")
			request.Header.Set("Range", "bytes=0-9")
			return get(socket, &tls.Config{RootCAs: roots}, request)
		}
		if registry.TLS != nil {
			if got := ask(); !strings.Contains(got, "unknown authority") {
				t.Errorf("a registry that nobody vouches for gave %s", got)
			}
			certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: registry.Certificate().Raw})
			writeHome(t, map[string]string{"ca": string(certificate)})
			t.Setenv("PIP_CERT", os.Getenv("HOME")+"/ca")
		}
		got := ask()
		shows := func(text string) bool { return strings.Contains(got, text) }
		if !shows("welcome ***") || shows(password) || shows(basicCredential("me", password)) || shows("session") {
			t.Errorf("got %s", got)
		}
	}
}

func TestSecretIsMaskedAcrossReads(t *testing.T) {
	text := "a" + password + password + "b" + password[:5]
	response := &http.Response{Body: io.NopCloser(iotest.OneByteReader(strings.NewReader(text)))}
	if err := (&login{secrets: []string{password}}).maskIn(response); err != nil {
		t.Fatal(err)
	}
	want := "a" + strings.Repeat("*", 2*len(password)) + "b" + password[:5]
	if err := iotest.TestReader(response.Body, []byte(want)); err != nil {
		t.Error(err)
	}
}
