package main

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

func TestDoctorLive(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	bed := newBed(t)
	hub := bed.Hub
	server := must(bed.Serve(ctx, "data"))
	defer func() { must(0, server.Stop()) }()
	repo := must(hub.Install("acme").AddRepo("scratch"))
	admin := hub.User("operator")
	repo.SetRole(admin, "admin")
	repo.Protect(fakehub.Protection{})
	repo.RunWorkflows()
	must(repo.Push(fakehub.Commit{Branch: "main", Author: admin, Write: map[string]string{"README": "Scratch"}}))
	must(0, hub.Flush(ctx))
	d := newDesk(t, hub, admin)
	d.env = append(d.env, serversSettings(bed, server)...)

	d.sh(`handoff doctor --live || echo "status $?"`, "name a scratch repository", "status 2")
	d.sh(`GH_TOKEN= handoff doctor --live acme/scratch --yes || echo "status $?"`, "GH_TOKEN", "status 2")
	d.sh(`HANDOFF_YES=true handoff doctor --live acme/scratch || echo "status $?"`, "--yes", "status 2")
	d.sh(`echo no | handoff doctor --live acme/scratch || echo "status $?"`,
		"never merges", "nothing was changed", "status 2")
	if len(repo.Pulls()) > 0 {
		t.Fatal("it opened a pull request without consent")
	}
	d.sh(`echo yes | handoff doctor --live acme/scratch`,
		"#1, cannot merge", "#2, can merge", "ok    CI", "skip  buttons", "ok    clean-up", "0 failures")

	// With the events held back, the test cannot end before Ctrl-C.
	hub.Fail(fakehub.Fault{Path: "/hook/deliveries", Status: 404})
	hub.HoldWebhooks()
	var out strings.Builder
	cmd := exec.CommandContext(ctx, "handoff", "doctor", "--live", "acme/scratch", "--yes")
	cmd.Env = d.env
	cmd.Stdout = &out
	must(0, cmd.Start())
	must(0, hub.Wait(ctx, func() bool { return len(repo.Pulls()) == 4 }))
	must(0, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); err == nil || !strings.Contains(out.String(), "interrupted") {
		t.Errorf("Ctrl-C gives %v:\n%s", err, &out)
	}
	isNotClosed := func(p *fakehub.Pull) bool { return p.State() != "closed" }
	branches := must(repo.Branches())
	if len(branches) != 1 || repo.Rulesets() != nil || slices.ContainsFunc(repo.Pulls(), isNotClosed) {
		t.Errorf("something is left, with the branches %v and the rulesets %v:\n%s", branches, repo.Rulesets(), &out)
	}
}
