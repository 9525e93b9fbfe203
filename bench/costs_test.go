package bench

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/testbed"
)

// BenchmarkCosts prints the figures for the sizing in docs/operations.md. They have no peer.
func BenchmarkCosts(tb *testing.B) {
	b := newBench(tb)
	b.verdictCosts()
	b.sweepCosts()
}

// costs are what a server has used so far.
type costs struct{ cpuMilliseconds, storedKB, requests float64 }

func (b bench) costsOf(server *testbed.Process) costs {
	response, err := http.Get(server.URL + "/metrics")
	check(err)
	defer response.Body.Close()
	stored := figureAfter(string(must(io.ReadAll(response.Body))), "\nhandoff_database_bytes ")
	return costs{1000 * cpuSeconds(server.Pid), stored / 1000, b.apiRequests("")}
}

// each divides what was used since an earlier moment among n things.
func (c costs) each(since costs, n float64) costs {
	return costs{
		cpuMilliseconds: (c.cpuMilliseconds - since.cpuMilliseconds) / n,
		storedKB:        (c.storedKB - since.storedKB) / n,
		requests:        (c.requests - since.requests) / n,
	}
}

func (b bench) verdictCosts() {
	const verdicts = 30
	handoff := handoffOf("seq 2222; test -f NOTES") // 10 KB of output
	p := b.newProject("busy", sourceFiles(10))
	server := b.serve("busy", "HANDOFF_SWEEP_INTERVAL=0")
	b.await(p.openSmall(0, handoff).CanMerge)
	before := b.costsOf(server)
	for i := range verdicts {
		b.await(p.openSmall(i+1, handoff).CanMerge)
	}
	cost := b.costsOf(server).each(before, verdicts)
	fmt.Printf("  a verdict: %.0f ms of CPU, %.0f KB of database, %.1f API requests; %.0f MB at the most\n",
		cost.cpuMilliseconds, cost.storedKB, cost.requests, peakMB(server.Pid))
	check(server.Stop())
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
