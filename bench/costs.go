package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

// costs prints the figures for the sizing in docs/operations.md. They have no peer.
func costs(ctx context.Context, bed *testbed.Bed) error {
	return errors.Join(verdictCosts(ctx, bed), sweepCosts(ctx, bed))
}

func verdictCosts(ctx context.Context, bed *testbed.Bed) (err error) {
	const verdicts = 30
	p, err := newProject(bed, "busy", sourceFiles(10))
	if err != nil {
		return err
	}
	server, err := bed.Serve(ctx, "busy", "HANDOFF_SWEEP_INTERVAL=0")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	var cpu, stored, asked float64
	for i := range verdicts + 1 {
		pull, err := p.open(fmt.Sprint("claude/", i), handoffOf("seq 2222; test -f NOTES"), map[string]string{"NOTES": fmt.Sprintln(i)}) // 10 KB of output
		if err == nil {
			err = bed.Hub.Wait(ctx, pull.CanMerge)
		}
		if err != nil {
			return err
		}
		if i == 0 {
			cpu, stored, asked = cpuSeconds(server.Pid), databaseBytes(server), apiRequests(bed.Hub, "")
		}
	}
	fmt.Printf("  a verdict: %.0f ms of CPU, %.0f KB of database, %.1f API requests; %.0f MB at the most\n", 1000*(cpuSeconds(server.Pid)-cpu)/verdicts,
		(databaseBytes(server)-stored)/1000/verdicts, (apiRequests(bed.Hub, "")-asked)/verdicts, peakMB(server.Pid))
	return nil
}

func sweepCosts(ctx context.Context, bed *testbed.Bed) (err error) {
	const repositories, sweeps = 100, 5
	quiet := bed.Hub.Install("quiet")
	for i := range repositories {
		if _, err := quiet.AddRepo(fmt.Sprint("idle", i)); err != nil {
			return err
		}
	}
	server, err := bed.Serve(ctx, "quiet", "HANDOFF_SWEEP_INTERVAL=1s", "HANDOFF_OWNERS=quiet")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	await := func(sweeps float64) error {
		return bed.Hub.Wait(ctx, func() bool { return apiRequests(bed.Hub, "/quiet/") >= sweeps*repositories })
	}
	if err := await(1); err != nil {
		return err
	}
	cpu, spent, asked := cpuSeconds(server.Pid), quiet.Spent(), apiRequests(bed.Hub, "")
	if err := await(1 + sweeps); err != nil {
		return err
	}
	const looks = repositories * sweeps
	fmt.Printf("  an idle repository in one sweep: %.1f ms of CPU, %.2f API requests, %.2f of them charged; %.0f MB at the most\n",
		1000*(cpuSeconds(server.Pid)-cpu)/looks, (apiRequests(bed.Hub, "")-asked)/looks, float64(quiet.Spent()-spent)/looks, peakMB(server.Pid))
	return nil
}

// apiRequests counts those whose path holds the text.
func apiRequests(hub *fakehub.Hub, text string) (count float64) {
	for _, r := range hub.Requests() {
		if r.Route != "" && strings.Contains(r.URL.Path, text) {
			count++
		}
	}
	return count
}

func databaseBytes(server *testbed.Process) float64 {
	var page []byte
	if response, err := http.Get(server.URL + "/metrics"); err == nil {
		defer response.Body.Close()
		page, _ = io.ReadAll(response.Body) // a cut page has no figure
	}
	return figureAfter(string(page), "\nhandoff_database_bytes ")
}
