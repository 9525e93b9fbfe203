package egress

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"
)

func TestIsPublic(t *testing.T) {
	for list, want := range map[string]bool{
		"203.0.113.7 ::ffff:203.0.113.7 2001:db8::1": true,
		"0.0.0.0 127.0.0.1 10.0.0.1 169.254.0.1 100.64.0.1 224.0.0.1 ::1 fd00::1 fe80::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::": false,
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
		"refused": "private.example mixed.example 10.0.0.7 [fd00::7] [::ffff:10.0.0.7] 0.0.0.0 167772167 10.7 0xa.0x7 " +
			"wiki wiki.internal a.localhost db.default.svc",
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

func TestOperatorsProxy(t *testing.T) {
	origin := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "tunnelled") }))
	defer origin.Close()
	var asked sync.Map
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(r.URL.Hostname(), true)
		if r.Header.Get("Proxy-Authorization") != "Basic "+basicCredential("me", "p@ss") {
			http.Error(w, "no account "+r.Header.Get("Proxy-Authorization"), http.StatusProxyAuthRequired)
		} else if r.Method != http.MethodConnect {
			fmt.Fprint(w, "forwarded")
		} else if far, err := net.Dial("tcp", origin.Listener.Addr().String()); err == nil {
			client, _ := acceptTunnel(w)
			relay(client, far)
		}
	}))
	defer upstream.Close()
	config := origin.Client().Transport.(*http.Transport).TLSClientConfig
	for _, c := range []struct{ account, address, want string }{
		{"me:p%40ss", "https://example.com/", "tunnelled"},
		{"me:p%40ss", "http://public.example/", "forwarded"},
		{"me:p%40ss", "https://private.example/", "Forbidden"},
		{"me:p%40ss", "http://private.example/", "Forbidden"},
		{"me:p%40ss", upstream.URL, "Forbidden"},
		{"me:wrong", "https://example.com/", "Forbidden"},
		{"me:wrong", "http://public.example/", "with status 407"},
	} {
		operator(t, nil)
		for _, name := range []string{"HTTPS_PROXY", "http_proxy"} {
			t.Setenv(name, strings.Replace(upstream.URL, "//", "//"+c.account+"@", 1))
		}
		p, socket := start(t, Rules{Public: true})
		p.transport.lookUp = lookUpByName
		got := get(socket, config, newRequest(t, http.MethodGet, c.address))
		if !strings.Contains(got, c.want) || strings.Contains(got, "Basic") {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	if _, wasAsked := asked.Load("private.example"); wasAsked {
		t.Error("a private name reached the operator's proxy")
	}
}
