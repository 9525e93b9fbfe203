package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

// BenchmarkStrangers measures what one push costs a server after strangers have left comments of the largest size.
func BenchmarkStrangers(tb *testing.B) {
	b := newBench(tb)
	const sentence = "- All **48** tests pass with `go test ./...`, and only [one file](a.go) changed.\n"
	text := strings.Repeat(sentence, 262_000/len(sentence))
	var costs []float64
	for _, comments := range []int{0, 120, 300} {
		name := fmt.Sprint("strangers-", comments)
		server := b.serve(name, "HANDOFF_SWEEP_INTERVAL=0")
		p := b.newProject(name, sourceFiles(10))
		pull := p.openSmall(0, handoffOf("test -f NOTES"))
		p.awaitPass(pull, 0)
		for i := range comments {
			pull.AddComment(b.Hub.User(fmt.Sprint("stranger", i)), fmt.Sprint(text, i))
		}
		check(b.Hub.Flush(b.Context()))
		// The first push waits for the comments to be dealt with, and the second is measured.
		p.pushAndPass(pull, "first")
		before := cpuSeconds(server.Pid)
		p.pushAndPass(pull, "second")
		costs = append(costs, cpuSeconds(server.Pid)-before)
		fmt.Printf("  %d comments: %.2f s of CPU for a push, %.2f s before it, %.0f MB\n",
			comments, costs[len(costs)-1], before, peakMB(server.Pid))
		check(b.Hub.Flush(b.Context()))
		check(server.Stop())
	}
	showAtMost("a push, 300 / 120 comments", costs[2]/costs[1], 2.5)
}

func (p project) pushAndPass(pull *fakehub.Pull, notes string) {
	gate, _ := pull.Gate()
	must(p.repo.Push(fakehub.Commit{Branch: "claude/0", Author: p.agent, Write: map[string]string{"NOTES": notes}}))
	p.awaitPass(pull, gate.ID)
}
