package chaos

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

const (
	disturbedWebhooks = 0.20
	failedRequests    = 0.05
)

// havoc disturbs the webhooks and fails the requests. The seed fixes its dice, but not the order in which processes ask.
type havoc struct {
	mu     sync.Mutex
	dice   *rand.Rand
	counts map[string]int
}

func (c *cluster) wreakHavoc() *havoc {
	h := &havoc{dice: rand.New(rand.NewPCG(*seed, 1)), counts: map[string]int{}}
	servers := c.servers()
	c.Hub.RouteWebhooks(func() (string, fakehub.Fate) {
		h.mu.Lock()
		defer h.mu.Unlock()
		url, fate := servers[h.dice.IntN(len(servers))].webhookURL(), fakehub.Arrived
		if h.dice.Float64() < disturbedWebhooks {
			fate = []fakehub.Fate{fakehub.Lost, fakehub.Failed, fakehub.Doubled, fakehub.Overtaken}[h.dice.IntN(4)]
		} else if url == "" {
			h.counts["webhooks to a dead server"]++
			return "", fakehub.Failed
		}
		h.counts["webhooks "+string(fate)]++
		return url, fate
	})
	// The second is asked only about what the first lets through.
	const half = failedRequests / 2
	c.Hub.Fail(fakehub.Fault{Status: http.StatusServiceUnavailable, When: h.chance("requests refused", half)})
	c.Hub.Fail(fakehub.Fault{Status: http.StatusBadGateway, Lands: true, When: h.chance("answers lost", half/(1-half))})
	return h
}

func (h *havoc) chance(name string, share float64) func() bool {
	return func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		hit := h.dice.Float64() < share
		if hit {
			h.counts[name]++
		}
		return hit
	}
}

func (h *havoc) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return fmt.Sprint(h.counts)
}

// An assassin kills a process while the stand-in holds a request, so that no answer gets back.
type assassin struct {
	*cluster
	mu     sync.Mutex
	victim *node
	moment moment
}

// A moment has come after so many writes, or so many requests of any kind. A count of 0 never comes.
type moment struct {
	writes, requests int
	// refused keeps that last request from being carried out.
	refused bool
}

func (c *cluster) newAssassin() *assassin {
	a := &assassin{cluster: c}
	for method, count := range map[string]*int{http.MethodPost: &a.moment.writes, http.MethodPatch: &a.moment.writes, "": &a.moment.requests} {
		c.Hub.Fail(fakehub.Fault{Method: method, Path: "/repos/", Status: http.StatusBadGateway, When: func() bool {
			a.mu.Lock()
			defer a.mu.Unlock()
			if *count--; a.victim == nil || *count != 0 {
				return false
			}
			a.victim.kill()
			a.victim = nil
			return a.moment.refused
		}})
	}
	return a
}

func (a *assassin) aim(victim *node, at moment) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.victim, a.moment = victim, at
}

func (a *assassin) stillAiming() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.victim != nil {
		return errors.New("no request has come at which to kill")
	}
	return nil
}
