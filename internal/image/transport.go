package image

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"
)

// PublicOnly is a transport that connects to public addresses, and to the
// trusted names ("host", "host:port" or "*.host") wherever they are. It judges
// the address being dialled, so redirects and token services are covered too.
func PublicOnly(trusted []string) http.RoundTripper {
	return &http.Transport{
		ForceAttemptHTTP2:     true,
		TLSHandshakeTimeout:   10 * time.Second,
		ResponseHeaderTimeout: time.Minute,
		IdleConnTimeout:       30 * time.Second,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			dialer := net.Dialer{Timeout: 10 * time.Second}
			if !isTrusted(trusted, address) {
				dialer.Control = func(_, resolved string, _ syscall.RawConn) error {
					if to, err := netip.ParseAddrPort(resolved); err != nil || !isPublic(to.Addr()) {
						return fmt.Errorf("%s is not at a public address", address)
					}
					return nil
				}
			}
			return dialer.DialContext(ctx, network, address)
		},
	}
}

func isTrusted(trusted []string, address string) bool {
	host, port, err := net.SplitHostPort(strings.ToLower(address))
	return err == nil && host != "" && slices.ContainsFunc(trusted, func(name string) bool {
		name = strings.ToLower(strings.TrimSpace(name))
		if h, p, err := net.SplitHostPort(name); err == nil && p == port {
			name = h
		}
		return name == host || strings.HasPrefix(name, "*.") && strings.HasSuffix(host, name[1:])
	})
}

func isPublic(ip netip.Addr) bool {
	ip = ip.Unmap()
	// Ranges that are not routed on the internet, or that wrap an IPv4 address.
	special := []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "2001::/32", "2002::/16"}
	return ip.IsGlobalUnicast() && !ip.IsPrivate() &&
		(ip.Is4() || netip.MustParsePrefix("2000::/3").Contains(ip)) &&
		!slices.ContainsFunc(special, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(ip) })
}
