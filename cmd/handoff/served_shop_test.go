package main

import (
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"testing"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

// A servedShop is an empty repository with a running server, an agent that works in it, and an admin.
type servedShop struct {
	shop
	hub                 *fakehub.Hub
	server              *testbed.Process
	builder, maintainer *fakehub.User
	// client signs in as a browser does, and runs no script.
	client *http.Client
}

func newServedShop(t *testing.T, env ...string) servedShop {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	bed := newBed(t)
	hub := bed.Hub
	server := must(bed.Serve(ctx, "data", env...))
	t.Cleanup(server.Kill)
	s := servedShop{
		shop:       shop{t, ctx, bed, must(hub.Install("acme").AddRepo("shop"))},
		hub:        hub,
		server:     server,
		builder:    hub.User("claude[bot]"),
		maintainer: hub.User("maintainer"),
		client:     &http.Client{Jar: must(cookiejar.New(nil))},
	}
	s.repo.SetRole(s.maintainer, "admin")
	return s
}

func (s servedShop) push(branch string, files map[string]string) {
	must(s.repo.Push(fakehub.Commit{Branch: branch, Author: s.builder, Write: files}))
}

func (s servedShop) propose(branch, title, body string, files map[string]string) *fakehub.Pull {
	s.push(branch, files)
	return must(s.repo.OpenPull(fakehub.NewPull{Author: s.builder, Branch: branch, Title: title, Body: body}))
}

func (s servedShop) awaitVerdict(pull *fakehub.Pull) (gate fakehub.CheckRun) {
	must(0, s.hub.Wait(s.ctx, func() bool {
		gate, _ = pull.Gate()
		return gate.Conclusion != ""
	}))
	return gate
}

func (s servedShop) awaitCheck(pull *fakehub.Pull, name string) {
	must(0, s.hub.Wait(s.ctx, func() bool {
		_, started := pull.CheckRun(name)
		return started
	}))
}

// get returns an answer whose body has been read.
func (s servedShop) get(address string) (http.Response, string) {
	response, err := s.client.Do(must(http.NewRequestWithContext(s.ctx, http.MethodGet, address, nil)))
	must(0, err)
	defer response.Body.Close()
	return *response, string(must(io.ReadAll(response.Body)))
}
