package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/testbed"
)

var (
	shop    = github.Repo{ID: 1 << 40, Owner: "acme", Name: "shop"}
	shopKey = Key{Repository{1 << 35, shop.ID}, 7}
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A database is one that a test may open more than once.
type database struct {
	t      *testing.T
	shared bool
	open   func(context.Context, string, *slog.Logger) (*Store, error)
	at     string
}

// start opens it and works the jobs, until stop or the end of the test.
func (d database) start(jobs Jobs) (s *Store, stop func()) {
	s = must(d.open(d.t.Context(), d.at, slog.New(slog.DiscardHandler)))
	jobs.Runners, jobs.RunTimeout, jobs.PausedUntil = 1, time.Hour, func(int64) time.Time { return time.Time{} }
	check(s.Start(d.t.Context(), jobs))
	stop = sync.OnceFunc(func() {
		check(s.Stop(context.Background()))
		_ = s.Close() // a test may have broken it
	})
	d.t.Cleanup(stop)
	return s, stop
}

func TestBothDatabases(t *testing.T) {
	postgres := must(testbed.StartPostgres(t.Context()))
	t.Cleanup(func() { check(postgres.Stop()) })
	for name, test := range map[string]func(*testing.T, database){
		"a burst collapses": testBurst, "a flood outlives its server": testParked, "records come back": testRecords, "one claims a chore": testClaim,
		"old records expire": testExpire, "health": testHealth,
		"a full disk": testFullDisk, "a dead process": testTakeOver, "a commit's lock": testCommitLock,
	} {
		t.Run(name+" on SQLite", func(t *testing.T) { test(t, database{t, false, OpenSQLite, filepath.Join(t.TempDir(), "db")}) })
		t.Run(name+" on PostgreSQL", func(t *testing.T) { test(t, database{t, true, OpenPostgres, must(postgres.NewDatabase(t.Context()))}) })
	}
}

func eventOf(delivery string) github.Event {
	return github.Event{Delivery: delivery, Installation: shopKey.Installation, Repo: shop, Number: shopKey.Number}
}

func testBurst(t *testing.T, d database) {
	looks, proceed := make(chan []Note, 100), make(chan struct{})
	s, _ := d.start(Jobs{Reconcile: func(_ context.Context, _ *Pull, notes []Note) error {
		looks <- notes
		<-proceed
		return nil
	}})
	check(s.Receive(t.Context(), eventOf("first"), &Note{Pushed: true}))
	<-looks
	var senders sync.WaitGroup
	for i := range 300 {
		// Each delivery comes twice, and there are three distinct notes.
		senders.Go(func() { check(s.Receive(t.Context(), eventOf(fmt.Sprint(i/2)), &Note{Recheck: fmt.Sprint(i / 2 % 3)})) })
	}
	senders.Wait()
	must(s.dispatch(t.Context()))
	check(s.Receive(t.Context(), eventOf("first"), &Note{Recheck: "a repeat has no effect"}))
	close(proceed)
	check(s.WaitIdle(t.Context()))
	if notes := <-looks; len(looks) != 0 || len(notes) != 3 || must(s.pull(t.Context(), shopKey)).wakes != 151 {
		t.Errorf("%d more looks, after one with %+v", len(looks), notes)
	}
}

func testParked(t *testing.T, d database) {
	s, stop := d.start(Jobs{})
	batch := []delivery{{"1", must(s.targetOf(t.Context(), eventOf("1"), nil)), (&Note{Recheck: "c"}).encode()}}
	check(errors.Join(s.storeBatch(batch, true), s.storeBatch(batch, true)))
	stop()

	looks := make(chan []Note, 2)
	s, _ = d.start(Jobs{Reconcile: func(_ context.Context, _ *Pull, notes []Note) error {
		looks <- notes
		return nil
	}})
	go s.Dispatch(t.Context())
	check(s.WaitIdle(t.Context()))
	if len(looks) != 1 || !reflect.DeepEqual(<-looks, []Note{{Wake: 1, Recheck: "c"}}) {
		t.Error("the parked delivery was not applied exactly once")
	}
}

func testRecords(t *testing.T, d database) {
	const odd = "NUL \x00, quote ', é"
	ctx, run := t.Context(), checks.Run{Commit: "c", Steps: []checks.Step{{Script: odd}}}
	jobs := Jobs{
		Reconcile: func(context.Context, *Pull, []Note) error { return nil },
		Run: func(_ context.Context, _ *Pull, run checks.Run, log func(LogPiece)) (Finished, error) {
			log(LogPiece{Text: odd})
			return Finished{Results: []checks.Result{{Output: run.Steps[0].Script}}}, nil
		},
	}
	s, stop := d.start(jobs)
	check(s.Receive(t.Context(), eventOf("1"), nil))
	check(s.WantRuns(ctx, shopKey, "c", []checks.Run{run}))
	check(s.WaitIdle(ctx))
	seed, id := must(s.Seed(ctx, "test")), must(s.AddReceipt(ctx, shopKey, false, time.Now(), []byte("{}")))
	if d.shared {
		defer stop()
	} else {
		stop()
	}

	s, _ = d.start(jobs)
	results := must(s.Results(ctx, must(s.pull(ctx, shopKey)), "c", ""))[run.Key()]
	logs := must(s.LiveLogs(ctx, shopKey, nil))
	if len(results) != 1 || results[0].Output != odd || len(logs) != 1 || logs[0].Text != odd {
		t.Errorf("results %+v, logs %+v", results, logs)
	}
	if must(s.Seed(ctx, "test")) != seed || string(must(s.Receipt(ctx, id))) != "{}" {
		t.Error("the seed or the receipt has changed")
	}
	if known := must(s.Repositories(ctx)); !slices.Equal(known, []KnownRepository{{shopKey.Repository, shop}}) {
		t.Errorf("repositories %+v", known)
	}
}

func testClaim(t *testing.T, d database) {
	s, _ := d.start(Jobs{})
	var claims []bool
	for _, period := range []time.Duration{time.Hour, time.Hour, 0} {
		claims = append(claims, must(s.Claim(t.Context(), "sweep", period)))
	}
	if !slices.Equal(claims, []bool{true, false, true}) {
		t.Errorf("claims %v", claims)
	}
}

func testFullDisk(t *testing.T, d database) {
	fill, free := `PRAGMA max_page_count = 1`, `PRAGMA max_page_count = 1000000`
	if d.shared {
		fill, free = `ALTER TABLE notes ADD CONSTRAINT no_room CHECK (length(note) < 1000)`, `ALTER TABLE notes DROP CONSTRAINT no_room`
	}
	s, _ := d.start(Jobs{})
	large := &Note{Recheck: strings.Repeat("x", 1<<20)}
	must(s.db.Exec(fill))
	if s.Receive(t.Context(), eventOf("1"), large) == nil {
		t.Fatal("a delivery that was not stored was accepted")
	}
	must(s.db.Exec(free))
	check(s.Receive(t.Context(), eventOf("1"), large))
	if notes := must(collect(t.Context(), s.db, plain[int], `SELECT wake FROM notes`)); len(notes) != 1 {
		t.Errorf("the redelivery left %d notes", len(notes))
	}
}

func testTakeOver(t *testing.T, d database) {
	ctx, runs := t.Context(), make(chan string)
	runner := func(name string) Jobs {
		return Jobs{Run: func(ctx context.Context, _ *Pull, _ checks.Run, _ func(LogPiece)) (Finished, error) {
			runs <- name
			<-ctx.Done()
			return Finished{}, ctx.Err()
		}}
	}
	first, _ := d.start(runner("first"))
	check(first.Receive(t.Context(), eventOf("1"), nil))
	check(first.WantRuns(ctx, shopKey, "c", []checks.Run{{Commit: "c"}}))
	<-runs
	// On SQLite, a second opening is the restart: the first has left its job marked as running.
	second, _ := d.start(runner("second"))
	if d.shared {
		check(second.takeOver(ctx))
		if taken := must(collect(ctx, second.db, plain[int], `SELECT id FROM river_job WHERE kind = 'run' AND (state <> 'running' OR attempt > 1)`)); len(taken) > 0 {
			t.Fatal("the run of a living process was taken")
		}
		check(first.session.conn.Close(ctx))
		if first.Watch(ctx) == nil {
			t.Error("a process that has lost its session goes on")
		}
		go func() { _ = second.Watch(ctx) }() // it ends with the test
	}
	if name := <-runs; name != "second" {
		t.Errorf("%s took the run", name)
	}
}

func testCommitLock(t *testing.T, d database) {
	first, _ := d.start(Jobs{})
	second := first
	if d.shared {
		second, _ = d.start(Jobs{})
	}
	check(first.Receive(t.Context(), eventOf("1"), nil))
	var writers sync.WaitGroup
	for _, s := range slices.Repeat([]*Store{first, second}, 10) {
		writers.Go(func() {
			defer must(s.LockCommit(t.Context(), "ab12"))()
			pull := must(s.pull(t.Context(), shopKey))
			pull.Heads = append(pull.Heads, "one more")
			check(s.Save(t.Context(), pull))
		})
	}
	writers.Wait()
	if heads := must(first.pull(t.Context(), shopKey)).Heads; len(heads) != 20 {
		t.Errorf("%d of 20 writes are left", len(heads))
	}
}
