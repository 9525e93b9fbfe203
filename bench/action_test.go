package bench

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

// BenchmarkAction times the Action's step for two honest pull requests, beside the bare suite.
func BenchmarkAction(tb *testing.B) {
	b := newBench(tb)
	for _, s := range suites {
		files := s.files()
		p := b.newProject(s.name, files)
		module := fill(s.modulePath, 0, 1)
		honest := map[string]string{module: files[module] + s.comment + " more\n"}
		extended := maps.Clone(honest)
		extended[fill(s.testPath, 0, 1)] = files[fill(s.testPath, 0, 1)] + s.moreTest
		var tasks []timedTask
		for i, changes := range []map[string]string{honest, extended} {
			pull := p.open(fmt.Sprint("claude/", i), handoffOf(s.command), changes)
			job := must(testbed.NewJob(b.Context(), b.Hub, p.repo, pull.Head(), b.TempDir(), "..", b.Binary))
			b.timeProgram(job.Workspace, nil, "sh", "-c", s.install)(0)
			path := "PATH=" + filepath.Join(job.Workspace, s.bin) + ":" + os.Getenv("PATH")
			job.Env = append(job.Env, path)
			if tasks == nil {
				tasks = append(tasks, b.timeProgram(job.Workspace, []string{path}, "sh", "-c", s.command))
			}
			tasks = append(tasks, b.timeStep(job, pull, 2*modules+i))
		}
		took := medians(*testRounds, tasks...)
		showTime(s.name+", bare", took[0])
		showTime(s.name+", step", took[1])
		showAtMost(s.name+", step / bare", took[1].Seconds()/took[0].Seconds(), 1.15)
		showTime(s.name+", step with a test added to a file", took[2])
		showAtMost(s.name+", with a test / bare", took[2].Seconds()/took[0].Seconds(), 1.5)
	}
}

func (b bench) timeStep(job *testbed.Job, pull *fakehub.Pull, tests int) timedTask {
	return func(int) time.Duration {
		start := time.Now()
		result := must(job.Run(b.Context(), "pull_request", pull.Event(nil)))
		if result.Status != 0 || !strings.Contains(result.Log, fmt.Sprint(tests, " passed")) {
			b.Fatalf("the step exits with %d:\n%s", result.Status, result.Log)
		}
		return time.Since(start)
	}
}
