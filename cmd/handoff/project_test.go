package main

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/internal/fakehub"
	"github.com/handoff-gate/handoff/internal/testbed"
)

// A project is a repository on the stand-in, with no App running. Its check passes while the total is 42.
type project struct {
	t *testing.T
	*testbed.Bed
	*fakehub.Repo
	agent, maintainer *fakehub.User
}

func newProject(t *testing.T, files map[string]string) project {
	bed := newBed(t)
	s := project{t, bed, must(bed.Hub.Install("acme").AddRepo("shop")), bed.Hub.User("claude[bot]"), bed.Hub.User("maintainer")}
	s.SetRole(s.maintainer, "maintain")
	s.push("main", map[string]string{"total": "42\n", "check.sh": `test "$(cat total)" = 42`})
	if files != nil {
		s.push("main", files)
	}
	return s
}

func (s project) push(branch string, files map[string]string) string {
	return must(s.Push(fakehub.Commit{Branch: branch, Author: s.maintainer, Message: "Work", Write: files}))
}

func (s project) open(branch, body string, files map[string]string) *fakehub.Pull {
	s.push(branch, files)
	return must(s.OpenPull(fakehub.NewPull{Author: s.agent, Branch: branch, Body: body}))
}

func (s project) openFromFork(body string, files map[string]string) *fakehub.Pull {
	stranger := s.Hub.User("stranger")
	fork := s.Fork(stranger)
	must(fork.Push(fakehub.Commit{Branch: "fix", Author: stranger, Write: files}))
	return must(s.OpenPull(fakehub.NewPull{Author: stranger, Fork: fork, Branch: "fix", Body: body}))
}

// at sets the stand-in's clock to some hours ago.
func (s project) at(hoursAgo int) {
	s.Hub.Pin(time.Now().Add(-time.Duration(hoursAgo)*time.Hour), int64(1000*(100-hoursAgo)))
}

func block(lines ...string) string {
	return "```yaml handoff\n" + strings.Join(lines, "\n") + "\n```\n"
}

func passed(command string) string { return "verification: [{run: '" + command + "', result: passed}]" }

func (s project) requireNoWrites() {
	for _, r := range s.Hub.Requests() {
		if r.Method != "GET" && !strings.HasSuffix(r.URL.Path, "/git-upload-pack") {
			s.t.Errorf("it wrote to GitHub: %s %s", r.Method, r.URL)
		}
	}
}

func (s project) newJob(commit string, env ...string) *testbed.Job {
	job := must(testbed.NewJob(s.t.Context(), s.Hub, s.Repo, commit, s.t.TempDir(), "../..", must(exec.LookPath("handoff"))))
	job.Env = append(job.Env, env...)
	return job
}

// step runs the Action for a push, and requires its status and these pieces in its log.
func (s project) step(job *testbed.Job, pull *fakehub.Pull, status int, pieces ...string) testbed.StepResult {
	s.t.Helper()
	result := must(job.Run(s.t.Context(), "pull_request", pull.Event(nil)))
	requireStep(s.t, result, status, pieces...)
	return result
}

func requireStep(t *testing.T, result testbed.StepResult, status int, pieces ...string) {
	t.Helper()
	t.Log(result.Log)
	if result.Status != status {
		t.Errorf("the step exits with %d, want %d", result.Status, status)
	}
	for _, piece := range pieces {
		if !strings.Contains(result.Log, piece) {
			t.Errorf("the log lacks %q", piece)
		}
	}
}
