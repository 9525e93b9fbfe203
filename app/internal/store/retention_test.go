package store

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/checks"
)

func TestEveryTableIsDumped(t *testing.T) {
	for _, file := range must(migrations.ReadDir("migrations")) {
		for _, table := range regexp.MustCompile(`CREATE TABLE (\w+)`).FindAllStringSubmatch(string(must(migrations.ReadFile("migrations/"+file.Name()))), -1) {
			if !slices.Contains(append(dumped(), "live_logs", "probes"), table[1]) {
				t.Errorf("a backup would leave out %s", table[1])
			}
		}
	}
}

func testExpire(t *testing.T, d database) {
	const day = 24 * time.Hour
	s, _ := d.start(Jobs{})
	ctx, log := t.Context(), strings.Repeat("x", 1000)
	// Pull request 1 is open, and 2 and 3 are closed. Each ran at an earlier head and at its last.
	for number, head := range map[int]string{1: "last1", 2: "", 3: ""} {
		key, last := Key{shopKey.Repository, number}, "last"+string(rune('0'+number))
		must(s.db.Exec(`INSERT INTO pulls (installation, repository, number, owner, name) VALUES ($1, $2, $3, '', '')`, key.args()...))
		check(s.Save(ctx, &Pull{Key: key, Head: head, State: State{Heads: []string{last}}}))
		check(s.SaveCheckRun(ctx, key.Repository, last, CheckRun{Name: "handoff"}, Covers{}))
		check(s.SaveReport(ctx, key, Report{Verdict: checks.Verdict{Checks: []checks.Check{{Result: &checks.Result{Output: log}}}}}))
		check(s.AddRevisions(ctx, key, []Revision{{}}))
		must(s.AddReceipt(ctx, key, false, time.Now(), []byte("{}")))
		for _, commit := range []string{"earlier", last} {
			must(s.db.Exec(`INSERT INTO runs (installation, repository, number, run_key, head, job, run, results, finished_at) VALUES ($1, $2, $3, $4, $4, 1, '{}', '[]', $5)`, key.args(commit, time.Now().Unix())...))
		}
	}
	must(s.db.Exec(`INSERT INTO deliveries (guid, received_at) VALUES ('a', $1)`, time.Now().Unix()))
	must(s.WantsRedelivery(ctx, "b", 1))
	s.startLog(ctx, shopKey, 99)(LogPiece{})
	left := func(when string, want ...int) {
		var have []int
		for _, table := range []string{"live_logs", "deliveries", "redeliveries", "runs", "check_runs", "revisions", "receipts"} {
			have = append(have, must(collect(ctx, s.db, plain[int], `SELECT count(*) FROM `+table))...)
		}
		if !slices.Equal(have, want) {
			t.Errorf("%s there are %v rows, want %v", when, have, want)
		}
	}
	check(s.Expire(ctx, time.Now().Add(6*day), 30*day))
	left("after 6 days", 0, 1, 1, 6, 3, 3, 3)
	before := must(s.LogBytes(ctx))
	if dropped, freed, err := s.DropClosed(ctx, time.Now().Add(day), 1); err != nil || dropped != 1 || freed < 1000 || must(s.LogBytes(ctx)) > before-900 {
		t.Errorf("to free a byte, %d were dropped and %d bytes freed: %v", dropped, freed, err)
	}
	check(s.Expire(ctx, time.Now().Add(29*day), 30*day))
	left("after 29 days", 0, 0, 0, 4, 2, 3, 3)
	check(s.Expire(ctx, time.Now().Add(31*day), 30*day))
	left("after 31 days", 0, 0, 0, 1, 1, 3, 3)
	for number, want := range map[int]string{1: log, 2: expiredLog, 3: expiredLog} {
		if have := must(s.Report(ctx, Key{shopKey.Repository, number})).Verdict.Checks[0].Result.Output; have != want {
			t.Errorf("the log of %d is %.30q", number, have)
		}
	}
}

func testHealth(t *testing.T, d database) {
	s, stop := d.start(Jobs{})
	ctx := t.Context()
	check(s.Probe(ctx))
	check(s.Announce(ctx, shopKey, shop, nil))
	hourAgo := `now() - interval '1 hour'`
	if !d.shared {
		hourAgo = `datetime(created_at, '-1 hour')`
	}
	must(s.db.Exec(`UPDATE river_job SET created_at = ` + hourAgo))
	if b := must(s.Backlogs(ctx)); b[0].Waiting != 1 || b[0].Oldest.Round(time.Hour) != time.Hour || b[1] != (Backlog{Queue: runQueue}) {
		t.Errorf("the backlogs are %+v", b)
	}
	if stop(); s.Probe(ctx) == nil {
		t.Error("a closed database passed the probe")
	}
}
