package main

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

// serversSettings are the variables of a server whose data folder is named "data".
func serversSettings(bed *testbed.Bed, server *testbed.Process) []string {
	return []string{
		"HANDOFF_ADDR=" + strings.TrimPrefix(server.URL, "http://"),
		"HANDOFF_PUBLIC_URL=" + server.URL,
		"HANDOFF_DATA_DIR=" + filepath.Join(bed.Dir, "data"),
		"HANDOFF_APP_ID=" + strconv.FormatInt(fakehub.AppID, 10),
		"HANDOFF_PRIVATE_KEY_FILE=" + bed.KeyFile(),
		"HANDOFF_WEBHOOK_SECRET=" + bed.Hub.WebhookSecret,
		"HANDOFF_CLIENT_ID=" + bed.Hub.ClientID,
		"HANDOFF_CLIENT_SECRET=" + bed.Hub.ClientSecret,
	}
}

func TestDoctorBesideTheServer(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	bed := newBed(t)
	hub := bed.Hub
	server := must(bed.Serve(ctx, "data"))
	stop := sync.OnceFunc(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	defer stop()
	repo := must(hub.Install("acme").AddRepo("shop"))
	files := map[string]string{"a": "1"}
	must(repo.Push(fakehub.Commit{Branch: "main", Author: hub.User("maintainer"), Message: "Start", Write: files}))
	if err := hub.Flush(ctx); err != nil {
		t.Fatal(err)
	}
	operator := newDesk(t, hub, hub.User("operator"))
	operator.env = append(operator.env, "HANDOFF_ADDR="+strings.TrimPrefix(server.URL, "http://"))
	operator.sh(`handoff doctor || echo "status $?"; test ! -e handoff-data`,
		"ok    sandbox", "HANDOFF_APP_ID", "handoff serve", "status 1")
	operator.sh(`handoff doctor acme/.. || echo "status $?"`, "OWNER/REPO", "status 2")
	operator.sh(`handoff doctor --runners 0 || echo "status $?"`, "HANDOFF_RUNNERS", "status 2")

	operator.env = append(operator.env, serversSettings(bed, server)...)
	inUse := filepath.Join(bed.Dir, "data", "work", "sandbox-in-use")
	if err := os.MkdirAll(inUse, 0o700); err != nil {
		t.Fatal(err)
	}
	operator.sh(`handoff doctor`, "handoff doctor acme/shop", "0 failures",
		"ok    server", "ok    database", "ok    webhook secret", "ok    client secret")
	operator.sh(`handoff doctor "$HANDOFF_GITHUB_URL/acme/shop.git"`,
		"ok    permissions", "ok    events", "ok    deliveries", "ok    gate")
	repo.Unpin()
	operator.sh(`HANDOFF_WEBHOOK_SECRET=wrong HANDOFF_CLIENT_SECRET=wrong handoff doctor acme/shop || echo "status $?"`,
		"FAIL  webhook secret", "FAIL  client secret", "FAIL  gate", `"integration_id": 4242`, "status 1")
	stop()
	operator.sh(`handoff doctor --database-url "postgres://handoff@$HANDOFF_ADDR/handoff" || echo "status $?"`,
		"FAIL  server", "FAIL  database", "skip  webhook secret", "status 1")
	must(os.Stat(inUse))
}

func TestCompletions(t *testing.T) {
	t.Parallel()
	d := desk{t, t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}}
	d.sh(`git init -q -b trunk`)
	d.sh(`git -c user.name=builder -c user.email=builder@example.com commit -q --allow-empty -m Start`)
	d.sh(`handoff __complete verify --base ''`, "trunk\n")
	d.sh(`handoff __complete resume --agent ''`, "claude-code\ncodex\n")
	d.sh(`handoff __complete receipt verify --key ''`, "pem\n")
	d.sh(`handoff __complete doctor --data-dir ''`, "FilterDirs")
}
