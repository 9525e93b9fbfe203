package github

import (
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
)

// A Reach says whether a GitHub can send webhooks to an address, as far as the address itself shows.
type Reach int

// The kinds of Reach.
const (
	Reachable Reach = iota
	// OnlyNearby is a private address, which an Enterprise Server on the same network can reach.
	OnlyNearby
	OutOfReach
)

// ReachOf takes GitHub's web address and the webhook's.
func ReachOf(githubURL, address string) Reach {
	from := hostOf(githubURL)
	to := hostOf(address)
	isOnInternet := from == "github.com" || strings.HasSuffix(from, ".ghe.com")
	switch {
	case !isPrivate(to):
		return Reachable
	case isOnInternet, IsLoopback(address) && !IsLoopback(githubURL):
		return OutOfReach
	}
	return OnlyNearby
}

// IsLoopback reports whether a URL leads to whichever machine opens it.
func IsLoopback(address string) bool {
	host := hostOf(address)
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || ip.IsLoopback() || ip.IsUnspecified()
}

// isPrivate reports whether a host clearly cannot be reached from the internet.
func isPrivate(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return !ip.IsGlobalUnicast() || ip.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(ip)
	}
	return slices.Contains([]string{"", ".localhost", ".local", ".internal", ".lan", ".arpa"}, path.Ext(host))
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
}
