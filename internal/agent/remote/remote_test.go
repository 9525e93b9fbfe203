package remote

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type fixture struct {
	*testing.T
	hub      *fakehub.Hub
	repo     *fakehub.Repo
	pull     *fakehub.Pull
	dir, bin string
	token    string
}

// newFixture has a pull request from a fork, a checkout of its branch, and a gh that is not logged in.
func newFixture(t *testing.T) *fixture {
	hub := must(fakehub.Start(t.TempDir()))
	t.Cleanup(hub.Close)
	builder := hub.User("builder")
	f := &fixture{T: t, hub: hub, repo: must(hub.Install("acme").AddRepo("shop")), dir: t.TempDir(), bin: t.TempDir(), token: hub.UserToken(builder)}
	must(f.repo.Push(fakehub.Commit{Branch: "main", Author: builder, Message: "Start"}))
	must(f.repo.Fork(builder).Push(fakehub.Commit{Branch: "fix", Author: builder, Message: "Fix"}))
	f.pull = must(f.repo.OpenPull(fakehub.NewPull{Author: builder, Fork: f.repo.Fork(builder), Branch: "fix"}))
	f.git("init", "--initial-branch=fix")
	f.git("remote", "add", "origin", "git@127.0.0.1:builder/shop.git")
	f.git("remote", "add", "upstream", hub.URL+"/acme/shop.git")
	f.gh("exit 1")
	for name, value := range map[string]string{
		"HANDOFF_GITHUB_URL": hub.URL, "HANDOFF_GITHUB_API_URL": "", "GH_TOKEN": f.token, "GITHUB_TOKEN": "", "GH_ENTERPRISE_TOKEN": "", "GITHUB_ENTERPRISE_TOKEN": "", "GH_REPO": "", "PATH": f.bin + ":" + os.Getenv("PATH"),
	} {
		t.Setenv(name, value)
	}
	return f
}

func (f *fixture) git(args ...string) {
	must(exec.CommandContext(f.Context(), "git", append([]string{"-C", f.dir}, args...)...).Output())
}

func (f *fixture) gh(script string) {
	if err := os.WriteFile(filepath.Join(f.bin, "gh"), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) opens(pull string) *Pull {
	f.Helper()
	p, err := Open(f.Context(), f.dir, pull)
	if err != nil || p.Name() != "acme/shop#1" || p.Head != f.pull.Head() {
		f.Fatalf("open %q: %v", pull, err)
	}
	return p
}

func (f *fixture) refuses(pull, want string) {
	f.Helper()
	if _, err := Open(f.Context(), f.dir, pull); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), f.token) {
		f.Errorf("open %q: got %v, want %q", pull, err, want)
	}
}

func TestWaysToNameAPull(t *testing.T) {
	f := newFixture(t)
	url := f.hub.URL + "/acme/shop/pull/1"
	for _, name := range []string{"", "1", " #1\n", "Acme/Shop#1", url, url + "/", url + "/files?w=1", url + "#issuecomment-3"} {
		f.opens(name)
	}
	for _, address := range []string{"git@127.0.0.1:acme/shop", "ssh://git@127.0.0.1:22/acme/shop.git", "https://me:secret@127.0.0.1/acme/shop/"} {
		f.git("remote", "set-url", "upstream", address)
		f.opens("1")
	}
	for _, name := range []string{"0", "-1", "fix", "99999999999999999999", "acme/..#1", f.hub.URL + "/acme/shop/issues/1", f.token} {
		f.refuses(name, "name the pull request as")
	}
	f.refuses("2", "acme/shop#2 was not found")
	f.git("remote", "remove", "origin")
	f.refuses("", `"fix" has no open pull request`)
	f.dir = t.TempDir()
	f.refuses("1", "not a git checkout")
	f.opens(url)
}

func TestCommentAsTheUser(t *testing.T) {
	f := newFixture(t)
	url, err := f.opens("1").Comment(t.Context(), "Hello")
	posted := f.pull.Comments()
	if err != nil || len(posted) != 1 || posted[0].Author.Login != "builder" || posted[0].ByApp || !strings.HasSuffix(url, fmt.Sprint("#issuecomment-", posted[0].ID)) {
		t.Errorf("got %q, %v, %+v", url, err, posted)
	}
}

func TestWhereTheTokenComesFrom(t *testing.T) {
	f := newFixture(t)
	t.Setenv("GITHUB_TOKEN", "stale")
	f.opens("1")
	t.Setenv("GH_TOKEN", "")
	f.refuses("1", "does not accept your token")
	t.Setenv("GITHUB_TOKEN", "")
	f.refuses("1", "you have no token")
	f.gh(fmt.Sprintf(`[ "$*" = "auth token --hostname %s" ] && echo %s`, strings.TrimPrefix(f.hub.URL, "http://"), f.token))
	f.opens("1")

	f.gh("exit 1")
	f.repo.Publish()
	if _, err := f.opens("1").Comment(t.Context(), "Hello"); err == nil || !strings.Contains(err.Error(), "GH_TOKEN") {
		t.Errorf("got %v", err)
	}
}

func TestTheTokenStaysOnItsHost(t *testing.T) {
	f := newFixture(t)
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was asked") }))
	defer other.Close()
	elsewhere := strings.Replace(other.URL, "127.0.0.1", "localhost", 1)
	f.refuses(other.URL+"/acme/shop/pull/1", "HANDOFF_GITHUB_URL="+other.URL)
	f.git("remote", "remove", "origin")
	f.git("remote", "set-url", "upstream", elsewhere+"/acme/shop.git")
	f.refuses("1", "HANDOFF_GITHUB_URL")

	moved := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusMovedPermanently))
	defer moved.Close()
	t.Setenv("HANDOFF_GITHUB_API_URL", moved.URL)
	f.refuses("acme/shop#1", "not followed")
}

func TestConfiguredHost(t *testing.T) {
	for settings, want := range map[[3]string]string{
		{"", "", ""}:                "github.com https://api.github.com",
		{"", "", "Git.example.com"}: "git.example.com https://git.example.com/api/v3",
		{"https://a.example.com/", "", "b.example.com"}:     "a.example.com https://a.example.com/api/v3",
		{"", "https://api.a.example.com/", "b.example.com"}: "a.example.com https://api.a.example.com",
	} {
		for i, name := range []string{"HANDOFF_GITHUB_URL", "HANDOFF_GITHUB_API_URL", "GH_HOST"} {
			t.Setenv(name, settings[i])
		}
		if h := must(configuredHost()); h.web.Host+" "+h.api != want {
			t.Errorf("%q: got %s %s", settings, h.web.Host, h.api)
		}
	}
}

func TestNoRemoteIsOnTheHost(t *testing.T) {
	f := newFixture(t)
	f.git("remote", "remove", "origin")
	f.git("remote", "set-url", "upstream", "work:acme/shop.git")
	f.refuses("1", "set GH_REPO") // nothing shows yet that it is the same repository
	f.git("fetch", strings.Replace(f.hub.URL, "://", "://x-access-token:"+f.token+"@", 1)+"/acme/shop.git", "main")
	for _, address := range []string{"work:acme/shop.git", "/srv/git/acme/shop.git", "file:///srv/acme/shop/", f.hub.URL + "/git/acme/shop"} {
		f.git("remote", "set-url", "upstream", address)
		f.opens("1")
	}
	f.git("remote", "set-url", "upstream", "/srv/other.git")
	f.refuses("1", "set GH_REPO")

	t.Setenv("GH_REPO", "shop")
	f.refuses("1", "GH_REPO must be")
	t.Setenv("GH_REPO", "acme/shop")
	f.git("remote", "set-url", "upstream", "git@127.0.0.1:builder/shop.git")
	f.opens("")
	f.dir = t.TempDir()
	f.opens("1")
}

func TestOnlyTheAPIIsNamed(t *testing.T) {
	f := newFixture(t)
	t.Setenv("HANDOFF_GITHUB_URL", "")
	t.Setenv("HANDOFF_GITHUB_API_URL", strings.Replace(f.hub.APIURL, "127.0.0.1", "localhost", 1))
	f.opens(f.hub.URL + "/acme/shop/pull/1")
	f.refuses("https://github.example.com/acme/shop/pull/1", "HANDOFF_GITHUB_URL=https://github.example.com")
}

func TestEnterpriseServerPrefersItsOwnToken(t *testing.T) {
	f := newFixture(t)
	t.Setenv("GH_TOKEN", "for-github-com")
	f.refuses("1", "set GH_ENTERPRISE_TOKEN")
	t.Setenv("GITHUB_ENTERPRISE_TOKEN", f.token)
	f.opens("1")
	t.Setenv("GH_ENTERPRISE_TOKEN", "stale")
	f.refuses("1", "does not accept your token")
}

func TestEnterpriseTokenIsOnlyForEnterpriseServer(t *testing.T) {
	f := newFixture(t)
	f.gh(`echo "$GH_ENTERPRISE_TOKEN"`)
	t.Setenv("GH_TOKEN", "")
	t.Setenv("GH_HOST", "")
	t.Setenv("GH_ENTERPRISE_TOKEN", "enterprise")
	for _, c := range []struct{ web, api, want string }{
		{"", "", ""},
		{"https://WWW.GitHub.com.:443", "", ""},
		{"acme.ghe.com", "", ""},
		{"", "https://api.github.com", ""},
		{"git.example.com", "https://api.github.com", ""},
		{"git.example.com", "", "enterprise"},
		{"notgithub.com", "", "enterprise"},
	} {
		t.Setenv("HANDOFF_GITHUB_URL", c.web)
		t.Setenv("HANDOFF_GITHUB_API_URL", c.api)
		h, err := configuredHost()
		if err != nil {
			t.Fatal(err)
		}
		if got := h.findToken(t.Context()); got != c.want {
			t.Errorf("%q with the API %q gets the token %q, want %q", c.web, c.api, got, c.want)
		}
	}
}
