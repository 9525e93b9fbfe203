package egress

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
	"time"

	"golang.org/x/net/http/httpproxy"
)

const (
	connectTimeout = 10 * time.Second
	idleTimeout    = 30 * time.Second
)

// A refusal is a connection that the rules, or the operator's proxy, do not allow.
type refusal struct{ host, reason string }

func (r refusal) Error() string { return r.host + " " + r.reason }

func notPublic(host string) error { return refusal{host, "is not at a public address"} }

// A Transport connects where its rules allow, through the proxy that the server's environment names, if any.
// It judges each connection, so redirects are covered too.
type Transport struct {
	rules           Rules
	proxyFor        func(*url.URL) (*url.URL, error)
	lookUp          func(ctx context.Context, network, host string) ([]netip.Addr, error)
	direct, proxied *http.Transport
}

// NewTransport reads HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
func NewTransport(rules Rules) *Transport {
	t := &Transport{rules: rules, proxyFor: httpproxy.FromEnvironment().ProxyFunc()}
	t.lookUp = net.DefaultResolver.LookupNetIP
	t.direct = t.newHTTPTransport()
	t.direct.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		return t.dialDirectly(ctx, address)
	}
	t.proxied = t.newHTTPTransport()
	t.proxied.DialContext = (&net.Dialer{Timeout: connectTimeout}).DialContext
	t.proxied.Proxy = func(r *http.Request) (*url.URL, error) { return t.upstreamFor(r.URL) }
	return t
}

func (t *Transport) newHTTPTransport() *http.Transport {
	return &http.Transport{
		ForceAttemptHTTP2:     true,
		TLSClientConfig:       t.clientTLS(),
		TLSHandshakeTimeout:   connectTimeout,
		ResponseHeaderTimeout: 5 * time.Minute, // a mirror may fetch a large file before it answers
		IdleConnTimeout:       idleTimeout,
		MaxIdleConnsPerHost:   32,
	}
}

func (t *Transport) clientTLS() *tls.Config {
	if t.rules.Logins == nil {
		return &tls.Config{}
	}
	return &tls.Config{RootCAs: t.rules.Logins.roots}
}

func (t *Transport) upstreamFor(u *url.URL) (*url.URL, error) {
	return t.proxyFor(&url.URL{Scheme: u.Scheme, Host: net.JoinHostPort(canonical(u.Hostname()), portOf(u))})
}

// route returns the operator's proxy for an address, or nil for none. The name is
// checked before any DNS lookup, so that a refused name reaches no resolver.
func (t *Transport) route(ctx context.Context, u *url.URL) (*url.URL, error) {
	host := canonical(u.Hostname())
	isTrusted := t.rules.Trusts(host, portOf(u))
	if !isTrusted && !t.rules.Public && !listed(t.rules.Hosts, host, portOf(u)) {
		return nil, refusal{host, "is not among the allowed hosts"}
	}
	upstream, err := t.upstreamFor(u)
	if err != nil || upstream == nil || isTrusted {
		return upstream, err
	}
	return upstream, t.requirePublicName(ctx, host)
}

// RoundTrip sends one request.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	upstream, err := t.route(r.Context(), r.URL)
	if err != nil {
		return nil, err
	}
	if upstream == nil {
		return t.direct.RoundTrip(r)
	}
	response, err := t.proxied.RoundTrip(r)
	if err == nil && response.StatusCode == http.StatusProxyAuthRequired {
		return nil, errors.Join(refusedUpstream(r.URL.Hostname(), response), response.Body.Close())
	}
	return response, err
}

// dial opens a connection for a tunnel.
func (t *Transport) dial(ctx context.Context, address string) (net.Conn, error) {
	upstream, err := t.route(ctx, &url.URL{Scheme: "https", Host: address})
	if err != nil {
		return nil, err
	}
	if upstream == nil {
		return t.dialDirectly(ctx, address)
	}
	conn, err := t.dialThrough(ctx, upstream, address)
	if err != nil {
		return nil, fmt.Errorf("connect through the server's proxy: %w", err)
	}
	return conn, nil
}

// dialDirectly checks the very address that is dialled, so a name cannot change its meaning in between.
func (t *Transport) dialDirectly(ctx context.Context, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: connectTimeout}
	host, port, _ := net.SplitHostPort(address) // an empty host is never trusted
	if !t.rules.Trusts(host, port) {
		dialer.Control = func(_, resolved string, _ syscall.RawConn) error {
			if to, err := netip.ParseAddrPort(resolved); err != nil || !isPublic(to.Addr()) {
				return notPublic(host)
			}
			return nil
		}
	}
	return dialer.DialContext(ctx, "tcp", address)
}

// CloseIdleConnections ends the connections that no request is using.
func (t *Transport) CloseIdleConnections() {
	t.direct.CloseIdleConnections()
	t.proxied.CloseIdleConnections()
}
