package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// remoteName is what a localRemote is called in its scratch repository.
const remoteName = "handoff"

// A localRemote is where a local clone came from. Git talks to it from an empty scratch repository. So the user's own
// configuration and credentials apply, but no program that the clone's configuration names is run.
type localRemote struct {
	repo    *Repo
	scratch *Repo
	// objects is the folder that takes what is fetched.
	objects string
	name    string
	url     string
}

// openRemote prefers the remote that has promised a partial clone's objects, then origin. Call close when done.
func (r *Repo) openRemote(ctx context.Context) (*localRemote, error) {
	all, err := r.run(ctx, "remote")
	if err != nil {
		return nil, err
	}
	names := strings.Fields(all)
	if len(names) == 0 {
		return nil, errors.New("this repository has no remote")
	}
	isPromisor := func(name string) bool { return r.setting(ctx, "remote."+name+".promisor") == "true" }
	chosen := slices.IndexFunc(names, isPromisor)
	if chosen < 0 {
		chosen = max(slices.Index(names, "origin"), 0)
	}
	dir, err := os.MkdirTemp("", "handoff-fetch-")
	if err != nil {
		return nil, err
	}
	remote := &localRemote{repo: r, name: names[chosen], scratch: &Repo{root: r.root, gitDir: dir, limits: r.limits}}
	remote.objects = r.ObjectsDir()
	remote.url = r.setting(ctx, "remote."+remote.name+".url")
	_, err = remote.scratch.run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+r.format)
	if err != nil {
		remote.close()
		return nil, err
	}
	return remote, nil
}

func (m *localRemote) close() { _ = os.RemoveAll(m.scratch.gitDir) }

// setting is "" if the repository's own configuration lacks the key.
func (r *Repo) setting(ctx context.Context, key string) string {
	value, _ := r.run(ctx, "config", "--get", key)
	return value
}

// header is what the clone adds to its requests to a URL. That is how CI jobs keep their token.
func (m *localRemote) header(ctx context.Context, url string) string {
	header, _ := m.repo.run(ctx, "config", "--get-urlmatch", "--", "http.extraHeader", url)
	return header
}

// command runs git as the user, without prompts. None of the clone's refs changes.
func (m *localRemote) command(ctx context.Context, args ...string) *command {
	c := m.scratch.command(ctx, args...)
	// Under a git hook, these would lead back to the clone.
	locations := []string{"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_SHALLOW_FILE"}
	c.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(locations, name)
	})
	c.Env = append(c.Env, "GIT_OBJECT_DIRECTORY="+m.objects, "GIT_ALLOW_PROTOCOL=file:git:http:https:ssh",
		"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "GIT_NO_LAZY_FETCH=1", "LC_ALL=C")
	settings := map[string]string{"remote." + remoteName + ".url": m.url, "fetch.unpackLimit": "1"}
	if header := m.header(ctx, m.url); header != "" {
		settings["http.extraHeader"] = header
	}
	c.configure(m.repo.limits.withStallLimit(settings))
	c.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // with no terminal, ssh cannot wait for an answer
	return c
}

var urlCredentials = regexp.MustCompile(`://[^/\s]*@`)

// fetch downloads objects by their ids, or by refspecs.
func (m *localRemote) fetch(ctx context.Context, ids []string, flags ...string) error {
	args := []string{"fetch", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--stdin"}
	err := m.repo.runFetch(ctx, func(ctx context.Context) *command {
		c := m.command(ctx, slices.Concat(args, flags, []string{remoteName})...)
		c.Stdin = strings.NewReader(strings.Join(ids, "\n") + "\n")
		return c
	})
	if err != nil {
		return fmt.Errorf("%s: %s", m.name, urlCredentials.ReplaceAllString(err.Error(), "://"))
	}
	return nil
}
