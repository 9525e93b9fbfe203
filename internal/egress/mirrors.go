package egress

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	toolTimeout  = 10 * time.Second
	systemBundle = "/etc/ssl/certs/ca-certificates.crt"
)

// Mirrors is where the operator's own package managers fetch from.
type Mirrors struct {
	Env      map[string]string // variables that point setup there, without credentials
	Hosts    []string          // "host:port", for Rules.Trusted
	CABundle string            // the file of certificates they trust, or "" for the system's
}

// OperatorMirrors asks go, npm and pip for their settings. Whatever they
// name is in Hosts, since the operator's resolver may map it to a private cache.
func OperatorMirrors(ctx context.Context) Mirrors {
	ctx, cancel := context.WithTimeout(ctx, toolTimeout)
	defer cancel()
	var goEnv, npm, pip map[string]string
	var wg sync.WaitGroup
	wg.Go(func() { goEnv = settings(ctx, "go", "env") })
	wg.Go(func() { npm = settings(ctx, "npm", "config", "get", "registry", "cafile") })
	wg.Go(func() { pip = settings(ctx, "pip3", "config", "list") })
	wg.Wait()

	m := Mirrors{Env: map[string]string{}}
	m.addGo(func(name string) string { return cmp.Or(os.Getenv(name), goEnv[name]) })
	m.addNode(cmp.Or(os.Getenv("npm_config_registry"), os.Getenv("NPM_CONFIG_REGISTRY"), npm["registry"]))
	m.addPython(pip)
	m.set(m.trust(os.Getenv("RUSTUP_DIST_SERVER")), "RUSTUP_DIST_SERVER")
	slices.Sort(m.Hosts)
	m.Hosts = slices.Compact(m.Hosts)

	for _, file := range []string{
		os.Getenv("SSL_CERT_FILE"), pipSetting(pip, "cert"), os.Getenv("REQUESTS_CA_BUNDLE"),
		npm["cafile"], os.Getenv("CARGO_HTTP_CAINFO"), os.Getenv("NODE_EXTRA_CA_CERTS"),
	} {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && file != systemBundle {
			m.CABundle = file
			break
		}
	}
	return m
}

// settings reads a tool's name=value lines.
func settings(ctx context.Context, tool string, args ...string) map[string]string {
	cmd := exec.CommandContext(ctx, tool, args...)
	cmd.Dir = "/" // the working folder may be a checkout, whose .npmrc is not the operator's word
	cmd.Env = append(os.Environ(), "GOTOOLCHAIN=local", "npm_config_update_notifier=false")
	cmd.WaitDelay = time.Second
	out, _ := cmd.Output()
	values := map[string]string{}
	for line := range strings.Lines(string(out)) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok {
			values[name] = strings.Trim(value, `'"`)
		}
	}
	return values
}

func (m *Mirrors) addGo(setting func(string) string) {
	var list string
	for _, entry := range regexp.MustCompile(`([^,|\s]+)\s*([,|]?)`).FindAllStringSubmatch(setting("GOPROXY"), -1) {
		proxy, separator := entry[1], entry[2]
		if proxy != "direct" && proxy != "off" {
			proxy = m.trust(withScheme(proxy))
		}
		if proxy != "" {
			list += proxy + separator
		}
	}
	m.set(strings.TrimRight(list, ",|"), "GOPROXY")

	// GOSUMDB is "off" or "name[+key] [url]".
	switch sumdb := strings.Fields(setting("GOSUMDB")); {
	case len(sumdb) > 1:
		m.set(strings.TrimSpace(sumdb[0]+" "+m.trust(sumdb[1])), "GOSUMDB")
	case len(sumdb) == 0:
	case sumdb[0] == "off":
		m.set("off", "GOSUMDB")
	default:
		name, _, _ := strings.Cut(sumdb[0], "+")
		m.trust(withScheme(name))
		m.set(sumdb[0], "GOSUMDB")
	}
	m.set(cmp.Or(setting("GONOSUMDB"), setting("GOPRIVATE")), "GONOSUMDB")
}

func (m *Mirrors) addNode(registry string) {
	registry = strings.TrimSuffix(m.trust(registry), "/")
	m.set(registry, "npm_config_registry", "pnpm_config_registry", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY")
}

func (m *Mirrors) addPython(pip map[string]string) {
	index := m.trust(cmp.Or(pipSetting(pip, "index-url"), os.Getenv("UV_DEFAULT_INDEX"), os.Getenv("UV_INDEX_URL")))
	m.set(index, "PIP_INDEX_URL", "UV_INDEX_URL")
	var extra []string
	for address := range strings.FieldsSeq(pipSetting(pip, "extra-index-url")) {
		if address = m.trust(address); address != "" {
			extra = append(extra, address)
		}
	}
	m.set(strings.Join(extra, " "), "PIP_EXTRA_INDEX_URL", "UV_EXTRA_INDEX_URL")
	m.set(strings.TrimSpace(pipSetting(pip, "trusted-host")), "PIP_TRUSTED_HOST")
}

func pipSetting(pip map[string]string, name string) string {
	variable := "PIP_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	value := cmp.Or(os.Getenv(variable), pip["install."+name], pip["global."+name])
	return strings.ReplaceAll(value, `\n`, " ") // how pip prints a value of several lines
}

// trust notes the host of a web address, and returns the address without the
// parts that hold credentials. Anything else, such as a folder, gives "".
func (m *Mirrors) trust(address string) string {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	m.Hosts = append(m.Hosts, net.JoinHostPort(canonical(u.Hostname()), portOf(u)))
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}

func (m *Mirrors) set(value string, names ...string) {
	if value == "" {
		return
	}
	for _, name := range names {
		m.Env[name] = value
	}
}

func withScheme(address string) string {
	if strings.Contains(address, "://") {
		return address
	}
	return "https://" + address
}
