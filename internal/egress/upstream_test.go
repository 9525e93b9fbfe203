package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

func TestIsPublic(t *testing.T) {
	for list, want := range map[string]bool{
		"203.0.113.7 ::ffff:203.0.113.7 2001:db8::1":                      true,
		"0.0.0.0 127.0.0.1 10.0.0.1 169.254.0.1 100.64.0.1 224.0.0.1":     false,
		"::1 fd00::1 fe80::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::": false,
	} {
		for address := range strings.FieldsSeq(list) {
			if isPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("%s: want %v", address, want)
			}
		}
	}
}

// lookUpByName stands in for DNS. It knows only the names that start with a word.
func lookUpByName(_ context.Context, _, host string) ([]netip.Addr, error) {
	public := netip.MustParseAddr("203.0.113.7")
	private := netip.MustParseAddr("10.0.0.7")
	known := map[string][]netip.Addr{"public": {public}, "private": {private}, "mixed": {public, private}}
	word, _, _ := strings.Cut(host, ".")
	if addresses := known[word]; addresses != nil {
		return addresses, nil
	}
	return nil, &net.DNSError{IsNotFound: true}
}

// It only asks for routes, and connects nowhere.
func TestFilterHoldsBehindTheOperatorsProxy(t *testing.T) {
	operator(t, nil)
	t.Setenv("HTTPS_PROXY", "http://proxy.example:3128")
	t.Setenv("NO_PROXY", ".near.example")
	transport := NewTransport(Rules{Public: true, Trusted: []string{"private.listed.example", "cache"}})
	transport.lookUp = lookUpByName
	for want, hosts := range map[string]string{
		"proxy":  "public.example unknown.example PUBLIC.example. 203.0.113.7 private.listed.example cache",
		"direct": "a.near.example localhost LOCALHOST 127.0.0.1", // dialDirectly judges these
		"refused": "private.example mixed.example 10.0.0.7 [fd00::7] [::ffff:10.0.0.7] 0.0.0.0 167772167 " +
			"10.7 0xa.0x7 wiki wiki.internal a.localhost db.default.svc",
	} {
		for host := range strings.FieldsSeq(hosts) {
			upstream, err := transport.route(t.Context(), &url.URL{Scheme: "https", Host: host})
			got := "direct"
			if err != nil {
				got = "refused"
			} else if upstream != nil {
				got = "proxy"
			}
			if got != want {
				t.Errorf("%s: %s (%v), want %s", host, got, err, want)
			}
		}
	}
}

// get asks through a proxy's socket, and returns the status, the headers and the body, or the error.
func get(socket string, config *tls.Config, request *http.Request) string {
	transport := &http.Transport{
		Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: "proxy"}), TLSClientConfig: config,
		DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) },
	}
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.Status, response.Header, string(body), err)
}

func newRequest(t *testing.T, method, address string) *http.Request {
	request, err := http.NewRequestWithContext(t.Context(), method, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	return request
}

// serveSOCKS answers as a SOCKS 5 proxy that needs an account, and connects every name to one address.
func serveSOCKS(client net.Conn, account, far string) {
	defer client.Close()
	read := func(n int) []byte {
		bytes := make([]byte, n)
		_, _ = io.ReadFull(client, bytes)
		return bytes
	}
	field := func() string { return string(read(int(read(1)[0]))) }
	read(1)
	field() // the ways to sign in
	fmt.Fprint(client, "\x05\x02")
	read(1)
	if field()+":"+field() != account {
		fmt.Fprint(client, "\x01\x01")
		return
	}
	fmt.Fprint(client, "\x01\x00")
	read(4)
	field() // the name
	read(2)
	if conn, err := net.Dial("tcp", far); err == nil {
		fmt.Fprint(client, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")
		relay(client, conn)
	}
}

// startProxies returns the URL of a proxy of each kind. All their tunnels lead to the origin.
func startProxies(t *testing.T, origin *httptest.Server) []string {
	far := origin.Listener.Addr().String()
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Host, "private") {
			t.Error("a private name reached the operator's proxy")
		}
		if r.Header.Get("Proxy-Authorization") != "Basic "+basicCredential("me", "p@ss") {
			http.Error(w, "no account "+r.Header.Get("Proxy-Authorization"), http.StatusProxyAuthRequired)
		} else if r.Method != http.MethodConnect {
			fmt.Fprint(w, "forwarded")
		} else if conn, err := net.Dial("tcp", far); err == nil {
			client, _ := acceptTunnel(w)
			relay(client, conn)
		}
	})
	plain := httptest.NewServer(handler)
	t.Cleanup(plain.Close)
	secure := httptest.NewUnstartedServer(handler)
	secure.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	secure.EnableHTTP2 = true
	secure.StartTLS()
	t.Cleanup(secure.Close)
	socks, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { socks.Close() })
	go func() {
		for client, err := socks.Accept(); err == nil; client, err = socks.Accept() {
			go serveSOCKS(client, "me:p@ss", far)
		}
	}()
	return []string{plain.URL, secure.URL, "socks5://" + socks.Addr().String()}
}

func TestOperatorsProxy(t *testing.T) {
	origin := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "tunnelled ", r.Header.Get("Authorization"))
	}))
	defer origin.Close()
	registry := newLogin(&url.URL{Scheme: "https", Host: "registry.example.com"}, lang.Account{Token: password})
	logins, err := newLogins([]login{registry}, nil)
	if err != nil {
		t.Fatal(err)
	}
	logins.roots.AddCert(origin.Certificate())
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(origin.Certificate())
	config.RootCAs.AppendCertsFromPEM(logins.Authority)
	operator(t, nil)
	for _, upstream := range startProxies(t, origin) {
		forwarded := "forwarded"
		wrongAccount := "status 407"
		if strings.HasPrefix(upstream, "socks5") {
			forwarded = "an HTTP request to an HTTPS server"
			wrongAccount = "authentication failed"
		}
		for _, c := range []struct{ account, address, want string }{
			{"me:p%40ss", "https://example.com/", "tunnelled"},
			{"me:p%40ss", "https://registry.example.com/", "tunnelled Bearer ***"},
			{"me:p%40ss", "http://public.example/", forwarded},
			{"me:p%40ss", "https://private.example/", "Forbidden"},
			{"me:p%40ss", "http://private.example/", "Forbidden"},
			{"me:p%40ss", origin.URL, "Forbidden"},
			{"me:wrong", "https://example.com/", wrongAccount},
			{"me:wrong", "https://registry.example.com/", wrongAccount},
			{"me:wrong", "http://public.example/", wrongAccount},
		} {
			for _, name := range []string{"HTTPS_PROXY", "http_proxy"} {
				t.Setenv(name, strings.Replace(upstream, "//", "//"+c.account+"@", 1))
			}
			p, socket := start(t, Rules{Public: true, Logins: logins})
			p.transport.lookUp = lookUpByName
			got := get(socket, config, newRequest(t, http.MethodGet, c.address))
			if c.want == wrongAccount {
				got = fmt.Sprint(p.Faults())
			}
			if !strings.Contains(got, c.want) || strings.Contains(got, "Basic") || strings.Contains(got, "wrong") {
				t.Errorf("%s, %+v: got %s", upstream, c, got)
			}
		}
	}
}

// It only asks for routes, and connects nowhere.
func TestProxySettings(t *testing.T) {
	operator(t, nil)
	const malformed = "HTTPS_PROXY must be"
	for _, c := range []struct{ proxy, noProxy, want string }{
		{"proxy.example:3128", "", "http://proxy.example:3128"},
		{"me:pw@proxy.example:3128", "", "@proxy.example:3128"},
		{"SOCKS5H://proxy.example", "", "socks5h://proxy.example"},
		{"http://proxy.example/", "other.example,example:8443", "http://proxy.example"},
		{"http://proxy.example", "localhost, .example", "<nil>"},
		{"http://proxy.example", "*.example", "<nil>"},
		{"http://proxy.example", "PUBLIC.example:443", "<nil>"},
		{"http://proxy.example", "*", "<nil>"},
		{"socks4://proxy.example", "", malformed},
		{"http://me:12/secret@proxy.example", "", malformed},
		{"http://me:secret#1@proxy.example", "", malformed},
		{"http://me:secret%@proxy.example", "", malformed},
		{"http://proxy.example:3128\r", "", malformed},
		{"http://proxy.example:3128\r", "example", "<nil>"},
	} {
		t.Setenv("HTTPS_PROXY", c.proxy)
		t.Setenv("no_proxy", c.noProxy)
		upstream, err := NewTransport(Rules{}).upstreamFor(&url.URL{Scheme: "https", Host: "public.example"})
		got := fmt.Sprint(upstream)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "secret") {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
