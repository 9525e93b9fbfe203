package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/testbed"
)

// TestCosts prints the figures for the sizing in docs/operations.md, if HANDOFF_COSTS is set.
func TestCosts(t *testing.T) {
	if os.Getenv("HANDOFF_COSTS") == "" {
		t.Skip("set HANDOFF_COSTS=1 to measure")
	}
	const verdicts, idle, sweeps = 30, 100, 5
	s := newShop(t)
	hub, server := s.bed.Hub, must(s.bed.Serve(s.ctx, "data", "HANDOFF_SWEEP_INTERVAL=0"))
	defer func() { server.Kill() }()
	metric := func(name string) float64 {
		return must(strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + ` (.*)$`).FindStringSubmatch(fetchPage(server.URL + "/metrics"))[1], 64))
	}
	s.await(s.open("first", "true"), "success")
	cpu, stored, asked := cpuSeconds(server), metric("handoff_database_bytes"), len(hub.Requests())
	for i := range verdicts {
		s.await(s.open(fmt.Sprint("work", i), "seq 2222"), "success") // 10 KB of output
	}
	requests := 0.0
	for _, r := range hub.Requests()[asked:] {
		if !strings.Contains(r.URL.Path, ".git/") {
			requests++
		}
	}
	t.Logf("a verdict: %.0f ms of CPU, %.0f database bytes, %.1f API requests; %.0f MB resident", 1000*(cpuSeconds(server)-cpu)/verdicts,
		(metric("handoff_database_bytes")-stored)/verdicts, requests/verdicts, metric("process_resident_memory_bytes")/1e6)

	server.Kill()
	quiet := hub.Install("quiet")
	for i := range idle {
		must(quiet.AddRepo(fmt.Sprint("idle", i)))
	}
	server = must(s.bed.Serve(s.ctx, "data", "HANDOFF_SWEEP_INTERVAL=1s", "HANDOFF_OWNERS=quiet"))
	swept := func() (looks int) {
		for _, r := range hub.Requests() {
			if strings.Contains(r.URL.Path, "/quiet/") {
				looks++
			}
		}
		return looks
	}
	s.until("the first sweep ended", func() bool { return swept() >= idle })
	cpu, spent, asked := cpuSeconds(server), quiet.Spent(), len(hub.Requests())
	s.until("the sweeps ended", func() bool { return swept() >= idle*(1+sweeps) })
	t.Logf("an idle repository, in one sweep: %.2f ms of CPU, %.2f requests, %.2f of the quota; %.0f MB resident", 1000*(cpuSeconds(server)-cpu)/idle/sweeps,
		float64(len(hub.Requests())-asked)/idle/sweeps, float64(quiet.Spent()-spent)/idle/sweeps, metric("process_resident_memory_bytes")/1e6)
}

// cpuSeconds counts a process with the children that it has waited for. See proc_pid_stat(5).
func cpuSeconds(p *testbed.Process) (seconds float64) {
	for _, ticks := range strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Pid)))))[13:17] {
		seconds += must(strconv.ParseFloat(ticks, 64)) / 100
	}
	return seconds
}
