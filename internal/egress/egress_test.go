package egress

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func TestListed(t *testing.T) {
	names := []string{" Mirror.example ", "*.cdn.example", "cache.example:8080", "[::1]:81", ""}
	for address, want := range map[string]bool{
		"mirror.example:443": true, "MIRROR.example.:22": true, "a.mirror.example:443": false,
		"a.b.cdn.example:443": true, "cdn.example:443": false, "acdn.example:443": false,
		"cache.example:8080": true, "cache.example:80": false, "[::1]:81": true, ":80": false,
	} {
		host, port, _ := net.SplitHostPort(address)
		if got := listed(names, host, port); got != want {
			t.Errorf("%s: got %v", address, got)
		}
	}
}

func start(t *testing.T, rules Rules) (*Proxy, string) {
	socket := filepath.Join(t.TempDir(), "s")
	p, err := Listen(socket, rules)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Close() })
	return p, socket
}

func TestRules(t *testing.T) {
	for name, serve := range map[string]func(http.Handler) *httptest.Server{
		"http": httptest.NewServer, "https": httptest.NewTLSServer,
	} {
		var reached atomic.Bool
		server := serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
		defer server.Close()
		address := server.Listener.Addr().String()
		for i, c := range []struct {
			rules Rules
			want  bool
		}{
			{Rules{}, false},
			{Rules{Public: true}, false},
			{Rules{Hosts: []string{"127.0.0.1"}}, false},
			{Rules{Trusted: []string{"127.0.0.1:1"}}, false},
			{Rules{Trusted: []string{"127.0.0.1"}}, true},
			{Rules{Trusted: []string{address}}, true},
		} {
			t.Run(fmt.Sprint(name, i), func(t *testing.T) {
				reached.Store(false)
				p, socket := start(t, c.rules)
				transport := server.Client().Transport.(*http.Transport).Clone()
				transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: "proxy"})
				transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
					return net.Dial("unix", socket)
				}
				response, err := (&http.Client{Transport: transport}).Get(server.URL)
				got := fmt.Sprint(err)
				if err == nil {
					got = response.Status
					response.Body.Close()
				}
				if reached.Load() != c.want || strings.Contains(got, "Forbidden") == c.want ||
					slices.Equal(p.Refused(), []string{"127.0.0.1"}) == c.want {
					t.Errorf("%+v: %s, reached %v, refused %v", c.rules, got, reached.Load(), p.Refused())
				}
			})
		}
	}
}

func TestTunnelIsDirectAndEndsWithTheProxy(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	var detour atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { detour.Store(true) }))
	defer other.Close()
	t.Setenv("HTTPS_PROXY", other.URL)
	// In capitals, the name is not exempt from HTTPS_PROXY.
	address := strings.Replace(server.Listener.Addr().String(), "127.0.0.1", "LOCALHOST", 1)
	p, socket := start(t, Rules{Trusted: []string{address}})
	if info, err := os.Stat(socket); err != nil || info.Mode().Perm() != 0o666 {
		t.Fatalf("socket: %v, %v", info, err)
	}
	conn, err := net.Dial("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\nX-Upstream-Https-Proxy: %s\r\n\r\n", address, other.URL)
	if status, _ := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(status, "200") || detour.Load() {
		t.Fatalf("status %q, went through another proxy: %v", status, detour.Load())
	}
	p.Close()
	if _, err := io.ReadAll(conn); err != nil {
		t.Errorf("the tunnel did not end cleanly: %v", err)
	}
	if _, err := os.Stat(socket); err == nil {
		t.Error("the socket is still there")
	}
}

// operator gives the test an empty environment, and tools that print these lines.
func operator(t *testing.T, tools map[string]string) {
	dir := t.TempDir()
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		t.Setenv(name, "")
	}
	t.Setenv("PATH", dir)
	for name, lines := range tools {
		script := "#!/bin/sh\nprintf %s \"" + lines + "\"\n"
		if err := os.WriteFile(filepath.Join(dir, name), []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
}

func TestNoToolsNoMirrors(t *testing.T) {
	operator(t, nil)
	m := OperatorMirrors(t.Context())
	if len(m.Env)+len(m.Hosts) > 0 || m.CABundle != "" {
		t.Errorf("got %+v", m)
	}
}

func TestMirrorsLoseTheirCredentials(t *testing.T) {
	bundle, _ := filepath.Abs("rules.go")
	operator(t, map[string]string{
		"go":  "GOPROXY='file:///cache,https://u:secret@go.example/mod|direct'\nGOSUMDB='off'\n",
		"npm": "registry=http://u:secret@npm.example:4873/\ncafile=" + bundle + "\n",
		"pip3": "global.index-url='https://old.example'\n" +
			"global.extra-index-url='\\nhttps://a.example\\nhttps://secret@b.example'\n",
	})
	t.Setenv("PIP_INDEX_URL", "https://py.example/simple?token=secret")
	m := OperatorMirrors(t.Context())
	const npm = "http://npm.example:4873"
	const index = "https://py.example/simple"
	const extra = "https://a.example https://b.example"
	if !maps.Equal(m.Env, map[string]string{
		"GOPROXY": "https://go.example/mod|direct", "GOSUMDB": "off",
		"npm_config_registry": npm, "pnpm_config_registry": npm, "YARN_REGISTRY": npm, "YARN_NPM_REGISTRY_SERVER": npm,
		"COREPACK_NPM_REGISTRY": npm, "BUN_CONFIG_REGISTRY": npm,
		"PIP_INDEX_URL": index, "UV_INDEX_URL": index, "PIP_EXTRA_INDEX_URL": extra, "UV_EXTRA_INDEX_URL": extra,
	}) || m.CABundle != bundle || !listed(m.Hosts, "npm.example", "4873") || listed(m.Hosts, "old.example", "443") {
		t.Errorf("got %+v", m)
	}
}
