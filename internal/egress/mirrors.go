package egress

import (
	"bytes"
	"context"
	"math"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// toolTimeout is long, since the settings of a tool that a busy machine has delayed would be lost until a restart.
const toolTimeout = time.Minute

// SystemBundle is the system's file of trusted certificates.
const SystemBundle = "/etc/ssl/certs/ca-certificates.crt"

// Mirrors is where the operator's own package managers fetch from.
type Mirrors struct {
	Env      map[string]string // variables that point setup there, without credentials
	Hosts    []string          // "host:port", for Rules.Trusted
	CABundle string            // the file of certificates they trust, or "" for the system's
	Logins   *Logins           // nil if they have no credentials
}

// A mirrorFinder collects what the languages say of the operator's settings.
type mirrorFinder struct {
	Mirrors
	netrc     map[string]lang.Account
	logins    []login
	rootFiles []string
	// schemes has the scheme that a mirror's URL gives to each host and port.
	schemes map[string]string
}

// OperatorMirrors asks each package manager for its settings. Every host that they
// name is in Hosts, since the operator's resolver may map it to a private cache.
// Of the operator's .netrc, only the entries for those hosts and for setupHosts are used.
func OperatorMirrors(ctx context.Context, setupHosts ...string) Mirrors {
	ctx, cancel := context.WithTimeout(ctx, toolTimeout)
	defer cancel()
	settings := make([]map[string]string, len(ecosystem.All))
	var queries sync.WaitGroup
	for i, l := range ecosystem.All {
		if l.Mirror.Query != nil {
			queries.Go(func() { settings[i] = parseSettings(AskHost(ctx, l.Mirror.Query...)) })
		}
	}
	queries.Wait()

	m := &mirrorFinder{Mirrors: Mirrors{Env: map[string]string{}}, netrc: readNetrc()}
	m.schemes = map[string]string{}
	bundlePriority := -1
	host := lang.Host{
		Getenv: os.Getenv, Environ: os.Environ(), ReadFile: readFile, Trust: m.trust, LogIn: m.logIn, Set: m.set,
	}
	host.Certificates = func(priority int, files ...string) {
		m.rootFiles = append(m.rootFiles, files...)
		if i := slices.IndexFunc(files, isOwnBundle); i >= 0 && priority > bundlePriority {
			m.CABundle = files[i]
			bundlePriority = priority
		}
	}
	host.Certificates(math.MaxInt, os.Getenv("SSL_CERT_FILE"))
	for i, l := range ecosystem.All {
		if l.Mirror.Configure != nil {
			l.Mirror.Configure(host, settings[i])
		}
	}
	// The first of two for one address wins. That is the later of the tools' own settings, and .netrc comes last.
	slices.Reverse(m.logins)
	for _, name := range setupHosts {
		name = strings.TrimSpace(name)
		m.logIn("//"+name, m.netrc[canonical((&url.URL{Host: name}).Hostname())])
	}
	if len(m.logins) > 0 {
		m.Logins, _ = newLogins(m.logins, m.rootFiles) // without them, setup shows the registry's refusal
	}
	slices.Sort(m.Hosts)
	m.Hosts = slices.Compact(m.Hosts)
	return m.Mirrors
}

func readFile(name string) []byte {
	content, _ := os.ReadFile(name) // without it, the defaults apply
	return bytes.TrimPrefix(content, []byte("\ufeff"))
}

func isOwnBundle(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular() && file != SystemBundle
}

// trust notes the host and the login of a web address, and returns the address
// without the parts that hold credentials. Anything else, such as a folder, gives "".
func (m *mirrorFinder) trust(address string) string {
	u := webAddress(address)
	if u == nil {
		return ""
	}
	account := m.netrc[canonical(u.Hostname())]
	if password, hasPassword := u.User.Password(); hasPassword || (u.User != nil && account.Password == "") {
		account = lang.Account{User: u.User.Username(), Password: password}
	}
	m.Hosts = append(m.Hosts, net.JoinHostPort(canonical(u.Hostname()), portOf(u)))
	m.schemes[addressOf(u)] = u.Scheme
	plain := (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
	m.logIn(plain, account)
	return plain
}

var userInfo = regexp.MustCompile(`^(\w+://)([^/?#]*)@`)

// webAddress takes a password as pip and npm do, even with characters that a URL should have escaped.
func webAddress(address string) *url.URL {
	address = strings.TrimSpace(address)
	var user *url.Userinfo
	if m := userInfo.FindStringSubmatch(address); m != nil {
		address = m[1] + address[len(m[0]):]
		name, password, hasPassword := strings.Cut(m[2], ":")
		user = url.User(unescape(name))
		if hasPassword {
			user = url.UserPassword(unescape(name), unescape(password))
		}
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil
	}
	u.User = user
	return u
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// logIn takes an address with no scheme for HTTPS, and also for plain HTTP if mayBePlain.
func (m *mirrorFinder) logIn(address string, account lang.Account) {
	if account == (lang.Account{}) {
		return
	}
	if strings.HasPrefix(address, "//") {
		if plain := webAddress("http:" + address); plain != nil && m.mayBePlain(plain) {
			m.logIn(plain.String(), account)
		}
		address = "https:" + address
	}
	if u := webAddress(address); u != nil {
		m.Hosts = append(m.Hosts, net.JoinHostPort(canonical(u.Hostname()), portOf(u)))
		m.logins = append(m.logins, newLogin(u, account))
	}
}

// mayBePlain goes by a mirror's URL, so that a script cannot have the login for HTTPS sent in the clear.
// A registry that only repositories name may be plain if it has a port of its own.
func (m *mirrorFinder) mayBePlain(u *url.URL) bool {
	if scheme, isNamed := m.schemes[addressOf(u)]; isNamed {
		return scheme == "http"
	}
	return u.Port() != "" && !strings.HasSuffix(u.Port(), "443")
}

func (m *mirrorFinder) set(value string, names ...string) {
	if value == "" {
		return
	}
	for _, name := range names {
		m.Env[name] = value
	}
}
