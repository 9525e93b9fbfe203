package store_test

import (
	"errors"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/store"
)

func testSessions(t *testing.T, d database) {
	p := d.start(queue.Handlers{})
	ctx := t.Context()
	now := time.Now()
	start := func() string { return must(p.Sessions.Start(ctx, now.Add(time.Hour))) }
	ended, expiring, extended := start(), start(), start()
	check(p.EndSession(ctx, ended))
	if must(p.Sessions.Extend(ctx, ended, now.Add(time.Hour))) || must(p.Sessions.IsLive(ctx, ended, now)) {
		t.Error("a session that was ended lives")
	}
	later := now.Add(2 * time.Hour)
	if !must(p.Sessions.IsLive(ctx, expiring, now)) || must(p.Sessions.IsLive(ctx, expiring, later)) {
		t.Error("a session does not last exactly until it expires")
	}
	must(p.Sessions.Extend(ctx, extended, later.Add(time.Hour)))
	check(p.Expire(ctx, later, 30*24*time.Hour))
	if left := p.count("sessions"); left != 1 || !must(p.Sessions.IsLive(ctx, extended, later)) {
		t.Errorf("%d sessions are left, want only the extended one", left)
	}
}

func testOwner(t *testing.T, d database) {
	p := d.start(queue.Handlers{})
	ctx := t.Context()
	p.exec(`INSERT INTO pulls (installation, repository, number, owner, name)
		VALUES (1, 1, 1, 'Acme', 'shop'), (2, 1, 1, 'Acme', 'shop'), (3, 2, 1, 'other', 'shop')`)
	for _, want := range []int64{2, 1} {
		if got := must(p.Installations.OfOwner(ctx, "aCME")); got != want {
			t.Errorf("found installation %d, want %d", got, want)
		}
		check(p.Installations.Deactivate(ctx, store.WholeInstallation(want), store.Suspended))
	}
	if _, err := p.Installations.OfOwner(ctx, "acme"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("with every installation suspended: %v", err)
	}
}
