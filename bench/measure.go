package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A contender does once what is measured, and says how long that took.
type contender func(round int) (time.Duration, error)

// medians lets the contenders take turns, so that a busy moment hits them alike. The first round only warms up.
func medians(rounds int, contenders ...contender) ([]time.Duration, error) {
	times := make([][]time.Duration, len(contenders))
	for round := range rounds + 1 {
		for i, run := range contenders {
			took, err := run(round)
			if err != nil {
				return nil, err
			}
			if round > 0 {
				times[i] = append(times[i], took)
			}
		}
	}
	middle := make([]time.Duration, len(times))
	for i, all := range times {
		middle[i] = median(all)
	}
	return middle, nil
}

func median[T cmp.Ordered](all []T) T { return slices.Sorted(slices.Values(all))[len(all)/2] }

// figureAfter reads the number behind a label. Without one it is NaN, which meets no bar.
func figureAfter(text, label string) (figure float64) {
	_, rest, _ := strings.Cut(text, label)
	if _, err := fmt.Sscan(rest, &figure); err != nil {
		return math.NaN()
	}
	return figure
}

// peakMB is the most memory that a running process has had resident.
func peakMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return figureAfter(string(status), "VmHWM:") * 1024 / 1e6
}

// cpuSeconds counts a running process with the children that it has waited for. See proc_pid_stat(5).
func cpuSeconds(pid int) (seconds float64) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return math.NaN()
	}
	for _, ticks := range strings.Fields(string(stat))[13:17] {
		seconds += figureAfter(ticks, "") / 100
	}
	return seconds
}

// program is the contender that runs a command in dir.
func program(ctx context.Context, dir string, env []string, argv ...string) contender {
	return func(int) (time.Duration, error) {
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Dir = dir
		cmd.Env = append(cmd.Environ(), env...)
		start := time.Now()
		if out, err := cmd.CombinedOutput(); err != nil {
			return 0, fmt.Errorf("%s: %w: %s", argv[0], err, out)
		}
		return time.Since(start), nil
	}
}

func showTime(what string, took time.Duration) {
	fmt.Printf("  %-46s %9.1f ms\n", what, took.Seconds()*1000)
}

func showAtMost(what string, value, bar float64) { showBar(what, value, "at most", bar, value <= bar) }

func showBar(what string, value float64, side string, bar float64, met bool) {
	fmt.Printf("  %-46s %9.2f    %s %g: %s\n", what, value, side, bar, map[bool]string{true: "met", false: "MISSED"}[met])
}
