package egress

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// lookupTimeout is short, since a host behind a proxy may have no resolver that answers.
const lookupTimeout = 2 * time.Second

// reservedRanges are not routed on the internet, or wrap an IPv4 address.
var reservedRanges = []string{
	"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "2001::/32", "2002::/16",
}

var (
	// A domain has a dot and ends in letters. A proxy would read names such as 127.1 and 0x7f000001 as addresses.
	domainName    = regexp.MustCompile(`^([\w-]+\.)+([a-z]+|xn--[a-z\d-]+)$`)
	privateDomain = regexp.MustCompile(
		`\.(localhost|localdomain|local|internal|intranet|private|corp|home|lan|arpa|svc)$`)
)

func isPublic(ip netip.Addr) bool {
	ip = ip.Unmap()
	in := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(ip) }
	global := ip.IsGlobalUnicast() && (ip.Is4() || in("2000::/3"))
	return global && !ip.IsPrivate() && !slices.ContainsFunc(reservedRanges, in)
}

// requirePublicName is for a host that the operator's proxy will resolve by itself. Often only that proxy can.
// So a name that has no address here passes, unless its form shows that it is private.
func (t *Transport) requirePublicName(ctx context.Context, host string) error {
	if ip, err := netip.ParseAddr(host); err == nil && isPublic(ip) {
		return nil
	}
	if !domainName.MatchString(host) || privateDomain.MatchString(host) {
		return notPublic(host)
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses, _ := t.lookUp(ctx, "ip", host)
	if slices.ContainsFunc(addresses, func(ip netip.Addr) bool { return !isPublic(ip) }) {
		return notPublic(host)
	}
	return nil
}
