package golang

import (
	"cmp"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	proxyEntry  = regexp.MustCompile(`([^,|\s]+)\s*([,|]?)`)
	loopbackURL = regexp.MustCompile(`//(?:localhost|127\.0\.0\.1):(\d+)`)
)

func configureMirror(host lang.Host, goEnv map[string]string) {
	setting := func(name string) string { return cmp.Or(host.Getenv(name), goEnv[name]) }
	var proxies string
	for _, m := range proxyEntry.FindAllStringSubmatch(setting("GOPROXY"), -1) {
		proxy := m[1]
		if proxy != "direct" && proxy != "off" {
			proxy = host.Trust(withScheme(proxy))
		}
		if proxy != "" {
			proxies += proxy + m[2]
		}
	}
	host.Set(strings.TrimRight(proxies, ",|"), "GOPROXY")

	// GOSUMDB is "off" or "name[+key] [url]".
	switch sumdb := strings.Fields(setting("GOSUMDB")); {
	case len(sumdb) == 0:
	case len(sumdb) > 1:
		host.Set(strings.TrimSpace(sumdb[0]+" "+host.Trust(sumdb[1])), "GOSUMDB")
	case sumdb[0] == "off":
		host.Set("off", "GOSUMDB")
	default:
		name, _, _ := strings.Cut(sumdb[0], "+")
		host.Trust(withScheme(name))
		host.Set(sumdb[0], "GOSUMDB")
	}
	host.Set(cmp.Or(setting("GONOSUMDB"), setting("GOPRIVATE")), "GONOSUMDB")
}

func withScheme(address string) string {
	if strings.Contains(address, "://") {
		return address
	}
	return "https://" + address
}

// forceProxy writes the name in capitals, because Go never sends "localhost" or its address to a proxy.
func forceProxy(env map[string]string) (addresses []string) {
	proxies := env["GOPROXY"]
	for _, m := range loopbackURL.FindAllStringSubmatch(proxies, -1) {
		addresses = append(addresses, "localhost:"+m[1])
	}
	if len(addresses) > 0 {
		env["GOPROXY"] = loopbackURL.ReplaceAllString(proxies, "//LOCALHOST:$1")
	}
	return addresses
}
