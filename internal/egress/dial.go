package egress

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	idleTimeout    = 30 * time.Second
)

// A refusal is a connection that was not made, for a reason that the sandbox cannot mend.
type refusal struct {
	host, reason string
	// isFault is set if the rules allow it, and the operator's proxy or certificates are the reason.
	isFault bool
}

func (r refusal) Error() string { return r.host + " " + r.reason }

func notPublic(host string) error { return refusal{host: host, reason: "is not at a public address"} }

// A Transport connects where its rules allow, through the proxy that the server's environment names, if any.
// It judges each connection, so redirects are covered too.
type Transport struct {
	rules    Rules
	proxyFor func(*url.URL) (*url.URL, error)
	lookUp   func(ctx context.Context, network, host string) ([]netip.Addr, error)
	// secure speaks TLS over dial. The other two carry plain HTTP, which a proxy takes without a tunnel.
	secure, direct, proxied *http.Transport
}

// NewTransport reads HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
func NewTransport(rules Rules) *Transport {
	t := &Transport{rules: rules, proxyFor: operatorsProxies(), lookUp: net.DefaultResolver.LookupNetIP}
	t.secure = t.newHTTPTransport(t.dial)
	t.secure.ForceAttemptHTTP2 = true
	t.direct = t.newHTTPTransport(t.dialDirectly)
	t.proxied = t.newHTTPTransport((&net.Dialer{Timeout: connectTimeout}).DialContext)
	t.proxied.Proxy = func(r *http.Request) (*url.URL, error) { return t.upstreamFor(r.URL) }
	return t
}

func (t *Transport) newHTTPTransport(dial func(context.Context, string, string) (net.Conn, error)) *http.Transport {
	return &http.Transport{
		DialContext:           dial,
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

// route returns the operator's proxy for an address, or nil for none. The name is
// checked before any DNS lookup, so that a refused name reaches no resolver.
func (t *Transport) route(ctx context.Context, u *url.URL) (*url.URL, error) {
	host := canonical(u.Hostname())
	isTrusted := t.rules.Trusts(host, portOf(u))
	if !isTrusted && !t.rules.Public && !listed(t.rules.Hosts, host, portOf(u)) {
		return nil, refusal{host: host, reason: "is not among the allowed hosts"}
	}
	upstream, err := t.upstreamFor(u)
	if err != nil || upstream == nil || isTrusted {
		return upstream, err
	}
	return upstream, t.requirePublicName(ctx, host)
}

// RoundTrip sends one request.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	host := r.URL.Hostname()
	if r.URL.Scheme == "https" {
		response, err := t.secure.RoundTrip(r)
		if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
			return nil, refusal{host, "has a certificate that the server does not trust: " + invalid.Err.Error(), true}
		}
		return response, err
	}
	upstream, err := t.route(r.Context(), r.URL)
	if err != nil {
		return nil, err
	}
	if upstream == nil {
		return t.direct.RoundTrip(r)
	}
	response, err := t.proxied.RoundTrip(r)
	if err != nil && r.Context().Err() == nil {
		return nil, upstreamFault(host, err)
	}
	if err == nil && response.StatusCode == http.StatusProxyAuthRequired {
		return nil, errors.Join(upstreamFault(host, statusError(response)), response.Body.Close())
	}
	return response, err
}

// dial opens a connection for a tunnel, or for TLS.
func (t *Transport) dial(ctx context.Context, network, address string) (net.Conn, error) {
	target := &url.URL{Scheme: "https", Host: address}
	upstream, err := t.route(ctx, target)
	if err != nil {
		return nil, err
	}
	if upstream == nil {
		return t.dialDirectly(ctx, network, address)
	}
	conn, err := t.dialThrough(ctx, upstream, address)
	if err != nil {
		return nil, upstreamFault(target.Hostname(), err)
	}
	return conn, nil
}

// dialDirectly checks the very address that is dialled, so a name cannot change its meaning in between.
func (t *Transport) dialDirectly(ctx context.Context, network, address string) (net.Conn, error) {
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
	return dialer.DialContext(ctx, network, address)
}

// CloseIdleConnections ends the connections that no request is using.
func (t *Transport) CloseIdleConnections() {
	t.secure.CloseIdleConnections()
	t.direct.CloseIdleConnections()
	t.proxied.CloseIdleConnections()
}
