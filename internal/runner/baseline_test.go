package runner_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/runner"
)

// noise prints something else each time, so equal output shows a reused result.
const noise = "od -An -N16 -tx1 /dev/urandom"

// A cachedRepo is a repository with caches. Each of its runs has a new Runner, as a new process would.
type cachedRepo struct {
	*testing.T
	dir     string
	source  runner.Source
	options runner.Options
	sandbox config.Sandbox
	base    string
}

func newCachedRepo(t *testing.T, base ...edit) *cachedRepo {
	c := &cachedRepo{T: t, dir: t.TempDir(), options: runner.Options{Caches: t.TempDir()}}
	c.sandbox = config.DefaultPolicy().Sandbox
	runGit(t, c.dir, "init", "--initial-branch=main")
	c.base = c.commit(append(base, add("README", "hello\n"))...)
	repo, err := git.Open(t.Context(), c.dir)
	must(t, err)
	c.source = runner.LocalSource(repo, "main")
	return c
}

func (c *cachedRepo) commit(changes ...edit) string {
	for _, apply := range append(changes, commit) {
		apply(c.T, c.dir)
	}
	return runGit(c.T, c.dir, "rev-parse", "HEAD")
}

// change commits on top of the base, and on no branch.
func (c *cachedRepo) change(changes ...edit) string {
	runGit(c.T, c.dir, "switch", "--detach", c.base)
	return c.commit(changes...)
}

func (c *cachedRepo) at(commit string, scripts ...string) checks.Run {
	run := checks.Run{Commit: commit, Sandbox: c.sandbox, Refs: checks.Refs{BaseBranch: "main", Base: c.base}}
	for _, script := range scripts {
		run.Steps = append(run.Steps, checks.Step{Script: script})
	}
	return run
}

func (c *cachedRepo) first(run checks.Run) checks.Result {
	c.Helper()
	results, err := newRunner(c.T, c.options).Run(c.Context(), c.source, run)
	must(c.T, err)
	if len(results) != len(run.Steps) || results[0].Output == "" {
		c.Fatalf("results: %+v", results)
	}
	return results[0]
}

func (c *cachedRepo) kept(pattern string) []string {
	files, _ := filepath.Glob(filepath.Join(c.options.Caches, "repositories", c.source.Cache, pattern))
	if len(files) == 0 {
		c.Fatalf("nothing is kept as %s", pattern)
	}
	return files
}

func TestBaselinesAreKept(t *testing.T) {
	t.Parallel()
	const red, counted = noise + "; false", noise + `; printf '# tests 1\n# pass 1\n# fail 0\n'`
	eachFile := func(do func(file string) error) func(*cachedRepo, *checks.Run) {
		return func(c *cachedRepo, _ *checks.Run) {
			for _, file := range c.kept(".baselines/*") {
				must(c.T, do(file))
			}
		}
	}
	count := func(_ *cachedRepo, run *checks.Run) { run.Steps[0].CountTests = true }
	shorten := func(_ *cachedRepo, run *checks.Run) { run.Steps = run.Steps[:1] }
	for name, test := range map[string]struct {
		scripts []string
		// both changes both runs, and second only the second.
		both, second func(*cachedRepo, *checks.Run)
		reused       bool
	}{
		"a pass":         {scripts: []string{noise}, reused: true},
		"a failure":      {scripts: []string{red}, reused: true},
		"a shorter list": {scripts: []string{noise, "true"}, second: shorten, reused: true},
		"other expected output": {scripts: []string{noise}, reused: true,
			second: func(_ *cachedRepo, run *checks.Run) { run.Steps[0].Expect = "x" }},
		"counts that it has":   {scripts: []string{counted}, second: count, reused: true},
		"counts that it lacks": {scripts: []string{noise}, second: count},
		"a longer list": {scripts: []string{noise},
			second: func(c *cachedRepo, run *checks.Run) { *run = c.at(c.base, noise, "true") }},
		"a list whose end chose the setup": {second: shorten,
			both: func(c *cachedRepo, run *checks.Run) {
				c.sandbox.Env = map[string]string{"npm_config_offline": "true"}
				*run = c.at(c.base, noise, "npx absent")
			}},
		"other settings": {scripts: []string{noise},
			second: func(_ *cachedRepo, run *checks.Run) { run.Sandbox.Env = map[string]string{"A": "b"} }},
		"a retry": {scripts: []string{noise}, both: func(_ *cachedRepo, run *checks.Run) { run.Attempt = 1 }},
		"a head":  {scripts: []string{noise}, both: func(c *cachedRepo, run *checks.Run) { run.Commit = c.change(add("a", "a")) }},
		"a failed setup": {scripts: []string{noise},
			both: func(_ *cachedRepo, run *checks.Run) { run.Sandbox.Setup = []string{"false"} }},
		"a timeout": {scripts: []string{noise + "; sleep 60"},
			both: func(_ *cachedRepo, run *checks.Run) { run.Sandbox.Timeout = time.Second }},
		"a recheck":      {scripts: []string{noise}, second: func(c *cachedRepo, _ *checks.Run) { c.source.Fresh = true }},
		"a damaged file": {scripts: []string{noise}, second: eachFile(func(file string) error { return os.Truncate(file, 40) })},
		"an old file": {scripts: []string{noise},
			second: eachFile(func(file string) error { return os.Chtimes(file, time.Time{}, time.Now().AddDate(0, 0, -2)) })},
		"a dropped cache": {scripts: []string{noise},
			second: func(c *cachedRepo, _ *checks.Run) { must(c.T, os.RemoveAll(c.kept("")[0])) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCachedRepo(t)
			run := c.at(c.base, test.scripts...)
			if test.both != nil {
				test.both(c, &run)
			}
			before := c.first(run)
			if test.second != nil {
				test.second(c, &run)
			}
			if after := c.first(run); (after.Output == before.Output) != test.reused {
				t.Errorf("want reused = %v, got %+v and then %+v", test.reused, before, after)
			}
		})
	}
}

func TestOneBaselineServesRunsAtOnce(t *testing.T) {
	t.Parallel()
	c := newCachedRepo(t)
	var started atomic.Int32
	var all sync.WaitGroup
	for range 3 {
		r := newRunner(t, c.options)
		r.Progress = func(_ checks.Run, _ checks.Step, result *checks.Result) {
			if result == nil {
				started.Add(1)
			}
		}
		all.Go(func() {
			if results, err := r.Run(t.Context(), c.source, c.at(c.base, noise)); err != nil || !results[0].Passed() {
				t.Errorf("%v: %+v", err, results)
			}
		})
	}
	all.Wait()
	if started.Load() != 1 {
		t.Errorf("%d runs were shown, want one", started.Load())
	}
}

func TestWarmingGivesWayToARun(t *testing.T) {
	t.Parallel()
	// The first request hangs until its client is gone.
	var requests atomic.Int32
	hanging, stopped := make(chan struct{}), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			close(hanging)
			<-r.Context().Done()
			close(stopped)
		}
		fmt.Fprintln(w, "download")
	}))
	t.Cleanup(server.Close)
	packages := &registry{host: server.Listener.Addr().String()}
	c := newCachedRepo(t)
	c.options.SetupHosts = []string{packages.host}
	head := c.at(c.change(add("a", "a")), "true")
	c.sandbox.Setup = []string{packages.fetch()}
	r := newRunner(t, c.options)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	warmed := make(chan []checks.Result, 1)
	go func() {
		results, _ := r.WarmBaseline(ctx, c.source, c.at(c.base, noise))
		warmed <- results
	}()
	<-hanging
	head.Attempt = 1 // it waits for every other run
	_, err := r.Run(ctx, c.source, head)
	must(t, err)
	<-stopped
	if results := <-warmed; len(results) != 1 || results[0].Output != c.first(c.at(c.base, noise)).Output {
		t.Errorf("the warming did not start again and keep its results: %+v", results)
	}
}
