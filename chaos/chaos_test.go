package chaos

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

const (
	installations = 4
	storiesAtOnce = 16
	// Tokens expire each time that so many pull requests have been opened.
	tokenLife = 15
)

// sweepInterval grows with the pull requests, since a sweep asks about each.
func sweepInterval() time.Duration {
	if *noSweep {
		return 0
	}
	return max(500*time.Millisecond, time.Duration(*pulls)*15*time.Millisecond)
}

func TestChaos(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		c := newCluster(t, nil, sweepInterval())
		c.add("serve", "server")
		c.endure(*pulls, *kills)
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		c := newCluster(t, postgres, sweepInterval())
		c.add("serve", "first")
		c.add("serve", "second")
		c.add("worker", "worker")
		c.endure(*pulls, *kills)
	})
}

func TestSharedDataFolder(t *testing.T) {
	t.Parallel()
	c := newCluster(t, postgres, sweepInterval())
	c.add("serve", "data")
	c.add("serve", "data")
	c.add("worker", "data")
	c.endure(len(plots), len(c.nodes))
}

// endure plays the plots in turn, and spreads the kills among them.
func (c *cluster) endure(pulls, kills int) {
	started, dice := time.Now(), rand.New(rand.NewPCG(*seed, 0))
	assassin, havoc := c.newAssassin(), c.wreakHavoc()
	var repos []*fakehub.Repo
	for i := range installations {
		repos = append(repos, c.newRepo(fmt.Sprint("owner-", i)))
	}
	var stories []*story
	var playing errgroup.Group
	playing.SetLimit(min(storiesAtOnce, pulls/2+1))
	killed := 0
	for i, number := range dice.Perm(pulls) {
		plot := plots[number%len(plots)]
		s := c.newStory(repos[dice.IntN(len(repos))], fmt.Sprint(plot.name, "-", number))
		if plot.base != nil {
			s.repo = c.addRepo(s.repo.Installation, s.branch, plot.base)
		}
		stories = append(stories, s)
		playing.Go(func() error { plot.play(s); return nil })
		if i%tokenLife == tokenLife-1 {
			c.Hub.ExpireTokens()
		}
		if i == pulls/2 {
			s.repo.Installation.Limit(fakehub.RateLimit{Secondary: *seed%2 == 1, For: time.Second})
		}
		for ; killed < (i+1)*kills/pulls; killed++ {
			victim := c.nodes[killed%len(c.nodes)]
			assassin.aim(victim, moment{writes: 1 + dice.IntN(12), requests: 20 + dice.IntN(60), refused: dice.IntN(2) == 0})
			if err := c.await(assassin.stillAiming); err != nil {
				c.t.Error(err)
				assassin.aim(nil, moment{})
				victim.kill()
			}
			c.start(victim)
		}
	}
	must(c.t, playing.Wait())
	c.requireRight(stories...)
	settled := time.Since(started)
	// What is right must also stay so.
	c.awaitSweeps(2)
	c.requireRight(stories...)
	c.stop()
	c.t.Logf("seed %d: %d stories and %d kills, all right after %s\n%s\n%s", *seed, pulls, killed, settled.Round(100*time.Millisecond), havoc, c.traffic())
}

func (c *cluster) awaitSweeps(n int) {
	if *noSweep {
		return
	}
	sweeps := make(chan struct{}, n)
	c.Hub.Fail(fakehub.Fault{Method: http.MethodGet, Path: "/app/installations", When: func() bool {
		select {
		case sweeps <- struct{}{}:
		default:
		}
		return false
	}})
	must(c.t, c.await(func() error {
		if len(sweeps) < n {
			return fmt.Errorf("%d sweeps have begun, want %d", len(sweeps), n)
		}
		return nil
	}))
}

func (c *cluster) traffic() string {
	counts := map[string]int{}
	for _, r := range c.Hub.Requests() {
		kind := "API writes"
		switch {
		case r.Route == "":
			kind = "git requests"
		case r.Method == http.MethodGet:
			kind = "API reads"
		}
		if counts[kind]++; r.Status >= http.StatusMultipleChoices {
			counts[fmt.Sprint(kind, " ", r.Status)]++
		}
	}
	return fmt.Sprint(counts)
}
