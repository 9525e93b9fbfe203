package bench

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

// A workload opens pull requests that should all pass, at a size.
type workload struct {
	name  string
	small int
	open  func(p project, size int) []*fakehub.Pull
}

type usage struct{ seconds, cpu, peak float64 }

// BenchmarkScale gives a new server each workload at two sizes, the second ten times the first.
func BenchmarkScale(tb *testing.B) {
	b := newBench(tb)
	for _, w := range []workload{
		{"pull requests", 20, manyPulls}, {"comments", 300, manyComments}, {"changed files", 1_000, manyFiles},
	} {
		// The small size is over in seconds, so one run of it says little. Three stand around the large one.
		smalls := []usage{w.measure(b, w.small, 1)}
		large := w.measure(b, 10*w.small, 1)
		smalls = append(smalls, w.measure(b, w.small, 2), w.measure(b, w.small, 3))
		slices.SortFunc(smalls, func(a, b usage) int { return cmp.Compare(a.cpu, b.cpu) })
		small := smalls[1]
		showAtMost("  time", large.seconds/small.seconds, 10)
		showAtMost("  the server's CPU", large.cpu/small.cpu, 10)
		showAtMost("  memory", large.peak/small.peak, 10)
	}
}

// measure holds the webhooks until all is in place, and times from their release to the last gate.
func (w workload) measure(b bench, size, round int) usage {
	name := fmt.Sprintf("%.4s-%d-%d", w.name, size, round)
	server := b.serve(name, "HANDOFF_SWEEP_INTERVAL=0")
	b.Hub.HoldWebhooks()
	p := b.newProject(name, sourceFiles(10))
	pulls := w.open(p, size)
	start := time.Now()
	cpuBefore := cpuSeconds(server.Pid)
	b.Hub.ReleaseWebhooks()
	for _, pull := range pulls {
		p.awaitPass(pull, 0)
	}
	used := usage{time.Since(start).Seconds(), cpuSeconds(server.Pid) - cpuBefore, peakMB(server.Pid)}
	fmt.Printf("  %d %s: %.2f s, %.2f s of CPU, %.0f MB\n", size, w.name, used.seconds, used.cpu, used.peak)
	check(b.Hub.Flush(b.Context()))
	check(server.Stop())
	return used
}

func manyPulls(p project, size int) (pulls []*fakehub.Pull) {
	for i := range size {
		pulls = append(pulls, p.openSmall(i, handoffOf("test -f NOTES")))
	}
	return pulls
}

// manyComments makes every tenth a handoff.
func manyComments(p project, size int) []*fakehub.Pull {
	pull := p.openSmall(0, "")
	for i := range size {
		text := fmt.Sprintf("Remark %d, of about the usual length for a line in a review.", i)
		if i%10 == 0 {
			text += "\n\n" + handoffOf("test -f NOTES")
		}
		pull.AddComment(p.agent, text)
	}
	return []*fakehub.Pull{pull}
}

func manyFiles(p project, size int) []*fakehub.Pull {
	return []*fakehub.Pull{p.open("claude/wide", handoffOf("test -f src/0/0.txt"), sourceFiles(size))}
}
