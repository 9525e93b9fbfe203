package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

// A workload opens pull requests that should all pass, at a size.
type workload struct {
	name  string
	small int
	open  func(p project, size int) ([]*fakehub.Pull, error)
}

type usage struct{ seconds, cpu, peak float64 }

func (u usage) String() string {
	return fmt.Sprintf("%.2f s, %.2f s of CPU, %.0f MB", u.seconds, u.cpu, u.peak)
}

// scale gives a new server each workload at two sizes, the second ten times the first.
func scale(ctx context.Context, bed *testbed.Bed) error {
	for _, w := range []workload{{"pull requests", 20, manyPulls}, {"comments", 300, manyComments}, {"changed files", 1_000, manyFiles}} {
		small, err := w.measure(ctx, bed, w.small)
		if err != nil {
			return err
		}
		large, err := w.measure(ctx, bed, 10*w.small)
		if err != nil {
			return err
		}
		fmt.Printf("  %d %s: %s\n  %d %[2]s: %[5]s\n", w.small, w.name, small, 10*w.small, large)
		showAtMost("  time", large.seconds/small.seconds, 10)
		showAtMost("  the server's CPU", large.cpu/small.cpu, 10)
		showAtMost("  memory", large.peak/small.peak, 10)
	}
	return nil
}

// measure holds the webhooks until all is in place, and times from their release to the last gate.
func (w workload) measure(ctx context.Context, bed *testbed.Bed, size int) (_ usage, err error) {
	name := fmt.Sprintf("%.4s-%d", w.name, size)
	server, err := bed.Serve(ctx, name, "HANDOFF_SWEEP_INTERVAL=0")
	if err != nil {
		return usage{}, err
	}
	defer func() { err = errors.Join(err, bed.Hub.Flush(ctx), server.Stop()) }()
	bed.Hub.HoldWebhooks()
	p, err := newProject(bed, name, sourceFiles(10))
	if err != nil {
		return usage{}, err
	}
	pulls, err := w.open(p, size)
	if err != nil {
		return usage{}, err
	}
	start, cpu := time.Now(), cpuSeconds(server.Pid)
	bed.Hub.ReleaseWebhooks()
	for _, pull := range pulls {
		if gate, err := p.awaitGate(ctx, pull, 0); err != nil || !gate.Passes() {
			return usage{}, errors.Join(fmt.Errorf("the gate did not pass: %s", gate.Summary), err)
		}
	}
	return usage{time.Since(start).Seconds(), cpuSeconds(server.Pid) - cpu, peakMB(server.Pid)}, nil
}

func manyPulls(p project, size int) (pulls []*fakehub.Pull, err error) {
	for i := range size {
		pull, err := p.open(fmt.Sprint("claude/", i), handoffOf("test -f NOTES"), map[string]string{"NOTES": fmt.Sprintln(i)})
		if err != nil {
			return nil, err
		}
		pulls = append(pulls, pull)
	}
	return pulls, nil
}

// manyComments makes every tenth a handoff.
func manyComments(p project, size int) ([]*fakehub.Pull, error) {
	pull, err := p.open("claude/talk", "", map[string]string{"NOTES": "work\n"})
	for i := 0; i < size && err == nil; i++ {
		text := fmt.Sprintf("Remark %d, of about the usual length for a line in a review.", i)
		if i%10 == 0 {
			text += "\n\n" + handoffOf("test -f NOTES")
		}
		pull.AddComment(p.agent, text)
	}
	return []*fakehub.Pull{pull}, err
}

func manyFiles(p project, size int) ([]*fakehub.Pull, error) {
	pull, err := p.open("claude/wide", handoffOf("test -f src/0/0.txt"), sourceFiles(size))
	return []*fakehub.Pull{pull}, err
}
