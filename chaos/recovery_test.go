package chaos

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

// Most of these tests have no sweep, so that the queue alone must take the work up again.

func (c *cluster) sendWebhooksTo(server *node) {
	c.Hub.RouteWebhooks(func() (string, fakehub.Fate) { return server.webhookURL(), fakehub.Arrived })
}

// A sleeper is a pull request whose check goes on until the test ends its sleep, and then passes.
type sleeper struct {
	*story
	// seconds is a number that no other process has for its argument.
	seconds string
}

func (c *cluster) openSleeper() sleeper {
	s := sleeper{c.newStory(c.newRepo("acme"), "slow"), fmt.Sprint("600.", rand.Uint64())}
	s.open(truth, files{"test.sh": "setsid sleep " + s.seconds + " &\nwait\n"})
	return s
}

func (s sleeper) pids() (pids []int) {
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline") // the pattern is valid
	for _, file := range commands {
		if command, _ := os.ReadFile(file); string(command) == "sleep\x00"+s.seconds+"\x00" {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			pids = append(pids, pid)
		}
	}
	return pids
}

// poll waits for what the stand-in cannot see.
func (s sleeper) poll(what string, done func(pids []int) bool) []int {
	s.t.Helper()
	for deadline := time.Now().Add(*patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if pids := s.pids(); done(pids) {
			return pids
		}
	}
	s.t.Fatal("waited in vain until", what)
	return nil
}

func (s sleeper) awaitAsleep(butNot int) int {
	return s.poll("the check runs, once", func(pids []int) bool { return len(pids) == 1 && pids[0] != butNot })[0]
}

func (s sleeper) awaitGone(pid int) {
	s.poll("the check has died with its runner", func(pids []int) bool { return !slices.Contains(pids, pid) })
}

func (s sleeper) finish(pid int) {
	must(s.t, syscall.Kill(pid, syscall.SIGKILL))
	s.reach(passed)
	s.requireRight(s.story)
	s.stop()
}

func TestServerKilledInRun(t *testing.T) {
	for name, database := range map[string]*testbed.Postgres{"sqlite": nil, "postgres": postgres} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, database, 0)
			server := c.add("serve", "server")
			c.sendWebhooksTo(server)
			s := c.openSleeper()
			first := s.awaitAsleep(0)
			server.kill()
			s.awaitGone(first)
			left := append(c.scratch(server, "runs"), c.scratch(server, "trees")...)
			if len(left) == 0 {
				t.Fatal("the killed run has left nothing to remove")
			}
			c.start(server)
			for _, path := range left {
				if _, err := os.Lstat(path); !errors.Is(err, os.ErrNotExist) {
					t.Errorf("%s is still there: %v", path, err)
				}
			}
			second := s.awaitAsleep(first)
			t.Log("the check ran again", time.Since(server.started), "after the start")
			s.finish(second)
		})
	}
}

func TestWorkerKilledInRun(t *testing.T) {
	c := newCluster(t, postgres, 0)
	c.sendWebhooksTo(c.add("serve", "server", "HANDOFF_RUNNERS=0"))
	doomed := c.add("worker", "doomed")
	s := c.openSleeper()
	first := s.awaitAsleep(0)
	c.add("worker", "heir")
	killed := time.Now()
	doomed.kill()
	s.awaitGone(first)
	second := s.awaitAsleep(first)
	t.Log("the check ran again", time.Since(killed), "after the kill")
	c.start(doomed)
	s.finish(second)
}

func TestPostgresRestarts(t *testing.T) {
	skipIfShort(t)
	own, err := testbed.StartPostgres(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, own.Stop()) })
	c := newCluster(t, own, 0)
	c.sendWebhooksTo(c.add("serve", "server", "HANDOFF_RUNNERS=0"))
	c.add("worker", "worker")
	s := c.openSleeper()
	first := s.awaitAsleep(0)
	must(t, own.Restart(t.Context()))
	restarted := time.Now()
	for _, n := range c.nodes {
		process := n.process.Load()
		select {
		case exit := <-process.Exited():
			log, err := os.ReadFile(process.Log)
			must(t, err)
			if exit == nil || !strings.Contains(string(log), "the connection to PostgreSQL was lost") {
				t.Errorf("the %s ended with %v, and said: %s", n.folder, exit, log)
			}
		case <-time.After(*patience):
			t.Fatalf("the %s goes on without its locks", n.folder)
		}
	}
	t.Log("all had exited", time.Since(restarted), "after the restart")
	s.awaitGone(first)
	for _, n := range c.nodes {
		c.start(n)
	}
	s.finish(s.awaitAsleep(first))
}

// TestKilledAtEachWrite plays one plot again and again, and kills the server at its first write, then at its second, and so on.
func TestKilledAtEachWrite(t *testing.T) {
	if !*long {
		t.Skip("make chaos runs it")
	}
	for name, refused := range map[string]bool{"after it lands": false, "before it lands": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, nil, 0)
			server := c.add("serve", "server")
			c.sendWebhooksTo(server)
			assassin, repo := c.newAssassin(), c.newRepo("acme")
			var stories []*story
			for killed := true; killed; {
				s := c.newStory(repo, fmt.Sprint("write-", len(stories)+1))
				stories = append(stories, s)
				assassin.aim(server, moment{writes: len(stories), refused: refused})
				killed = false
				reach := func(want verdict) {
					s.want = want
					s.wait(func() error {
						if server.process.Load() == nil {
							return nil
						}
						return s.wrong()
					})
					if server.process.Load() == nil {
						killed = true
						c.start(server)
					}
					s.reach(want)
				}
				s.open(truth, bug)
				s.blocked = append(s.blocked, s.pull.Head())
				reach(refuted)
				s.push(files{"total.txt": "42\n"})
				reach(passed)
				c.requireRight(s)
			}
			assassin.aim(nil, moment{})
			if c.requireRight(stories...); len(stories) < 5 {
				t.Errorf("only %d writes were seen", len(stories)-1)
			}
			t.Log("killed at each of", len(stories)-1, "writes")
			c.stop()
		})
	}
}
