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
	"strings"
	"time"

	"golang.org/x/net/proxy"
)

// tunnelTimeout covers our connection to the operator's proxy, and that proxy's own.
const tunnelTimeout = 30 * time.Second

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
		err = refusedUpstream((&url.URL{Host: address}).Hostname(), response)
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

// refusedUpstream keeps only the status, since the rest of the answer may name the operator's account.
func refusedUpstream(host string, response *http.Response) error {
	return refusal{host, fmt.Sprint("was refused by the server's proxy, with status ", response.StatusCode)}
}
