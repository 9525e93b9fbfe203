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
}

// OperatorMirrors asks each package manager for its settings. Every host that they
// name is in Hosts, since the operator's resolver may map it to a private cache.
func OperatorMirrors(ctx context.Context) Mirrors {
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

	m := &Mirrors{Env: map[string]string{}}
	bundlePriority := -1
	host := lang.Host{Getenv: os.Getenv, ReadFile: readFile, Trust: m.trust, Set: m.set}
	host.Certificates = func(priority int, files ...string) {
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
	slices.Sort(m.Hosts)
	m.Hosts = slices.Compact(m.Hosts)
	return *m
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

// trust notes the host of a web address, and returns the address without the
// parts that hold credentials. Anything else, such as a folder, gives "".
func (m *Mirrors) trust(address string) string {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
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
