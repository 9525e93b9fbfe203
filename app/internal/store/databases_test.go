package store_test

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/testbed"
)

var (
	shop     = github.Repo{ID: 1 << 40, Owner: "acme", Name: "shop"}
	shopRepo = store.Repository{Installation: 1 << 35, ID: shop.ID}
	shopKey  = store.Key{Repository: shopRepo, Subject: store.PullRequest(7)}
	noLog    = slog.New(slog.DiscardHandler)
)

func keyOf(number int) store.Key {
	return store.Key{Repository: shopRepo, Subject: store.PullRequest(number)}
}

// TestBothDatabases tests the store, and the queue and the intake on top of it.
func TestBothDatabases(t *testing.T) {
	tests := map[string]func(*testing.T, database){
		"a burst collapses":                testBurst,
		"a flood is kept unread":           testFlood,
		"floods share two workers":         testHeavyReconciles,
		"runs keep their order":            testRunOrder,
		"a webhook outlives its server":    testStoredWebhook,
		"a stored text is encrypted":       testSealedText,
		"the webhook secret has changed":   testChangedSecret,
		"the first release stored a batch": testReleasedBatch,
		"a full disk":                      testFullDisk,
		"records come back":                testRecords,
		"one server claims a task":         testClaim,
		"old records expire":               testExpire,
		"sessions end and expire":          testSessions,
		"an owner's installation":          testOwner,
		"health":                           testHealth,
		"doctor's examination":             testExamine,
		"a dead process":                   testTakeOver,
		"a commit's lock":                  testCommitLock,
	}
	for name, test := range tests {
		t.Run(name+" on SQLite", func(t *testing.T) {
			test(t, database{t, false, store.OpenSQLite, filepath.Join(t.TempDir(), "db")})
		})
	}
	if testing.Short() {
		return
	}
	postgres := must(testbed.StartPostgres(t.Context()))
	t.Cleanup(func() { check(postgres.Stop()) })
	for name, test := range tests {
		t.Run(name+" on PostgreSQL", func(t *testing.T) {
			test(t, database{t, true, store.OpenPostgres, must(postgres.NewDatabase(t.Context()))})
		})
	}
}

// A database is one that a test may open more than once.
type database struct {
	t      *testing.T
	shared bool
	open   func(context.Context, string) (*store.DB, error)
	at     string
}

// A process has the database open, and works on its jobs.
type process struct {
	*store.DB
	t     *testing.T
	queue *queue.Queue
	stop  func()
}

func (d database) start(handlers queue.Handlers) process {
	p := process{DB: must(d.open(d.t.Context(), d.at)), t: d.t}
	p.queue = queue.New(p.DB, noLog)
	handlers.Runners = 1
	handlers.RunTimeout = time.Hour
	handlers.PausedUntil = func(int64) time.Time { return time.Time{} }
	check(p.queue.Start(d.t.Context(), handlers))
	p.stop = sync.OnceFunc(func() {
		check(p.queue.Stop(context.Background()))
		_ = p.Close() // a test may have broken it
	})
	d.t.Cleanup(p.stop)
	return p
}

func (p process) addPull(key store.Key) {
	check(p.queue.Reconcile(p.t.Context(), queue.Request{Key: key, Repo: shop}))
}

func (p process) waitIdle() {
	for ticks := time.Tick(10 * time.Millisecond); !must(p.IsIdle(p.t.Context())); {
		<-ticks
	}
}

func (p process) exec(query string, args ...any) { must(p.Pool().Exec(query, args...)) }

func (p process) count(from string) (n int) {
	check(p.Pool().QueryRow(`SELECT count(*) FROM ` + from).Scan(&n))
	return n
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func testExamine(t *testing.T, d database) {
	examine := store.ExamineSQLite
	if d.shared {
		examine = store.ExaminePostgres
	}
	if err := examine(t.Context(), d.at); !errors.Is(err, store.ErrUnused) {
		t.Errorf("a new database gives %v", err)
	}
	db := must(d.open(t.Context(), d.at))
	defer db.Close()
	if err := examine(t.Context(), d.at); err != nil {
		t.Errorf("a database in use gives %v", err)
	}
	if !d.shared {
		return
	}
	err := examine(t.Context(), d.at+"&default_transaction_read_only=on")
	if err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Errorf("a read-only database gives %v", err)
	}
}
