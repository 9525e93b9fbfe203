package bench

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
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

// BenchmarkIntake floods the webhook route with new handoffs on open pull requests, beside an empty Probot handler.
func BenchmarkIntake(tb *testing.B) {
	b := newBench(tb)
	server := b.serve("data")
	deliveries := b.newFlood()
	script := b.writeScript(deliveries)
	probotURL, probotPid := b.startProbot()

	var ours, theirs []float64
	acknowledged := 0
	for round := range floodRounds + 1 {
		signed := b.sign(deliveries, round)
		theirRate, _ := b.flood(script, probotURL, signed)
		ourRate, count := b.flood(script, server.URL, signed)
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

// A flood is the webhook of each pull request's handoff. With a serial in place of serialMark, each is a new comment.
type flood []fakehub.Delivery

const (
	serialMark = "987654321"
	// Serials have as many digits as their mark, so that the length stays the same.
	firstSerial = 100_000_000
	// serialsInARound is more than either server takes. wrk fails if it runs out.
	serialsInARound = 150_000
)

func (b bench) newFlood() (f flood) {
	p := b.newProject("flooded", sourceFiles(10))
	for i := range floodedPulls {
		pull := p.openSmall(i, "")
		pull.AddComment(p.agent, handoffOf("test -f NOTES"))
		b.await(pull.CanMerge)
	}
	for _, d := range b.Hub.Deliveries() {
		if d.Event != "issue_comment" || !strings.Contains(string(d.Payload), "yaml handoff\\n") {
			continue
		}
		var payload map[string]any
		check(json.Unmarshal(d.Payload, &payload))
		comment := payload["comment"].(map[string]any)
		comment["id"] = json.Number(serialMark)
		comment["body"] = strings.Replace(comment["body"].(string), "\n", "\nbrief: Turn "+serialMark+".\n", 1)
		d.Payload = padded(must(json.Marshal(payload)))
		f = append(f, d)
	}
	return f
}

// floodScript puts each request together from its pieces, its serial and its signature.
const floodScript = `
local signatures, first, sent = {}, 0, 0
function init(args)
	first = tonumber(args[2])
	for line in io.lines(args[1]) do signatures[#signatures + 1] = line end
end
function request()
	local e, serial = events[sent % #events + 1], string.format("%d", first + sent)
	sent = sent + 1
	local id = string.format("%08x-%s", math.random(0, 2^31), serial)
	return e[1] .. id .. e[2] .. signatures[sent] .. e[3] .. serial .. e[4] .. serial .. e[5]
end
`

func (b bench) writeScript(f flood) string {
	const mark = "@MARK@"
	script := "local events = {\n"
	for _, d := range f {
		d.GUID = mark
		request := must(d.NewRequest(b.Context(), "http://127.0.0.1/webhook", b.Hub.WebhookSecret))
		request.Header.Set("X-Hub-Signature-256", "sha256="+mark)
		var raw strings.Builder
		check(request.Write(&raw))
		script += "{"
		for piece := range strings.SplitSeq(strings.ReplaceAll(raw.String(), serialMark, mark), mark) {
			script += fmt.Sprintf("%+q, ", piece)
		}
		script += "},\n"
	}
	path := filepath.Join(b.Dir, "flood.lua")
	check(os.WriteFile(path, []byte(script+"}"+floodScript), 0o600))
	return path
}

// sign writes one round's signatures beforehand, since wrk cannot make them. It returns the script's arguments.
func (b bench) sign(f flood, round int) []string {
	first := firstSerial + round*serialsInARound
	var lines []byte
	for i := range serialsInARound {
		mac := hmac.New(sha256.New, []byte(b.Hub.WebhookSecret))
		mac.Write(bytes.ReplaceAll(f[i%len(f)].Payload, []byte(serialMark), []byte(strconv.Itoa(first+i))))
		lines = fmt.Appendf(lines, "%x\n", mac.Sum(nil))
	}
	path := filepath.Join(b.Dir, "signatures")
	check(os.WriteFile(path, lines, 0o600))
	return []string{path, strconv.Itoa(first)}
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

func (b bench) flood(script, url string, signed []string) (perSecond float64, count int) {
	wrk := exec.Command("wrk", "-t1", "-c32", "-d5s", "--timeout=10s", "-s", script, url, "--")
	wrk.Args = append(wrk.Args, signed...)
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
