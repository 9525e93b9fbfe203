package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"
)

// tunnelTimeout covers our connection to the operator's proxy, and that proxy's own.
const tunnelTimeout = 30 * time.Second

var proxySchemes = []string{"http", "https", "socks5", "socks5h"}

// operatorsProxies reads the environment. The library would ignore a malformed URL and connect directly, or take a
// part of its password for the host. So such a URL is replaced by one that upstreamFor refuses.
func operatorsProxies() func(*url.URL) (*url.URL, error) {
	config := httpproxy.FromEnvironment()
	for _, setting := range []*string{&config.HTTPSProxy, &config.HTTPProxy} {
		if *setting != "" && !isWellFormed(*setting) {
			*setting = "malformed://proxy"
		}
	}
	return config.ProxyFunc()
}

func isWellFormed(address string) bool {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	return err == nil && u.Hostname() != "" && !strings.Contains(u.Path+u.RawQuery+u.Fragment, "@")
}

// upstreamFor returns the operator's proxy for an address, or nil for none.
func (t *Transport) upstreamFor(u *url.URL) (*url.URL, error) {
	host := canonical(u.Hostname())
	upstream, err := t.proxyFor(&url.URL{Scheme: u.Scheme, Host: net.JoinHostPort(host, portOf(u))})
	if upstream != nil && !slices.Contains(proxySchemes, upstream.Scheme) {
		const problem = "%s_PROXY must be an http, https or socks5 URL, with any password percent-encoded"
		return nil, upstreamFault(host, fmt.Errorf(problem, strings.ToUpper(u.Scheme)))
	}
	return upstream, err
}

// dialThrough asks the operator's proxy for a tunnel. It gives the name, since such proxies allow hosts by name.
func (t *Transport) dialThrough(ctx context.Context, upstream *url.URL, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, tunnelTimeout)
	defer cancel()
	var dialer proxy.ContextDialer = &net.Dialer{}
	switch {
	case strings.HasPrefix(upstream.Scheme, "socks5"):
		return dialSOCKS(ctx, upstream, address)
	case upstream.Scheme == "https":
		dialer = &tls.Dialer{Config: t.clientTLS()}
	}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(upstream.Hostname(), portOf(upstream)))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address}
	request.Header = http.Header{}
	if user := upstream.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+basicCredential(user.Username(), password))
	}
	if err := request.Write(conn); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // The rest is the tunnel.
	if err == nil && response.StatusCode/100 != 2 {
		err = statusError(response)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return bufferedConn{conn, reader}, nil
}

func dialSOCKS(ctx context.Context, upstream *url.URL, address string) (net.Conn, error) {
	socks, err := proxy.FromURL(upstream, &net.Dialer{})
	if err != nil {
		return nil, err
	}
	return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", address)
}

// statusError keeps only the status, since the rest of the answer may name the operator's account.
func statusError(response *http.Response) error {
	return fmt.Errorf("it answered with status %d", response.StatusCode)
}

// upstreamFault leaves out the proxy's address, since a pull request may show the reason.
func upstreamFault(host string, err error) error {
	for {
		failed, ok := errors.AsType[*net.OpError](err)
		if !ok {
			break
		}
		err = failed.Err
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		err = errors.New("its name did not resolve")
	}
	return refusal{host, "is behind the server's proxy, and that failed: " + err.Error(), true}
}
