package store_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/command"
	"github.com/handoff-gate/handoff/internal/gather"
)

func TestEveryTableIsDumped(t *testing.T) {
	for i, file := range must(store.Migrations.ReadDir("migrations")) {
		text := must(store.Migrations.ReadFile("migrations/" + file.Name()))
		for _, table := range regexp.MustCompile(`CREATE TABLE (\w+)`).FindAllStringSubmatch(string(text), -1) {
			leftOut := append(store.DerivedTables(), "live_logs", "probes", "sessions")
			if !slices.Contains(append(store.DumpedTables(int64(i+1)), leftOut...), table[1]) {
				t.Errorf("a backup would leave out %s", table[1])
			}
		}
	}
}

func TestAMergeGroupKeepsItsStoredNumber(t *testing.T) {
	group := store.MergeGroup("00000000000ff" + strings.Repeat("a", 27))
	stored := string(must(group.MarshalJSON()))
	if stored != "-256" || group.Path() != "merge-group/00000000000ff" || store.MergeGroup("00000000000ff") != group {
		t.Errorf("the group is stored as %s, and its page is %s", stored, group.Path())
	}
}

func testRecords(t *testing.T, d database) {
	const odd = "NUL \x00, quote ', é"
	ctx := t.Context()
	run := checks.Run{Commit: "c", Steps: []checks.Step{{Script: odd}}}
	handlers, _ := recordNotes(nil)
	handlers.Run = func(_ context.Context, _ *store.Pull, run checks.Run, log func(store.LogPiece)) (store.RunOutput, error) {
		log(store.LogPiece{Text: odd})
		return store.RunOutput{Results: []checks.Result{{Output: run.Steps[0].Script}}}, nil
	}
	p := d.start(handlers)
	p.addPull(shopKey)
	check(p.queue.SetRuns(ctx, shopKey, "c", []checks.Run{run}))
	p.waitIdle()
	seed := must(p.Seed(ctx, "test"))
	id := must(p.Receipts.Add(ctx, shopKey, false, time.Now(), []byte("{}")))
	if !d.shared {
		p.stop()
	}
	p = d.start(handlers)
	results := must(p.Runs.Results(ctx, must(p.Pulls.Get(ctx, shopKey)), "c", ""))[run.Key()]
	logs := must(p.LiveLogs.After(ctx, shopKey, nil))
	if len(results) != 1 || results[0].Output != odd || len(logs) != 1 || logs[0].Text != odd {
		t.Errorf("results %+v, logs %+v", results, logs)
	}
	if must(p.Seed(ctx, "test")) != seed || string(must(p.Receipts.Get(ctx, id))) != "{}" {
		t.Error("the seed or the receipt has changed")
	}
	if known := must(p.Pulls.Repositories(ctx)); !slices.Equal(known, []store.KnownRepository{{Repository: shopRepo, Repo: shop}}) {
		t.Errorf("repositories %+v", known)
	}
}

func testClaim(t *testing.T, d database) {
	p := d.start(queue.Handlers{})
	var claims []bool
	for _, period := range []time.Duration{time.Hour, time.Hour, 0} {
		claims = append(claims, must(p.Tasks.Claim(t.Context(), "sweep", period)))
	}
	if !slices.Equal(claims, []bool{true, false, true}) {
		t.Errorf("claims %v", claims)
	}
}

func testExpire(t *testing.T, d database) {
	const day = 24 * time.Hour
	p := d.start(queue.Handlers{})
	ctx := t.Context()
	log := strings.Repeat("x", 1000)
	// Pull request 1 is open, and 2 and 3 are closed. Each ran at an earlier head and at its last.
	for number := 1; number <= 3; number++ {
		key := keyOf(number)
		last := fmt.Sprint("last", number)
		p.exec(`INSERT INTO pulls (installation, repository, number, owner, name) VALUES ($1, $2, $3, '', '')`,
			key.Installation, key.ID, number)
		pull := &store.Pull{Key: key}
		pull.Heads = []string{last}
		if number == 1 {
			pull.Open(last)
		}
		check(p.Pulls.Save(ctx, pull))
		check(p.CheckRuns.Save(ctx, shopRepo, last, store.CheckRun{Name: "handoff"}, command.Scope{}))
		verdict := checks.Verdict{Checks: []checks.Check{{Result: &checks.Result{Output: log}}}}
		check(p.Reports.Save(ctx, key, store.Report{Verdict: verdict}))
		check(p.Revisions.Of(key).SaveRevision(ctx, 0, gather.Revision{}))
		must(p.Receipts.Add(ctx, key, false, time.Now(), []byte("{}")))
		for _, commit := range []string{"earlier", last} {
			p.exec(`INSERT INTO runs (installation, repository, number, run_key, head, job, run, results, finished_at)
				VALUES ($1, $2, $3, $4, $4, 1, '{}', '[]', $5)`, key.Installation, key.ID, number, commit, time.Now().Unix())
		}
	}
	must(p.Inbox.MarkApplied(ctx, []string{"a"}))
	must(p.Inbox.CountRedelivery(ctx, "b", 1))
	p.LiveLogs.Start(ctx, shopKey, 99)(store.LogPiece{})
	left := func(when string, want ...int) {
		var have []int
		for _, table := range []string{"live_logs", "deliveries", "redeliveries", "runs", "check_runs", "revisions", "receipts"} {
			have = append(have, p.count(table))
		}
		if !slices.Equal(have, want) {
			t.Errorf("%s there are %v rows, want %v", when, have, want)
		}
	}
	check(p.Expire(ctx, time.Now().Add(6*day), 30*day))
	left("after 6 days", 0, 1, 1, 6, 3, 3, 3)
	before := must(p.LogBytes(ctx))
	if freed := must(p.DeleteClosedLogs(ctx, time.Now().Add(day), 1)); freed < 1000 || must(p.LogBytes(ctx)) > before-900 {
		t.Errorf("to free a byte, %d bytes were freed", freed)
	}
	left("after one pull request's logs were deleted", 0, 1, 1, 4, 2, 3, 3)
	check(p.Expire(ctx, time.Now().Add(29*day), 30*day))
	left("after 29 days", 0, 0, 0, 4, 2, 3, 3)
	check(p.Expire(ctx, time.Now().Add(31*day), 30*day))
	left("after 31 days", 0, 0, 0, 1, 1, 3, 3)
	for number, want := range map[int]string{1: log, 2: store.ExpiredLog, 3: store.ExpiredLog} {
		if have := must(p.Reports.Get(ctx, keyOf(number))).Verdict.Checks[0].Result.Output; have != want {
			t.Errorf("the log of %d is %.30q", number, have)
		}
	}
}

func testRunOrder(t *testing.T, d database) {
	p := d.start(queue.Handlers{Run: func(ctx context.Context, _ *store.Pull, _ checks.Run, _ func(store.LogPiece)) (store.RunOutput, error) {
		<-ctx.Done()
		return store.RunOutput{}, ctx.Err()
	}})
	p.addPull(shopKey)
	var wanted []checks.Run
	for i := range 20 {
		wanted = append(wanted, checks.Run{Commit: "head", Steps: []checks.Step{{Script: fmt.Sprint("make ", i)}}})
	}
	check(p.queue.SetRuns(t.Context(), shopKey, "head", append(wanted, wanted[0])))
	stored := must(p.Runs.List(t.Context(), shopKey))
	if !slices.EqualFunc(stored, wanted, func(s store.RunStatus, run checks.Run) bool { return s.RunKey == run.Key() }) {
		t.Errorf("the runs are %+v", stored)
	}
}

func testHealth(t *testing.T, d database) {
	p := d.start(queue.Handlers{})
	ctx := t.Context()
	check(p.Probe(ctx))
	p.addPull(shopKey)
	hourAgo := `now() - interval '1 hour'`
	if !d.shared {
		hourAgo = `datetime(created_at, '-1 hour')`
	}
	p.exec(`UPDATE river_job SET created_at = ` + hourAgo)
	reconciles := must(p.Backlog(ctx, queue.ReconcileQueue))
	runs := must(p.Backlog(ctx, queue.RunQueue))
	age := time.Duration(reconciles.OldestSeconds) * time.Second
	if reconciles.Waiting != 1 || age.Round(time.Hour) != time.Hour || runs != (store.Backlog{}) {
		t.Errorf("the backlogs are %+v and %+v", reconciles, runs)
	}
	p.stop()
	if p.Probe(ctx) == nil {
		t.Error("a closed database passed the probe")
	}
}

func testTakeOver(t *testing.T, d database) {
	ctx := t.Context()
	runs := make(chan string)
	runner := func(name string) queue.Handlers {
		run := func(ctx context.Context, _ *store.Pull, _ checks.Run, _ func(store.LogPiece)) (store.RunOutput, error) {
			runs <- name
			<-ctx.Done()
			return store.RunOutput{}, ctx.Err()
		}
		return queue.Handlers{Run: run}
	}
	first := d.start(runner("first"))
	first.addPull(shopKey)
	check(first.queue.SetRuns(ctx, shopKey, "c", []checks.Run{{Commit: "c"}}))
	<-runs
	// On SQLite, a second opening is the restart: the first has left its job marked as running.
	second := d.start(runner("second"))
	if d.shared {
		must(second.RequeueOrphans(ctx))
		if second.count(`river_job WHERE kind = 'run' AND (state <> 'running' OR attempt > 1)`) > 0 {
			t.Fatal("the run of a living process was taken")
		}
		check(first.LoseSession(ctx))
		if first.queue.Watch(ctx) == nil {
			t.Error("a process that has lost its session goes on")
		}
		go func() { _ = second.queue.Watch(ctx) }() // it ends with the test
	}
	if name := <-runs; name != "second" {
		t.Errorf("%s took the run", name)
	}
}

func testCommitLock(t *testing.T, d database) {
	ctx := t.Context()
	first := d.start(queue.Handlers{})
	second := first
	if d.shared {
		second = d.start(queue.Handlers{})
	}
	first.addPull(shopKey)
	var writers sync.WaitGroup
	for _, p := range slices.Repeat([]process{first, second}, 10) {
		writers.Go(func() {
			defer must(p.LockCommit(ctx, "ab12"))()
			pull := must(p.Pulls.Get(ctx, shopKey))
			pull.Heads = append(pull.Heads, "one more")
			check(p.Pulls.Save(ctx, pull))
		})
	}
	writers.Wait()
	if heads := must(first.Pulls.Get(ctx, shopKey)).Heads; len(heads) != 20 {
		t.Errorf("%d of 20 writes are left", len(heads))
	}
}
