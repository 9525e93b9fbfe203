package testbed

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

// RunID is the id of every Job's workflow run.
const RunID = "77"

// A Job is what GitHub's runner gives the Action's step: a checkout, a token that reads, and variables.
type Job struct {
	// Workspace holds the checkout, and Source the Action.
	Workspace, Source, Token string
	// Env may be added to. Later entries win.
	Env []string

	dir string
}

// A StepResult is what the step has left behind.
type StepResult struct {
	Status       int
	Log, Summary string
	Outputs      map[string]string
}

// NewJob checks a commit out in dir as actions/checkout does by default: with no history, and with the token
// in git's configuration. source is the Action's folder, and binary its program.
func NewJob(
	ctx context.Context, hub *fakehub.Hub, repo *fakehub.Repo, commit, dir, source, binary string,
) (*Job, error) {
	j := &Job{Workspace: filepath.Join(dir, "workspace"), dir: dir}
	j.Token = repo.JobToken("checks", "contents", "deployments", "pull_requests")
	source, err := filepath.Abs(source)
	if err != nil {
		return nil, err
	}
	j.Source = source
	temp := filepath.Join(dir, "temp")
	j.Env = append(os.Environ(),
		"HANDOFF_GITHUB_URL=", "HANDOFF_GITHUB_API_URL=", "HANDOFF_RELEASES_URL=",
		"GITHUB_SERVER_URL="+hub.URL, "GITHUB_API_URL="+hub.APIURL, "GITHUB_REPOSITORY="+repo.FullName(),
		"GITHUB_JOB=handoff", "GITHUB_RUN_ID="+RunID, "GITHUB_WORKFLOW_REF=", "GITHUB_WORKSPACE="+j.Workspace,
		"GITHUB_EVENT_PATH="+j.file("event"), "GITHUB_STEP_SUMMARY="+j.file("summary"), "GITHUB_OUTPUT="+j.file("output"),
		"RUNNER_TEMP="+temp, "RUNNER_TOOL_CACHE="+filepath.Join(dir, "tools"),
		"HANDOFF_ACTION_TOKEN="+j.Token, "HANDOFF_ACTION_BINARY="+binary)
	if err := errors.Join(os.MkdirAll(j.Workspace, 0o755), os.MkdirAll(temp, 0o755)); err != nil {
		return nil, err
	}
	header := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+j.Token))
	const checkOut = `git init -q; git remote add origin "$0"; git config http.extraHeader "$1"
		git fetch -q --depth=1 origin "$2"; git checkout -q "$2"`
	cmd := exec.CommandContext(ctx, "sh", "-ec", checkOut, hub.URL+"/"+repo.FullName()+".git", header, commit)
	cmd.Dir = j.Workspace
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("check out %s: %w: %s", commit, err, out)
	}
	return j, nil
}

func (j *Job) file(name string) string { return filepath.Join(j.dir, name) }

// Run runs the step for an event.
func (j *Job) Run(ctx context.Context, event string, payload []byte) (StepResult, error) {
	for name, content := range map[string][]byte{"event": payload, "summary": nil, "output": nil} {
		if err := os.WriteFile(j.file(name), content, 0o600); err != nil {
			return StepResult{}, err
		}
	}
	cmd := exec.CommandContext(ctx, "bash", filepath.Join(j.Source, "scripts", "action.sh"))
	cmd.Dir = j.Workspace
	cmd.Env = append(slices.Clone(j.Env), "GITHUB_EVENT_NAME="+event)
	log, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return StepResult{}, err
	}
	summary, summaryErr := os.ReadFile(j.file("summary"))
	outputs, outputsErr := os.ReadFile(j.file("output"))
	result := StepResult{cmd.ProcessState.ExitCode(), string(log), string(summary), map[string]string{}}
	for line := range strings.Lines(string(outputs)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		result.Outputs[name] = value
	}
	return result, errors.Join(summaryErr, outputsErr)
}
