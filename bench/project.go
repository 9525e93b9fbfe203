package main

import (
	"context"
	"fmt"
	"time"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

// A project is a repository on the stand-in, with an agent at work in it.
type project struct {
	hub   *fakehub.Hub
	repo  *fakehub.Repo
	agent *fakehub.User
}

func newProject(bed *testbed.Bed, name string, files map[string]string) (project, error) {
	repo, err := bed.Hub.Install("acme").AddRepo(name)
	if err == nil {
		_, err = repo.Push(fakehub.Commit{Branch: fakehub.DefaultBranch, Author: bed.Hub.User("maintainer"), Message: "Start", Write: files})
	}
	return project{hub: bed.Hub, repo: repo, agent: bed.Hub.User("claude[bot]")}, err
}

// sourceFiles makes n distinct files of about 1 KB, a hundred to a folder.
func sourceFiles(n int) map[string]string {
	files := make(map[string]string, n)
	for i := range n {
		files[fmt.Sprintf("src/%d/%d.txt", i/100, i)] = fmt.Sprintf("%01000d\n", i)
	}
	return files
}

func handoffOf(commands ...string) string {
	text := "```yaml handoff\nverification:\n"
	for _, command := range commands {
		text += fmt.Sprintf("  - {run: %q, result: passed}\n", command)
	}
	return text + "```\n"
}

func (p project) open(branch, body string, changes map[string]string) (*fakehub.Pull, error) {
	if _, err := p.repo.Push(fakehub.Commit{Branch: branch, Author: p.agent, Message: "Work", Write: changes}); err != nil {
		return nil, err
	}
	return p.repo.OpenPull(fakehub.NewPull{Author: p.agent, Branch: branch, Title: "Work", Body: body})
}

// awaitGate returns the first gate that concludes after the one with this id.
func (p project) awaitGate(ctx context.Context, pull *fakehub.Pull, after int64) (gate fakehub.CheckRun, err error) {
	err = p.hub.Wait(ctx, func() bool {
		gate, _ = pull.Gate()
		return gate.ID > after && gate.Conclusion != ""
	})
	return gate, err
}

// handsOff is the contender that opens a pull request, and then times a handoff comment until the gate passes.
func (p project) handsOff(ctx context.Context, command func(round int) string) contender {
	return func(round int) (time.Duration, error) {
		pull, err := p.open(fmt.Sprint("claude/", round), "", map[string]string{"NOTES": fmt.Sprintln("round", round)})
		if err != nil {
			return 0, err
		}
		before, err := p.awaitGate(ctx, pull, 0)
		if err != nil {
			return 0, err
		}
		time.Sleep(writingTime)
		start := time.Now()
		pull.AddComment(p.agent, handoffOf(command(round)))
		gate, err := p.awaitGate(ctx, pull, before.ID)
		if err == nil && !gate.Passes() {
			err = fmt.Errorf("the gate did not pass: %s", gate.Summary)
		}
		return time.Since(start), err
	}
}

// writingTime is what an agent takes between its push and its handoff.
const writingTime = 3 * time.Second
