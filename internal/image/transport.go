package image

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"github.com/handoff-gate/handoff/internal/egress"
)

// PublicOnly is a transport that connects to public addresses, and to the
// trusted names ("host", "host:port" or "*.host") wherever they are. It checks
// the address being dialled, so redirects and token services are covered too.
func PublicOnly(trusted []string) http.RoundTripper {
	rules := egress.Rules{Trusted: trusted}
	return &http.Transport{
		ForceAttemptHTTP2:     true,
		TLSHandshakeTimeout:   10 * time.Second,
		ResponseHeaderTimeout: time.Minute,
		IdleConnTimeout:       30 * time.Second,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			dialer := net.Dialer{Timeout: 10 * time.Second}
			host, port, _ := net.SplitHostPort(address) // an empty host is never trusted
			if !rules.Trusts(host, port) {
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

// reservedRanges are not routed on the internet, or wrap an IPv4 address.
var reservedRanges = []string{
	"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "2001::/32", "2002::/16",
}

func isPublic(ip netip.Addr) bool {
	ip = ip.Unmap()
	in := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(ip) }
	global := ip.IsGlobalUnicast() && (ip.Is4() || in("2000::/3"))
	return global && !ip.IsPrivate() && !slices.ContainsFunc(reservedRanges, in)
}
