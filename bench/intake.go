package main

import (
	"context"
	"database/sql"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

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

// intake floods the webhook route with distinct deliveries for open pull requests, beside an empty Probot handler.
func intake(ctx context.Context, bed *testbed.Bed) error {
	server, err := bed.Serve(ctx, "data")
	if err != nil {
		return err
	}
	kill := sync.OnceFunc(server.Kill)
	defer kill()
	script, err := writeFlood(ctx, bed)
	if err != nil {
		return err
	}
	probotURL, probot, err := startProbot(ctx, bed)
	if err != nil {
		return err
	}
	defer func() { _ = probot.Kill() }() // it may have ended

	var ours, theirs []float64
	acknowledged := 0
	for round := range floodRounds + 1 {
		peer, _, errPeer := flood(ctx, script, probotURL, round)
		rate, count, err := flood(ctx, script, server.URL, round)
		if err = errors.Join(err, errPeer); err != nil {
			return err
		}
		if acknowledged += count; round > 0 {
			ours, theirs = append(ours, rate), append(theirs, peer)
		}
	}
	ourPeak, theirPeak := peakMB(server.Pid), peakMB(probot.Pid)
	kill()
	if stored, err := countDeliveries(filepath.Join(bed.Dir, "data", "handoff.db")); err != nil || stored < acknowledged {
		return errors.Join(fmt.Errorf("%d deliveries were acknowledged, and %d stored", acknowledged, stored), err)
	}
	fmt.Printf("  %-46s %9.0f /s, %.0f MB\n", "Probot, storing nothing", median(theirs), theirPeak)
	fmt.Printf("  %-46s %9.0f /s, %.0f MB\n", "handoff, storing each", median(ours), ourPeak)
	showBar("requests, handoff / Probot", median(ours)/median(theirs), "at least", 1.5, median(ours) >= 1.5*median(theirs))
	showAtMost("memory, handoff / Probot", ourPeak/theirPeak, 1)
	return nil
}

// writeFlood writes a script for wrk that repeats the webhook of a handoff on each pull request, always under a new id.
func writeFlood(ctx context.Context, bed *testbed.Bed) (string, error) {
	p, err := newProject(bed, "flooded", sourceFiles(10))
	if err != nil {
		return "", err
	}
	for i := range floodedPulls {
		pull, err := p.open(fmt.Sprint("claude/", i), "", map[string]string{"NOTES": fmt.Sprintln(i)})
		if err != nil {
			return "", err
		}
		pull.AddComment(p.agent, handoffOf("test -f NOTES"))
		if err := bed.Hub.Wait(ctx, pull.CanMerge); err != nil {
			return "", err
		}
	}
	script := "local events = {\n"
	for _, d := range bed.Hub.Deliveries() {
		if d.Event != "issue_comment" || !strings.Contains(string(d.Payload), "yaml handoff\\n") {
			continue
		}
		d.Payload, d.GUID = padded(d.Payload), "@ID@"
		request, err := d.NewRequest(ctx, "http://127.0.0.1/webhook", bed.Hub.WebhookSecret)
		if err != nil {
			return "", err
		}
		var raw strings.Builder
		if err := request.Write(&raw); err != nil {
			return "", err
		}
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
	path := filepath.Join(bed.Dir, "flood.lua")
	return path, os.WriteFile(path, []byte(script), 0o600)
}

// padded brings a payload to its size with fields like GitHub's, which cost more to read than one long string.
func padded(payload []byte) []byte {
	padding := map[string]string{}
	for i := range max(0, payloadBytes-len(payload)) / 80 {
		padding[fmt.Sprintf("field_%03d_url", i)] = fmt.Sprintf("https://example.com/repos/acme/flooded/fields/%03d{/identifier}", i)
	}
	text, _ := json.Marshal(padding) // plain data cannot fail
	return slices.Concat([]byte(`{"padding":`), text, []byte(","), payload[1:])
}

var (
	wrkRate  = regexp.MustCompile(`Requests/sec:\s+([\d.]+)`)
	wrkCount = regexp.MustCompile(`(\d+) requests in`)
)

func flood(ctx context.Context, script, url string, round int) (perSecond float64, count int, err error) {
	out, err := exec.CommandContext(ctx, "wrk", "-t1", "-c32", "-d5s", "--timeout=10s", "-s", script, url, "--", strconv.Itoa(round)).CombinedOutput()
	rate, total := wrkRate.FindSubmatch(out), wrkCount.FindSubmatch(out)
	if err != nil || rate == nil || total == nil || strings.Contains(string(out), "Non-2xx") || strings.Contains(string(out), "Socket errors") {
		return 0, 0, errors.Join(fmt.Errorf("wrk on %s: %s", url, out), err)
	}
	perSecond, _ = strconv.ParseFloat(string(rate[1]), 64) // the patterns admit only numbers
	count, _ = strconv.Atoi(string(total[1]))
	return perSecond, count, nil
}

// startProbot runs it with its request log off. scripts/bench.sh installs it, and names the folder in PROBOT_DIR.
func startProbot(ctx context.Context, bed *testbed.Bed) (url string, _ *os.Process, err error) {
	address, err := testbed.FreeAddress()
	if err != nil {
		return "", nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	cmd := exec.CommandContext(ctx, "node", "--input-type=module", "--eval", string(probotApp))
	cmd.Dir, cmd.Stderr = os.Getenv("PROBOT_DIR"), os.Stderr
	cmd.Env = []string{
		"NODE_ENV=production", "LOG_LEVEL=error", "HOST=" + host, "PORT=" + port, "WEBHOOK_PATH=/webhook", "WEBHOOK_SECRET=" + bed.Hub.WebhookSecret,
		fmt.Sprint("APP_ID=", fakehub.AppID), "PRIVATE_KEY=" + string(bed.Hub.PrivateKey), "GHE_PROTOCOL=http", "GHE_HOST=" + strings.TrimPrefix(bed.Hub.URL, "http://"),
	}
	if err := cmd.Start(); err != nil {
		return "", nil, err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	if err := testbed.AwaitAnswer(ctx, "http://"+address+"/ping", exited); err != nil {
		return "", nil, fmt.Errorf("start Probot: %w", err)
	}
	return "http://" + address, cmd.Process, nil
}

func countDeliveries(database string) (count int, err error) {
	db, err := sql.Open("sqlite", database)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	err = db.QueryRow(`SELECT count(*) + (SELECT coalesce(sum(json_array_length(batch)), 0) FROM parked) FROM deliveries`).Scan(&count)
	return count, err
}
