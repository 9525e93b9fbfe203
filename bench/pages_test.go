package bench

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

// judgedPulls are really judged. The others are copies of their records.
const judgedPulls = 100

// BenchmarkPages times the lists of a server that has 10,000 pull requests, beside one that has 100.
func BenchmarkPages(tb *testing.B) {
	small := serveHistory(newBench(tb), judgedPulls)
	large := serveHistory(newBench(tb), 10_000)
	const list = "/r/acme/shop"
	for _, path := range []string{
		"/", list, list + "?format=json", list + "?page=2", list + "?state=closed&verdict=blocked",
		list + "?finding=needs_approval", list + "?author=claude", list + "?q=change", list + "?q=nowhere",
	} {
		took := medians(101, small(path), large(path))
		showTime(path+", 100", took[0])
		showTime(path+", 10,000", took[1])
		showAtMost("  ratio", took[1].Seconds()/took[0].Seconds(), 2)
	}
}

// serveHistory starts a server that has this many pull requests. Its result times a page.
func serveHistory(b bench, size int) func(path string) timedTask {
	server := b.serve("data", "HANDOFF_SWEEP_INTERVAL=0")
	p := b.newProject("shop", sourceFiles(1))
	maintainer := b.Hub.User("maintainer")
	p.repo.SetRole(maintainer, "admin")
	p.playHistory(maintainer)
	check(b.Hub.Flush(b.Context()))
	p.awaitPass(p.openSmall(judgedPulls, handoffOf("test -f NOTES")), 0) // by then the others are closed
	check(server.Stop())
	copyPulls(filepath.Join(b.Dir, "data", "handoff.db"), size/judgedPulls-1)

	start := time.Now()
	server = b.serve("data", "HANDOFF_SWEEP_INTERVAL=0")
	showTime(fmt.Sprintf("the start, listing %d for the first time", size-judgedPulls), time.Since(start))
	b.Hub.SignInAs(maintainer)
	client := http.Client{Jar: must(cookiejar.New(nil))}
	get := func(path string) time.Duration {
		start := time.Now()
		response, err := client.Get(server.URL + path)
		check(err)
		defer response.Body.Close()
		if body := must(io.ReadAll(response.Body)); response.StatusCode != http.StatusOK {
			b.Fatalf("%s: %s: %s", path, response.Status, body)
		}
		return time.Since(start)
	}
	get("/login")
	return func(path string) timedTask { return func(int) time.Duration { return get(path) } }
}

// playHistory opens pull requests that pass, lie or need approval, in turn. Each of them is then closed.
func (p project) playHistory(maintainer *fakehub.User) {
	var pulls []*fakehub.Pull
	for i := range judgedPulls {
		changed := []string{"NOTES", "OTHER", ".github/workflows/ci.yml"}[i%3]
		body := handoffOf("test ! -f OTHER")
		pulls = append(pulls, p.open(fmt.Sprint("claude/change-", i), body, map[string]string{changed: fmt.Sprintln(i)}))
	}
	for i, pull := range pulls {
		p.awaitGate(pull, 0)
		if i >= 12 {
			pull.Close(maintainer)
		}
	}
}

// copyPulls repeats the records of the pull requests under higher numbers, as closed ones.
// The server derives its lists from them.
func copyPulls(file string, copies int) {
	db := must(sql.Open("sqlite", file))
	defer db.Close()
	db.SetMaxOpenConns(1)
	for table, changes := range map[string]string{
		"pulls": ", head = ''", "reports": "", "receipts": ", id = id || '-' || copy",
	} {
		script := `CREATE TEMP TABLE copied AS WITH RECURSIVE copies(copy) AS
				(SELECT 1 UNION ALL SELECT copy + 1 FROM copies WHERE copy < $copies)
			SELECT * FROM $table, copies WHERE number <= $judged AND copy <= $copies;
			UPDATE copied SET number = number + 1000 * copy $changes;
			ALTER TABLE copied DROP COLUMN copy;
			INSERT INTO $table SELECT * FROM copied;
			DROP TABLE copied`
		must(db.Exec(strings.NewReplacer(
			"$table", table, "$changes", changes, "$copies", fmt.Sprint(copies), "$judged", fmt.Sprint(judgedPulls),
		).Replace(script)))
	}
}
