package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/internal/testbed"
)

// BenchmarkAction times the Action's step for an honest pull request, beside the bare suite in the same folder.
func BenchmarkAction(tb *testing.B) {
	b := newBench(tb)
	for _, s := range suites {
		files := s.files()
		module := fill(s.modulePath, 0, 1)
		p := b.newProject(s.name, files)
		pull := p.open("claude/honest", handoffOf(s.command), map[string]string{module: files[module] + s.comment + " more\n"})
		job := must(testbed.NewJob(b.Context(), b.Hub, p.repo, pull.Head(), b.TempDir(), "..", b.Binary))
		b.timeProgram(job.Workspace, nil, "sh", "-c", s.install)(0)
		path := "PATH=" + filepath.Join(job.Workspace, s.bin) + ":" + os.Getenv("PATH")
		job.Env = append(job.Env, path)

		bare := b.timeProgram(job.Workspace, []string{path}, "sh", "-c", s.command)
		step := func(int) time.Duration {
			start := time.Now()
			result := must(job.Run(b.Context(), "pull_request", pull.Event(nil)))
			if result.Status != 0 || !strings.Contains(result.Log, fmt.Sprint(2*modules, " passed")) {
				b.Fatalf("the step exits with %d:\n%s", result.Status, result.Log)
			}
			return time.Since(start)
		}
		took := medians(*testRounds, bare, step)
		showTime(s.name+", bare", took[0])
		showTime(s.name+", the Action's step", took[1])
		showAtMost(s.name+", step / bare", took[1].Seconds()/took[0].Seconds(), 1.15)
	}
}
