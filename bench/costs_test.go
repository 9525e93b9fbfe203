package bench

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/handoff-gate/handoff/internal/testbed"
)

// BenchmarkCosts prints the figures for the sizing in docs/operations.md. They have no peer.
func BenchmarkCosts(tb *testing.B) {
	b := newBench(tb)
	b.verdictCostsOnSQLite()
	b.verdictCostsOnPostgres()
	b.sweepCosts()
}

// costs are what a server has used so far.
type costs struct {
	cpuMilliseconds, storedKB, requests float64
	// databaseMilliseconds is PostgreSQL's own CPU.
	databaseMilliseconds float64
}

func (c costs) String() string {
	return fmt.Sprintf("%.0f ms of CPU, %.0f KB of database, %.1f API requests", c.cpuMilliseconds, c.storedKB, c.requests)
}

func (b bench) costsOf(server *testbed.Process, others ...*testbed.Process) costs {
	response, err := http.Get(server.URL + "/metrics")
	check(err)
	defer response.Body.Close()
	stored := figureAfter(string(must(io.ReadAll(response.Body))), "\nhandoff_database_bytes ")
	cpu := cpuSeconds(server.Pid)
	for _, other := range others {
		cpu += cpuSeconds(other.Pid)
	}
	return costs{cpuMilliseconds: 1000 * cpu, storedKB: stored / 1000, requests: b.apiRequests("")}
}

// each divides what was used since an earlier moment among n things.
func (c costs) each(since costs, n float64) costs {
	return costs{
		cpuMilliseconds: (c.cpuMilliseconds - since.cpuMilliseconds) / n,
		storedKB:        (c.storedKB - since.storedKB) / n,
		requests:        (c.requests - since.requests) / n,

		databaseMilliseconds: (c.databaseMilliseconds - since.databaseMilliseconds) / n,
	}
}

func (b bench) verdictCostsOnSQLite() {
	p := b.newProject("busy", sourceFiles(10))
	server := b.serve("busy", "HANDOFF_SWEEP_INTERVAL=0")
	cost := p.verdictCosts(func() costs { return b.costsOf(server) })
	fmt.Printf("  a verdict on SQLite: %s; %.0f MB at the most\n", cost, peakMB(server.Pid))
	check(server.Stop())
}

// verdictCostsOnPostgres has a server that leaves all runs to two workers, each with a data folder of its own.
func (b bench) verdictCostsOnPostgres() {
	postgres := must(testbed.StartPostgres(b.Context()))
	defer func() { check(postgres.Stop()) }()
	url := must(postgres.NewDatabase(b.Context()))
	database := must(pgx.Connect(b.Context(), url))
	defer database.Close(b.Context())
	shared := "HANDOFF_DATABASE_URL=" + url
	server := b.serve("shared", shared, "HANDOFF_SWEEP_INTERVAL=0", "HANDOFF_RUNNERS=0")
	var workers []*testbed.Process
	for _, name := range []string{"first-worker", "second-worker"} {
		worker := must(b.Start(b.Context(), "worker", name, shared, "HANDOFF_RUNNERS=1"))
		b.Cleanup(worker.Kill)
		workers = append(workers, worker)
	}
	cost := b.newProject("shared", sourceFiles(10)).verdictCosts(func() costs {
		used := b.costsOf(server, workers...)
		used.databaseMilliseconds = 1000 * b.postgresCPUSeconds(database)
		return used
	})
	fmt.Printf("  a verdict on PostgreSQL, with two workers: %s; %.0f ms of PostgreSQL's CPU; "+
		"%.0f MB at the most in the server, %.0f MB in a worker\n",
		cost, cost.databaseMilliseconds, peakMB(server.Pid), max(peakMB(workers[0].Pid), peakMB(workers[1].Pid)))
	for _, process := range append(workers, server) {
		check(process.Stop())
	}
}

// postgresCPUSeconds counts the first process, which has the time of those that have ended, and those that last.
func (b bench) postgresCPUSeconds(database *pgx.Conn) (seconds float64) {
	rows := must(database.Query(b.Context(), `SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1)::int
		UNION SELECT pid FROM pg_stat_activity WHERE backend_type <> 'autovacuum worker'`))
	for _, pid := range must(pgx.CollectRows(rows, pgx.RowTo[int])) {
		seconds += cpuSeconds(pid)
	}
	return seconds
}

// verdictCosts gives the costs of one verdict, after a first that fills the caches.
func (p project) verdictCosts(used func() costs) costs {
	const verdicts = 30
	handoff := handoffOf("seq 2222; test -f NOTES") // 10 KB of output
	p.await(p.openSmall(0, handoff).CanMerge)
	before := used()
	for i := range verdicts {
		p.await(p.openSmall(i+1, handoff).CanMerge)
	}
	return used().each(before, verdicts)
}

func (b bench) sweepCosts() {
	const repositories, sweeps = 100, 5
	const visits = repositories * sweeps
	quiet := b.Hub.Install("quiet")
	for i := range repositories {
		must(quiet.AddRepo(fmt.Sprint("idle", i)))
	}
	server := b.serve("quiet", "HANDOFF_SWEEP_INTERVAL=1s", "HANDOFF_OWNERS=quiet")
	b.await(func() bool { return b.apiRequests("/quiet/") >= repositories })
	before := b.costsOf(server)
	chargedBefore := quiet.Spent()
	b.await(func() bool { return b.apiRequests("/quiet/") >= repositories+visits })
	cost := b.costsOf(server).each(before, visits)
	fmt.Printf("  an idle repository in one sweep: %.1f ms of CPU, %.2f API requests, %.2f of them charged; "+
		"%.0f MB at the most\n",
		cost.cpuMilliseconds, cost.requests, float64(quiet.Spent()-chargedBefore)/visits, peakMB(server.Pid))

	// The sweep that finds its token expired stops there, and the next one has a new token.
	chargedBefore = quiet.Spent()
	b.Hub.ExpireTokens()
	asked := b.apiRequests("/quiet/")
	b.await(func() bool { return b.apiRequests("/quiet/") >= asked+visits })
	fmt.Printf("  an idle repository with each new token: %.2f charged requests\n",
		float64(quiet.Spent()-chargedBefore)/repositories)
}

// apiRequests counts those whose path holds the text.
func (b bench) apiRequests(text string) (count float64) {
	for _, r := range b.Hub.Requests() {
		if r.Route != "" && strings.Contains(r.URL.Path, text) {
			count++
		}
	}
	return count
}
