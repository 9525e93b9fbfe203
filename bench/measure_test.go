package bench

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A timedTask does once what is measured, and says how long that took.
type timedTask func(round int) time.Duration

// medians lets the tasks take turns, so that a busy moment hits them alike. The first round only warms up.
func medians(rounds int, tasks ...timedTask) (middle []time.Duration) {
	times := make([][]time.Duration, len(tasks))
	for round := range rounds + 1 {
		for i, task := range tasks {
			times[i] = append(times[i], task(round))
		}
	}
	for _, all := range times {
		middle = append(middle, median(all[1:]))
	}
	return middle
}

func median[T cmp.Ordered](all []T) T { return slices.Sorted(slices.Values(all))[len(all)/2] }

// figureAfter reads the number behind a label. Without one it is NaN, which meets no target.
func figureAfter(text, label string) (figure float64) {
	_, rest, _ := strings.Cut(text, label)
	if _, err := fmt.Sscan(rest, &figure); err != nil {
		return math.NaN()
	}
	return figure
}

// peakMB is the most memory that a running process has had resident.
func peakMB(pid int) float64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))
	return figureAfter(string(status), "VmHWM:") * 1024 / 1e6
}

// cpuSeconds counts a running process with the children that it has waited for. See proc_pid_stat(5).
func cpuSeconds(pid int) (seconds float64) {
	stat := must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)))
	for _, ticks := range strings.Fields(string(stat))[13:17] {
		seconds += figureAfter(ticks, "") / 100
	}
	return seconds
}

// timeProgram runs a command in dir.
func (b bench) timeProgram(dir string, env []string, argv ...string) timedTask {
	return func(int) time.Duration {
		cmd := exec.CommandContext(b.Context(), argv[0], argv[1:]...)
		cmd.Dir = dir
		cmd.Env = append(cmd.Environ(), env...)
		start := time.Now()
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%s: %v: %s", argv[0], err, out)
		}
		return time.Since(start)
	}
}

func showTime(what string, took time.Duration) {
	fmt.Printf("  %-46s %9.1f ms\n", what, took.Seconds()*1000)
}

func showAtMost(what string, value, target float64) {
	showTarget(what, value, fmt.Sprint("at most ", target), value <= target)
}

func showTarget(what string, value float64, target string, met bool) {
	outcome := "MISSED"
	if met {
		outcome = "met"
	}
	fmt.Printf("  %-46s %9.2f    %s: %s\n", what, value, target, outcome)
}
