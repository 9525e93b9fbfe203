package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/receipt"
	"github.com/handoff-gate/handoff/internal/sandbox/limit"
	"github.com/handoff-gate/handoff/internal/testbed"
)

// A shop is a repository on the stand-in, for tests of a server's operation.
type shop struct {
	t    *testing.T
	ctx  context.Context
	bed  *testbed.Bed
	repo *fakehub.Repo
}

func newShop(t *testing.T) shop {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	bed := newBed(t)
	t.Cleanup(cancel)
	repo := must(bed.Hub.Install("acme").AddRepo("shop"))
	repo.SetRole(bed.Hub.User("builder"), "write")
	must(repo.Push(fakehub.Commit{Branch: "main", Author: bed.Hub.User("builder"), Message: "Start", Write: map[string]string{"total": "41"}}))
	return shop{t, ctx, bed, repo}
}

// open claims that the check passes.
func (s shop) open(name, check string) *fakehub.Pull {
	builder := s.bed.Hub.User("builder")
	must(s.repo.Push(fakehub.Commit{Branch: "claude/" + name, Author: builder, Message: "Work", Write: map[string]string{name + ".sh": check}}))
	body := "```yaml handoff\nverification: [{name: unit, run: sh " + name + ".sh, result: passed}]\n```"
	return must(s.repo.OpenPull(fakehub.NewPull{Author: builder, Branch: "claude/" + name, Title: name, Body: body}))
}

func (s shop) await(pull *fakehub.Pull, state string) (gate fakehub.CheckRun) {
	s.t.Helper()
	if s.bed.Hub.Wait(s.ctx, func() bool { gate, _ = pull.Gate(); return gate.State() == state }) != nil {
		s.t.Fatalf("the gate is %s, want %s:\n%s", gate.State(), state, gate.Summary)
	}
	return gate
}

func (s shop) until(what string, done func() bool) {
	s.t.Helper()
	for !done() {
		if time.Sleep(20 * time.Millisecond); s.ctx.Err() != nil {
			s.t.Fatal("it never happened that ", what)
		}
	}
}

func fetchPage(url string) string {
	response, err := http.Get(url)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	return fmt.Sprintf("%d %s", response.StatusCode, must(io.ReadAll(response.Body)))
}

// TestBackupMovesAnInstallation takes one from SQLite to PostgreSQL, and back.
func TestBackupMovesAnInstallation(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newShop(t)
	postgres := must(testbed.StartPostgres(s.ctx))
	defer func() { _ = postgres.Stop() }()
	shared := "HANDOFF_DATABASE_URL=" + must(postgres.NewDatabase(s.ctx))
	d := desk{t, s.bed.Dir, []string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}}
	refused := func(command, cause string) { t.Helper(); d.sh(command+` || echo "status $?"`, cause, "status 2") }

	server := must(s.bed.Serve(s.ctx, "first"))
	honest := s.open("honest", "echo fine")
	_, link := receipt.InGate(s.await(honest, "success").Text)
	path := strings.TrimPrefix(link, server.URL)
	d.sh(`mkdir first/credentials; echo '{"app_id": 4242}' >first/credentials/app.json; echo the-key >first/credentials/private-key.pem`)
	d.sh(`handoff backup --data-dir first one; stat -c %a one`, "600")
	refused(`handoff backup --data-dir first first/handoff.db`, "not an earlier backup")
	refused(`handoff backup --data-dir nowhere one`, "set HANDOFF_DATA_DIR")
	refused(`handoff restore --data-dir first one`, "another server is using")
	server.Kill()
	refused(`handoff restore --data-dir first one`, "not empty")
	refused(`head -c -5 one >cut; handoff restore --data-dir second cut`, "damaged")
	refused(`handoff restore --data-dir second first.log`, "not a backup")
	for _, newer := range []string{`{"handoff_backup": 99}`, `{"handoff_backup": 1} 99`} {
		var file bytes.Buffer
		zipped := gzip.NewWriter(&file)
		must(io.WriteString(zipped, newer))
		must(0, zipped.Close())
		must(0, os.WriteFile(filepath.Join(d.dir, "newer"), file.Bytes(), 0o600))
		refused(`handoff restore --data-dir second newer`, "format 99")
	}

	for _, move := range []struct{ from, folder, database string }{{"one", "second", shared}, {"two", "third", "HANDOFF_DATABASE_URL="}} {
		handoff := fmt.Sprintf(`'%s' HANDOFF_DATA_DIR=%s handoff `, move.database, move.folder)
		d.sh(`env `+handoff+`restore `+move.from+`; cat `+move.folder+`/credentials/*`, "the-key", "4242")
		server = must(s.bed.Serve(s.ctx, move.folder, move.database))
		d.download(server.URL+path, "receipt.json")
		d.download(server.URL+"/receipts/key.pem", "key.pem")
		d.sh(`handoff receipt verify receipt.json --key key.pem`, honest.Head())
		s.await(s.open(move.folder, "echo "+move.folder), "success")
		d.sh(`env ` + handoff + `backup two`)
		if move.database == shared {
			refused(`env `+handoff+`restore --data-dir elsewhere two`, "another server is using the database")
		}
		must(0, server.Stop())
	}
}

func TestLeftoversOfAKilledServer(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	dead := must(s.bed.Serve(s.ctx, "data"))
	dead.Kill()
	own := limit.OwnPrefix()
	theirs := strings.TrimSuffix(own, fmt.Sprint(os.Getpid(), "-")) + fmt.Sprint(dead.Pid, "-")
	temporary := filepath.Join(s.bed.Dir, "tmp")
	gone := []string{filepath.Join(temporary, theirs+"socket"), filepath.Join(s.bed.Dir, "data/work-3"), filepath.Join(s.bed.Dir, "data/mirrors/1/2.git.gone")}
	alive := filepath.Join(temporary, own+"socket")
	for _, dir := range append(gone, alive) {
		must(0, os.MkdirAll(filepath.Join(dir, "inside"), 0o755))
	}
	server := must(s.bed.Serve(s.ctx, "data", "TMPDIR="+temporary))
	defer server.Kill()
	s.until("the leftovers went", func() bool {
		return !slices.ContainsFunc(gone, func(dir string) bool { _, err := os.Stat(dir); return err == nil })
	})
	must(os.Stat(alive))
	must(os.Stat(filepath.Join(s.bed.Dir, "data/work")))
}

// TestFullDisk gives the server a small tmpfs in a mount namespace of its own, and fills it during a run.
func TestFullDisk(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	s := newShop(t)
	unshare := "unshare -m"
	if os.Getuid() != 0 {
		unshare = "unshare -mr"
	}
	data := filepath.Join(s.bed.Dir, "data")
	mount := fmt.Sprintf(`%s sh -ec 'mkdir -p %s; mount -t tmpfs -o size=32m,mode=711 small %[2]s; exec "$@"' - `, unshare, data)
	if out, err := exec.Command("sh", "-c", mount+"true").CombinedOutput(); err != nil {
		t.Skipf("no tmpfs can be mounted here: %s", out)
	}
	wrapper := filepath.Join(s.bed.Dir, "on-tmpfs")
	must(0, os.WriteFile(wrapper, []byte("#!/bin/sh\nexec "+mount+s.bed.Binary+` "$@"`), 0o700))
	s.bed.Binary = wrapper
	server := must(s.bed.Serve(s.ctx, "data", "HANDOFF_SWEEP_INTERVAL=0"))
	defer func() {
		if server.Kill(); t.Failed() {
			t.Logf("%s", must(os.ReadFile(server.Log)))
		}
	}()
	hub, filler := s.bed.Hub, fmt.Sprintf("/proc/%d/root%s/filler", server.Pid, data)
	honest := s.open("honest", "sleep 1")
	must(0, hub.Wait(s.ctx, func() bool { _, begun := honest.Gate(); return begun }))
	ballast, zeros := must(os.Create(filler)), make([]byte, 32<<20)
	fill := func() { _, _ = ballast.Write(zeros) } // it stops where the disk does

	// Until the database's files have to grow, webhooks may still fit.
	var lies []*fakehub.Pull
	isRefused := func(d fakehub.Delivery) bool {
		return d.Status == http.StatusServiceUnavailable && d.Event == "pull_request"
	}
	s.until("a webhook was refused", func() bool {
		fill()
		lies = append(lies, s.open(fmt.Sprint("lie", len(lies)), "exit 1"))
		must(0, hub.Flush(s.ctx))
		return slices.ContainsFunc(hub.Deliveries(), isRefused)
	})
	fill()
	if page := fetchPage(server.URL + "/readyz"); !strings.HasPrefix(page, "503") || !strings.Contains(page, "full") {
		t.Errorf("/readyz says %s", page)
	}

	must(0, ballast.Close())
	must(0, os.Remove(filler))
	s.until("the server was ready again", func() bool { return fetchPage(server.URL+"/readyz") == "200 ok\n" })
	// Only what was refused comes again, so all that was acknowledged must have been stored.
	hub.Redeliver(slices.DeleteFunc(hub.Deliveries(), func(d fakehub.Delivery) bool { return !isRefused(d) })...)
	s.await(honest, "success")
	for _, lie := range lies {
		s.await(lie, "failure")
	}
	for _, run := range s.repo.CheckRuns() {
		if run.Name == fakehub.GateName && run.Passes() && run.HeadSHA != honest.Head() {
			t.Errorf("a lie passed: %s", run.Summary)
		}
	}
}
