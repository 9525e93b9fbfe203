package egress

import (
	"context"
	"math"
	"net"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

const toolTimeout = 10 * time.Second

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
	for _, name := range setupHosts {
		name = strings.TrimSpace(name)
		m.logIn("//"+name, m.netrc[canonical((&url.URL{Host: name}).Hostname())])
	}
	host.Certificates(math.MaxInt, os.Getenv("SSL_CERT_FILE"))
	for i, l := range ecosystem.All {
		if l.Mirror.Configure != nil {
			l.Mirror.Configure(host, settings[i])
		}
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
	return content
}

func isOwnBundle(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular() && file != SystemBundle
}

// AskHost returns what one of the host's own tools prints, or "" if it is not installed.
func AskHost(ctx context.Context, command ...string) string {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = "/" // the working folder may be a checkout, whose settings are not the operator's
	cmd.Env = os.Environ()
	for name, value := range ecosystem.Env(lang.OnHost) {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.WaitDelay = time.Second
	out, _ := cmd.Output()
	return strings.TrimSpace(string(out))
}

// parseSettings reads name=value lines.
func parseSettings(text string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok {
			values[name] = strings.Trim(value, `'"`)
		}
	}
	return values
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
	plain := (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
	m.logIn(plain, account)
	return plain
}

func webAddress(address string) *url.URL {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil
	}
	return u
}

// logIn takes an address with no scheme for HTTPS. It is for plain HTTP too if it has a port, or if a mirror uses that.
func (m *mirrorFinder) logIn(address string, account lang.Account) {
	if account == (lang.Account{}) {
		return
	}
	if strings.HasPrefix(address, "//") {
		plain := webAddress("http:" + address)
		hasOwnPort := plain != nil && plain.Port() != "" && plain.Port() != "443"
		if hasOwnPort || (plain != nil && listed(m.Hosts, plain.Hostname(), "80")) {
			m.logIn(plain.String(), account)
		}
		address = "https:" + address
	}
	if u := webAddress(address); u != nil {
		m.Hosts = append(m.Hosts, net.JoinHostPort(canonical(u.Hostname()), portOf(u)))
		// Of two for one address the later wins, so that a tool's own setting outranks .netrc.
		m.logins = slices.Insert(m.logins, 0, newLogin(u, account))
	}
}

func (m *mirrorFinder) set(value string, names ...string) {
	if value == "" {
		return
	}
	for _, name := range names {
		m.Env[name] = value
	}
}
