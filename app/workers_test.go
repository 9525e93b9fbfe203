package app

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

func TestServerWithoutRunnersReusesItsWorkersPasses(t *testing.T) {
	if testing.Short() {
		t.Skip("make test-all runs the tests on PostgreSQL")
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	postgres, err := testbed.StartPostgres(t.Context())
	check(err)
	t.Cleanup(func() { check(postgres.Stop()) })
	url, err := postgres.NewDatabase(t.Context())
	check(err)
	hub := startScenarioHub(t)
	server := startScenarioServer(t, hub, url)
	server.stop()

	wholePath := os.Getenv("PATH")
	onlyGit := t.TempDir()
	git, err := exec.LookPath("git")
	check(err)
	check(os.Symlink(git, filepath.Join(onlyGit, "git")))
	t.Setenv("PATH", onlyGit)
	server.settings.Runners = 0
	server.start()

	repo, err := hub.Install("acme").AddRepo("shop")
	check(err)
	agent := hub.User("claude[bot]")
	_, err = repo.Push(fakehub.Commit{Branch: fakehub.DefaultBranch, Author: agent, Write: map[string]string{"a": "1"}})
	check(err)
	_, err = repo.Push(fakehub.Commit{Branch: "fix", Author: agent, Write: map[string]string{"a": "2"}})
	check(err)
	var pull *fakehub.Pull
	const handoff = "```yaml handoff\nverification: [{run: grep 2 a, result: passed}]\n```\n"

	// Each worker has its own copy of Node, at another path and with another time.
	for _, worker := range []struct {
		node string
		runs bool
	}{{"v98.0.0", true}, {"v98.0.0", false}, {"v98.0.1", true}} {
		tools := t.TempDir()
		check(os.WriteFile(filepath.Join(tools, "node"), fmt.Appendln(nil, "#!/bin/sh\necho", worker.node), 0o755))
		t.Setenv("PATH", tools+":"+wholePath)
		settings := server.settings
		settings.Runners = 1
		var log scenarioLog
		ctx, stop := context.WithCancel(t.Context())
		w, err := NewWorker(ctx, settings, slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})))
		check(err)
		stopped := make(chan error)
		go func() { stopped <- w.Serve(ctx, nil) }()
		if pull == nil {
			pull, err = repo.OpenPull(fakehub.NewPull{Author: agent, Branch: "fix", Body: handoff})
			check(err)
		} else {
			pull.AddComment(agent, handoff)
		}
		check(server.settle(ctx))
		stop()
		check(<-stopped)
		gate, _ := pull.Gate()
		if ran := strings.Contains(log.String(), "step started"); ran != worker.runs || !gate.Passes() {
			t.Fatalf("%+v: it ran: %v; the gate says %s", worker, ran, gate.Summary)
		}
	}
}
