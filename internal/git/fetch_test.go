package git

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const token = "not-a-real-token-0123456789"

func serve(t *testing.T, origin *Repo) *httptest.Server {
	backend := &cgi.Handler{
		Path: must(exec.LookPath("git")), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + origin.gitDir, "GIT_HTTP_EXPORT_ALL=1"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != token {
			http.Error(w, "wrong token", http.StatusForbidden)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server
}

func TestFetch(t *testing.T) {
	ctx := t.Context()
	origin := newRepo(t, `echo a >a; save one; git branch topic; echo b >a; save two`)
	server, dir := serve(t, origin), filepath.Join(t.TempDir(), "a", "mirror")
	one, two := must(origin.Resolve(ctx, "one")), must(origin.Resolve(ctx, "two"))
	defer syscall.Umask(syscall.Umask(0o077))
	fetch := func(revs ...string) {
		if err := must(Mirror(ctx, dir)).Fetch(ctx, server.URL, token, revs...); err != nil {
			t.Error(err)
		}
	}
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() { fetch(two, "refs/heads/topic") })
	}
	wg.Wait()
	if got := sh(t, dir, "find objects ! -perm -004; grep -rl -e "+token+" -e "+basicAuth(token)+" . || git tag"); got != "one\ntwo" {
		t.Errorf("want readable objects, no token and both tags; got %q", got)
	}

	// A killed fetch left locks, and a branch became a folder.
	sh(t, dir, "touch "+dirtyFile+" refs/heads/main.lock packed-refs.lock")
	sh(t, origin.Root(), "git branch -qD topic; git branch topic/a")
	fetch("refs/heads/main", "refs/heads/topic/a")
	r := must(Mirror(ctx, dir))
	if must(r.Resolve(ctx, "refs/heads/topic/a")) != two {
		t.Error("the new branch is missing")
	}
	wantError(t, r.Fetch(ctx, server.URL, token, "refs/heads/absent"), ErrNotFound)
	wantError(t, r.Fetch(ctx, server.URL, token, strings.Repeat("1", 40)), ErrNotFound)

	small := must(Mirror(ctx, t.TempDir()))
	small.limits.fetch = 100
	wantError(t, small.Fetch(ctx, server.URL, token, two), ErrLimit)

	server.Close()
	fetch(one, two)
}

func TestFetchErrors(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/stall") {
			<-r.Context().Done()
			return
		}
		http.Error(w, fmt.Sprint("echo ", r.Header.Get("Authorization"), " ", token, " ", token[:20]), http.StatusInternalServerError)
	}))
	defer server.Close()
	r := must(Mirror(t.Context(), t.TempDir()))
	r.limits.stall = time.Second
	for _, c := range []struct{ url, rev, want string }{
		{server.URL, "refs/heads/main", "echo Basic [token] [token] [token]"},
		{server.URL + "/stall", "refs/heads/main", "too slow"},
		{server.URL, "--all", "full SHA"},
		{"file://" + t.TempDir(), "refs/heads/main", "http or https"},
		{strings.Replace(server.URL, "//", "//x:"+token+"@", 1), "refs/heads/main", "no credentials"},
	} {
		err := r.Fetch(t.Context(), c.url, token, c.rev)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), token) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
