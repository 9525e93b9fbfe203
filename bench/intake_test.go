package bench

import (
	"database/sql"
	_ "embed"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // to count what was stored

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

const (
	payloadBytes = 12_000
	floodedPulls = 20
	floodRounds  = 3
)

//go:embed probot.mjs
var probotApp []byte

// BenchmarkIntake floods the webhook route with deliveries for open pull requests, beside an empty Probot handler.
func BenchmarkIntake(tb *testing.B) {
	b := newBench(tb)
	server := b.serve("data")
	script := b.writeFlood()
	probotURL, probotPid := b.startProbot()

	var ours, theirs []float64
	acknowledged := 0
	for round := range floodRounds + 1 {
		theirRate, _ := b.flood(script, probotURL, round)
		ourRate, count := b.flood(script, server.URL, round)
		theirs = append(theirs, theirRate)
		ours = append(ours, ourRate)
		acknowledged += count
	}
	// The first round only warms up.
	ourRate := median(ours[1:])
	theirRate := median(theirs[1:])
	ourPeak := peakMB(server.Pid)
	theirPeak := peakMB(probotPid)
	server.Kill()
	if stored := countDeliveries(filepath.Join(b.Dir, "data", "handoff.db")); stored < acknowledged {
		b.Fatalf("%d deliveries were acknowledged, and %d stored", acknowledged, stored)
	}
	fmt.Printf("  %-46s %9.0f /s, %.0f MB\n", "Probot, storing nothing", theirRate, theirPeak)
	fmt.Printf("  %-46s %9.0f /s, %.0f MB\n", "handoff, storing each", ourRate, ourPeak)
	showTarget("requests, handoff / Probot", ourRate/theirRate, "at least 1.5", ourRate >= 1.5*theirRate)
	showAtMost("memory, handoff / Probot", ourPeak/theirPeak, 1)
}

// writeFlood writes a script for wrk. It repeats the webhook of each pull request's handoff, always under a new id.
func (b bench) writeFlood() string {
	p := b.newProject("flooded", sourceFiles(10))
	for i := range floodedPulls {
		pull := p.openSmall(i, "")
		pull.AddComment(p.agent, handoffOf("test -f NOTES"))
		b.await(pull.CanMerge)
	}
	script := "local events = {\n"
	for _, d := range b.Hub.Deliveries() {
		if d.Event != "issue_comment" || !strings.Contains(string(d.Payload), "yaml handoff\\n") {
			continue
		}
		d.Payload = padded(d.Payload)
		d.GUID = "@ID@"
		var raw strings.Builder
		check(must(d.NewRequest(b.Context(), "http://127.0.0.1/webhook", b.Hub.WebhookSecret)).Write(&raw))
		before, after, _ := strings.Cut(raw.String(), d.GUID)
		script += fmt.Sprintf("{%+q, %+q},\n", before, after)
	}
	script += `}
local round, sent = "", 0
function init(args) round = args[1] end
function request()
	sent = sent + 1
	local event = events[sent % #events + 1]
	return event[1] .. string.format("%08x-%s-%d", math.random(0, 2^31), round, sent) .. event[2]
end
`
	path := filepath.Join(b.Dir, "flood.lua")
	check(os.WriteFile(path, []byte(script), 0o600))
	return path
}

// padded brings a payload to its size with fields like GitHub's, which cost more to read than one long string.
func padded(payload []byte) []byte {
	padding := map[string]string{}
	for i := range max(0, payloadBytes-len(payload)) / 80 {
		url := fmt.Sprintf("https://example.com/repos/acme/flooded/fields/%03d{/identifier}", i)
		padding[fmt.Sprintf("field_%03d_url", i)] = url
	}
	return slices.Concat([]byte(`{"padding":`), must(json.Marshal(padding)), []byte(","), payload[1:])
}

var (
	wrkRate  = regexp.MustCompile(`Requests/sec:\s+([\d.]+)`)
	wrkError = regexp.MustCompile(`Non-2xx|Socket errors`)
	wrkCount = regexp.MustCompile(`(\d+) requests in`)
)

func (b bench) flood(script, url string, round int) (perSecond float64, count int) {
	wrk := exec.Command("wrk", "-t1", "-c32", "-d5s", "--timeout=10s", "-s", script, url, "--", strconv.Itoa(round))
	out, err := wrk.CombinedOutput()
	rate := wrkRate.FindSubmatch(out)
	total := wrkCount.FindSubmatch(out)
	if err != nil || rate == nil || total == nil || wrkError.Match(out) {
		b.Fatalf("wrk on %s: %v: %s", url, err, out)
	}
	return must(strconv.ParseFloat(string(rate[1]), 64)), must(strconv.Atoi(string(total[1])))
}

// startProbot runs it with its request log off. scripts/bench.sh installs it, and names the folder in PROBOT_DIR.
func (b bench) startProbot() (url string, pid int) {
	address := must(testbed.FreeAddress())
	host, port, _ := net.SplitHostPort(address)
	cmd := exec.CommandContext(b.Context(), "node", "--input-type=module", "--eval", string(probotApp))
	cmd.Dir = os.Getenv("PROBOT_DIR")
	cmd.Stderr = os.Stderr
	cmd.Env = []string{
		"NODE_ENV=production", "LOG_LEVEL=error", "HOST=" + host, "PORT=" + port,
		"WEBHOOK_PATH=/webhook", "WEBHOOK_SECRET=" + b.Hub.WebhookSecret,
		fmt.Sprint("APP_ID=", fakehub.AppID), "PRIVATE_KEY=" + string(b.Hub.PrivateKey),
		"GHE_PROTOCOL=http", "GHE_HOST=" + strings.TrimPrefix(b.Hub.URL, "http://"),
	}
	probot := must(testbed.StartProcess(b.Context(), cmd, "http://"+address, "/ping"))
	b.Cleanup(probot.Kill)
	return probot.URL, probot.Pid
}

func countDeliveries(database string) (count int) {
	db := must(sql.Open("sqlite", database))
	defer db.Close()
	const query = `SELECT count(*) + (SELECT coalesce(sum(json_array_length(batch)), 0) FROM parked) FROM deliveries`
	check(db.QueryRow(query).Scan(&count))
	return count
}
