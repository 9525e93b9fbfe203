// Package chaos tests the real binary while webhooks, GitHub and its own processes fail.
package chaos

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/internal/testbed"
)

var (
	seed     = flag.Uint64("seed", 1, "decides the order of the pull requests, and the faults")
	pulls    = flag.Int("pulls", 20, "how many pull requests")
	long     = flag.Bool("long", false, "also run the tests that take minutes")
	kills    = flag.Int("kills", 4, "how often a process is killed")
	noSweep  = flag.Bool("no-sweep", false, "turns the sweep off, which must make TestChaos fail")
	binary   = flag.String("binary", "", "the program to test, by its absolute path; by default it is built")
	patience = flag.Duration("patience", 3*time.Minute, "the longest wait for any one thing")

	postgres *testbed.Postgres
)

// publicURL stands for a load balancer. It only appears in links.
const publicURL = "https://handoff.example.com"

func TestMain(m *testing.M) {
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) error {
	flag.Parse()
	if testing.Short() {
		m.Run() // every test skips
		return nil
	}
	dir, err := os.MkdirTemp("", "handoff-chaos-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// Under root, the sandbox runs the binary as another user.
	if err := os.Chmod(dir, 0o711); err != nil {
		return err
	}
	if *binary == "" {
		*binary = filepath.Join(dir, "handoff")
		build := exec.Command("go", "build", "-o", *binary, "../cmd/handoff")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("build the binary: %w: %s", err, out)
		}
	}
	if postgres, err = testbed.StartPostgres(context.Background()); err != nil {
		return err
	}
	m.Run()
	return postgres.Stop()
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("make test-all runs it")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A cluster is the App's processes on one database, with their stand-in.
type cluster struct {
	*testbed.Bed
	t     *testing.T
	env   []string
	nodes []*node
}

// A node is a place for one process. Its process is nil while it is down.
type node struct {
	command, folder string
	env             []string
	started         time.Time
	process         atomic.Pointer[testbed.Process]
}

// newCluster uses SQLite if database is nil. The folder of a test that fails is kept, for its logs.
func newCluster(t *testing.T, database *testbed.Postgres, sweep time.Duration) *cluster {
	skipIfShort(t)
	dir, err := os.MkdirTemp("", "handoff-chaos-")
	must(t, err)
	bed, err := testbed.New(*binary, dir)
	must(t, err)
	c := &cluster{Bed: bed, t: t, env: []string{"HANDOFF_PUBLIC_URL=" + publicURL, "HANDOFF_RUNNERS=3", fmt.Sprint("HANDOFF_SWEEP_INTERVAL=", sweep)}}
	t.Cleanup(func() {
		for _, n := range c.nodes {
			n.kill()
		}
		if bed.Close(); t.Failed() {
			t.Log("the logs are in", dir)
		} else {
			must(t, os.RemoveAll(dir))
		}
	})
	if database != nil {
		url, err := database.NewDatabase(t.Context())
		must(t, err)
		c.env = append(c.env, "HANDOFF_DATABASE_URL="+url)
	}
	return c
}

func (c *cluster) add(command, folder string, env ...string) *node {
	n := &node{command: command, folder: folder, env: slices.Concat(c.env, env)}
	c.nodes = append(c.nodes, n)
	c.start(n)
	return n
}

func (c *cluster) start(n *node) {
	n.started = time.Now()
	process, err := c.Start(context.WithoutCancel(c.t.Context()), n.command, n.folder, n.env...)
	must(c.t, err)
	n.process.Store(process)
}

func (n *node) kill() {
	if process := n.process.Swap(nil); process != nil {
		process.Kill()
	}
}

// webhookURL is empty while the node is down.
func (n *node) webhookURL() string {
	if process := n.process.Load(); process != nil {
		return process.URL + "/webhook"
	}
	return ""
}

func (c *cluster) servers() (servers []*node) {
	for _, n := range c.nodes {
		if n.command == "serve" {
			servers = append(servers, n)
		}
	}
	return servers
}

// await returns once wrong has nothing to say, or else what it said last.
func (c *cluster) await(wrong func() error) (last error) {
	ctx, cancel := context.WithTimeout(c.t.Context(), *patience)
	defer cancel()
	_ = c.Hub.Wait(ctx, func() bool { last = wrong(); return last == nil })
	return last
}

// scratch lists what runs have put in the work folders: their own folders, and the checkouts.
func (c *cluster) scratch(n *node, kind string) []string {
	found, _ := filepath.Glob(filepath.Join(c.Dir, n.folder, "work*", kind, "*")) // the pattern is valid
	// That one is written at each start, for all runs.
	return slices.DeleteFunc(found, func(path string) bool { return filepath.Base(path) == "sandbox-etc" })
}

// stop ends every process in order, and requires that no run has left anything,
// that no checkout has outlived its process and that nothing has panicked.
func (c *cluster) stop() {
	oldest := map[string]time.Time{}
	for _, n := range c.nodes {
		process := n.process.Swap(nil)
		must(c.t, process.Stop())
		if since, known := oldest[n.folder]; !known || n.started.Before(since) {
			oldest[n.folder] = n.started
		}
		log, err := os.ReadFile(process.Log)
		must(c.t, err)
		if strings.Contains(string(log), "panic") {
			c.t.Errorf("%s tells of a panic", process.Log)
		}
	}
	for _, n := range c.nodes {
		if left := c.scratch(n, "runs"); len(left) > 0 {
			c.t.Errorf("runs have left %v", left)
		}
		for _, tree := range c.scratch(n, "trees") {
			info, err := os.Stat(tree)
			must(c.t, err)
			if info.ModTime().Before(oldest[n.folder]) {
				c.t.Errorf("a killed process has left %s", tree)
			}
		}
	}
}
