package git

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// UseLFS tells a mirror where its Git LFS objects are. The token may be empty. Call it before r is shared.
// A repository's .lfsconfig is never followed, since a pull request could point it at any address.
func (r *Repo) UseLFS(cloneURL string, token func(context.Context) (string, error)) {
	r.findLFSServer = func(ctx context.Context) (lfsServer, error) {
		server := lfsServer{url: lfsURL(cloneURL)}
		secret, err := token(ctx)
		if secret != "" {
			server.authorization = "Basic " + basicAuth(secret)
		}
		return server, err
	}
}

func (r *Repo) lfsServer(ctx context.Context) (server lfsServer, err error) {
	if r.findLFSServer != nil {
		server, err = r.findLFSServer(ctx)
	} else {
		server, err = r.localLFSServer(ctx)
	}
	server.stall = r.limits.stall
	return server, err
}

var sshURL = regexp.MustCompile(`^(?:ssh://(?:[^@/]+@)?([^:/]+)(?::\d+)?/|[^@/:]+@([^:/]+):/?)`)

// lfsURL derives a server's address from a remote's, as Git LFS does.
func lfsURL(remote string) string {
	remote = sshURL.ReplaceAllString(remote, "https://$1$2/")
	return strings.TrimSuffix(strings.TrimSuffix(remote, "/"), ".git") + ".git/info/lfs"
}

// localLFSServer is that of a local clone's remote, with the user's credentials for it.
func (r *Repo) localLFSServer(ctx context.Context) (lfsServer, error) {
	errNoServer := errors.New("this repository lacks it; run git lfs fetch")
	remote, err := r.openRemote(ctx)
	if err != nil {
		return lfsServer{}, errNoServer
	}
	defer remote.close()
	rewritten, err := remote.command(ctx, "ls-remote", "--get-url", remoteName).output(r.limits.text)
	if err != nil {
		return lfsServer{}, err
	}
	configured := cmp.Or(r.setting(ctx, "lfs.url"), r.setting(ctx, "remote."+remote.name+".lfsurl"))
	address := cmp.Or(strings.TrimSuffix(configured, "/"), lfsURL(strings.TrimSpace(string(rewritten))))
	if !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://") {
		return lfsServer{}, errNoServer
	}
	return lfsServer{url: address, authorization: remote.authorization(ctx, address)}, nil
}

// authorization is what git would send to an address, or "" if the user has no credentials for it.
func (m *localRemote) authorization(ctx context.Context, address string) string {
	if name, value, _ := strings.Cut(m.header(ctx, address), ":"); strings.EqualFold(name, "Authorization") {
		return strings.TrimSpace(value)
	}
	c := m.command(ctx, "credential", "fill")
	c.Env = append(c.Env, "GIT_ASKPASS=") // a public repository needs no password, so never ask for one
	c.Stdin = strings.NewReader("url=" + address + "\n")
	out, err := c.output(m.repo.limits.text)
	if err != nil {
		return ""
	}
	fields := map[string]string{}
	for line := range strings.SplitSeq(string(out), "\n") {
		name, value, _ := strings.Cut(line, "=")
		fields[name] = value
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(fields["username"]+":"+fields["password"]))
}
