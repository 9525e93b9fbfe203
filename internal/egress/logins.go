package egress

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// minMaskedBytes keeps a password that is a common word from spoiling every answer that has the word.
const minMaskedBytes = 12

var (
	packageFile = regexp.MustCompile(`(\.tgz|\.whl|-\d[^/]*\.(tar\.(gz|bz2|xz)|zip))(\.metadata)?$`)
	// sourceArchive is what a code host, which may be a registry too, serves of a repository.
	sourceArchive = regexp.MustCompile(`/(repository/archive|-/archive/|archive/refs/)`)
)

// Logins are the operator's credentials for registries. They never enter a sandbox: its proxy adds them.
type Logins struct {
	all []login
	// Authority is the certificate, in PEM, that a sandbox must trust to reach those registries over TLS.
	Authority []byte
	serverTLS *tls.Config
	// roots verify the registries themselves.
	roots *x509.CertPool
}

// A login is for the addresses at and below one URL.
type login struct {
	registry *url.URL
	header   string
	// secrets are the forms in which a registry might repeat it.
	secrets []string
}

func newLogin(registry *url.URL, account lang.Account) login {
	if account.Token != "" {
		return login{registry: registry, header: "Bearer " + account.Token, secrets: []string{account.Token}}
	}
	credential := basicCredential(account.User, account.Password)
	l := login{registry: registry, header: "Basic " + credential, secrets: []string{credential}}
	// With no password, the name is a token.
	if password := cmp.Or(account.Password, account.User); len(password) >= minMaskedBytes {
		l.secrets = append(l.secrets, password, base64.RawStdEncoding.EncodeToString([]byte(password)))
	}
	return l
}

func basicCredential(user, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
}

// addressOf gives one name to the loopback, since some tools are made to ask for it by the other.
func addressOf(u *url.URL) string {
	host := canonical(u.Hostname())
	if host == "127.0.0.1" {
		host = "localhost"
	}
	return net.JoinHostPort(host, portOf(u))
}

// covers reports whether any login is for a host and port.
func (l *Logins) covers(u *url.URL) bool {
	isForIt := func(one login) bool { return addressOf(one.registry) == addressOf(u) }
	return l != nil && slices.ContainsFunc(l.all, isForIt)
}

// forRequest returns the login with the longest path that holds the request's, or nil. A package's file may be
// anywhere on the registry's host, as package managers allow. It gets the login whose path is nearest to its own.
func (l *Logins) forRequest(r *http.Request) (found *login) {
	if l == nil || !isDownload(r) {
		return nil
	}
	isPackageFile := packageFile.MatchString(r.URL.Path) && !sourceArchive.MatchString(r.URL.Path)
	best := -1
	for i, one := range l.all {
		if one.registry.Scheme != r.URL.Scheme || addressOf(one.registry) != addressOf(r.URL) {
			continue
		}
		folder := strings.TrimSuffix(one.registry.Path, "/") + "/"
		rest, isBelow := strings.CutPrefix(r.URL.Path+"/", folder)
		isAboutAccount := strings.HasPrefix(rest, "-/") // such as the list of its tokens
		rank := sharedLength(folder, r.URL.Path)
		if isBelow && !isAboutAccount {
			rank += len(r.URL.Path) // ahead of any that is only near
		} else if !isPackageFile {
			continue
		}
		if rank > best {
			found = &l.all[i]
			best = rank
		}
	}
	return found
}

func sharedLength(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// isDownload leaves out what could publish, and a path that the registry might read as another.
func isDownload(r *http.Request) bool {
	onlyReads := (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.ContentLength == 0
	name := r.URL.Path
	isPlain := !strings.ContainsAny(name, `\;%`) && (name == path.Clean(name) || name == path.Clean(name)+"/")
	return onlyReads && isPlain
}

// addTo drops most of the client's headers. With them, it could get the answer compressed or in pieces, past maskIn.
func (l *login) addTo(r *http.Request) {
	header := http.Header{"Authorization": {l.header}}
	for _, name := range []string{"Accept", "User-Agent", "If-None-Match", "If-Modified-Since"} {
		if values, ok := r.Header[name]; ok {
			header[name] = values
		}
	}
	if r.Header.Get("Accept-Encoding") == "identity" {
		header.Set("Accept-Encoding", "identity")
	}
	r.Header = header
	r.URL.Host = l.registry.Host
}
