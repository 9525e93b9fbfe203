// Package bench measures the handoff binary beside its peers, in one run. See docs/performance.md.
// Each benchmark runs once and prints its own figures. scripts/bench.sh installs the peers and starts them.
package bench

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

var binary = flag.String("binary", "../bin/handoff", "the program to measure")

// patience turns a hang into a failure.
const patience = 15 * time.Minute

// writingTime is what an agent takes between its push and its handoff.
const writingTime = 3 * time.Second

// A bench is one benchmark with its own GitHub stand-in.
type bench struct {
	*testing.B
	*testbed.Bed
}

func newBench(b *testing.B) bench {
	// Not b.TempDir, whose parent is closed to the user who runs the checks under root.
	dir := must(os.MkdirTemp("", "handoff-bench-"))
	bed := must(testbed.New(must(filepath.Abs(*binary)), dir))
	b.Cleanup(func() {
		bed.Close()
		check(os.RemoveAll(dir))
	})
	return bench{b, bed}
}

// serve starts a server. It is killed when the benchmark ends.
func (b bench) serve(name string, env ...string) *testbed.Process {
	server := must(b.Serve(b.Context(), name, env...))
	b.Cleanup(server.Kill)
	return server
}

func (b bench) await(done func() bool) {
	ctx, cancel := context.WithTimeout(b.Context(), patience)
	defer cancel()
	check(b.Hub.Wait(ctx, done))
}

// A project is a repository on the stand-in, with an agent at work in it.
type project struct {
	bench
	repo  *fakehub.Repo
	agent *fakehub.User
}

func (b bench) newProject(name string, files map[string]string) project {
	repo := must(b.Hub.Install("acme").AddRepo(name))
	must(repo.Push(fakehub.Commit{Branch: fakehub.DefaultBranch, Author: b.Hub.User("maintainer"), Write: files}))
	return project{bench: b, repo: repo, agent: b.Hub.User("claude[bot]")}
}

// sourceFiles makes n distinct files of about 1 KB, a hundred to a folder.
func sourceFiles(n int) map[string]string {
	files := make(map[string]string, n)
	for i := range n {
		files[fmt.Sprintf("src/%d/%d.txt", i/100, i)] = fmt.Sprintf("%01000d\n", i)
	}
	return files
}

func handoffOf(command string) string {
	return fmt.Sprintf("```yaml handoff\nverification:\n  - {run: %q, result: passed}\n```\n", command)
}

func (p project) open(branch, body string, changes map[string]string) *fakehub.Pull {
	must(p.repo.Push(fakehub.Commit{Branch: branch, Author: p.agent, Write: changes}))
	return must(p.repo.OpenPull(fakehub.NewPull{Author: p.agent, Branch: branch, Body: body}))
}

// openSmall opens a pull request that adds the file NOTES, with other content for each number.
func (p project) openSmall(number int, body string) *fakehub.Pull {
	return p.open(fmt.Sprint("claude/", number), body, map[string]string{"NOTES": fmt.Sprintln(number)})
}

// awaitGate returns the first gate that concludes after the one with this id.
func (p project) awaitGate(pull *fakehub.Pull, after int64) (gate fakehub.CheckRun) {
	p.await(func() bool {
		gate, _ = pull.Gate()
		return gate.ID > after && gate.Conclusion != ""
	})
	return gate
}

func (p project) awaitPass(pull *fakehub.Pull, after int64) {
	if gate := p.awaitGate(pull, after); !gate.Passes() {
		p.Fatalf("the gate did not pass: %s", gate.Summary)
	}
}

// timeHandoff opens a pull request, and then times a handoff comment until the gate passes.
func (p project) timeHandoff(command func(round int) string) timedTask {
	return func(round int) time.Duration {
		pull := p.openSmall(round, "")
		before := p.awaitGate(pull, 0)
		time.Sleep(writingTime)
		start := time.Now()
		pull.AddComment(p.agent, handoffOf(command(round)))
		p.awaitPass(pull, before.ID)
		return time.Since(start)
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
