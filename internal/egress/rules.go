// Package egress is the only way out of a sandbox: an HTTP proxy that lets
// through what its rules allow, and the package mirrors that setup may use.
package egress

import (
	"net"
	"slices"
	"strings"
)

// Rules say where a proxy connects. The zero value allows nothing. A name is
// "host" for any port or "host:port"; "*.host" stands for every subdomain.
type Rules struct {
	Public  bool     // any public address
	Hosts   []string // these names, at public addresses only
	Trusted []string // these names, even at private addresses
	Logins  *Logins  // added to downloads from the registries that they are for
}

// Trusts reports whether a host may be reached even at a private address.
func (r Rules) Trusts(host, port string) bool { return listed(r.Trusted, host, port) }

func listed(names []string, host, port string) bool {
	host = canonical(host)
	return host != "" && slices.ContainsFunc(names, func(name string) bool {
		name = strings.TrimSpace(name)
		if h, p, err := net.SplitHostPort(name); err == nil {
			if p != port {
				return false
			}
			name = h
		}
		name = canonical(name)
		if parent, ok := strings.CutPrefix(name, "*."); ok {
			return strings.HasSuffix(host, "."+parent)
		}
		return name == host
	})
}

func canonical(host string) string {
	return strings.TrimSuffix(strings.ToLower(strings.Trim(host, "[]")), ".")
}
