// Package transcript reads the logs that Claude Code and Codex keep of their work.
// Anyone can edit those files, so what they say is a claim and not proof.
package transcript

import (
	"context"
	"fmt"
	"time"

	"github.com/tidwall/gjson"
)

// The agents whose transcripts we read.
const (
	Claude = "claude-code"
	Codex  = "codex"
)

// Outcome is how a command ended.
type Outcome string

const (
	Passed      Outcome = "passed" // it exited with 0
	Failed      Outcome = "failed"
	Interrupted Outcome = "interrupted"
	TimedOut    Outcome = "timed out"
	Refused     Outcome = "refused" // it never ran
	Unknown     Outcome = "unknown" // no exit status was recorded
)

// Command is one run of a shell command.
type Command struct {
	Run, Dir string
	Outcome  Outcome
	// ExitCode is 0 also where none was recorded: only Outcome shows a pass.
	ExitCode int
	// Output is the end of what it printed. It is never cut inside a secret, so secrets can still be found in it.
	Output string
	// BeforeLastEdit means that files were edited after it started.
	BeforeLastEdit bool
}

// State is how a session ended.
type State string

const (
	Finished   State = "finished"
	Stopped    State = "interrupted"
	Unfinished State = "unfinished"
)

// Session is what a transcript tells, without abandoned branches and subagents' commands.
type Session struct {
	Agent, Path, Cwd, Branch string
	Task                     string    // the first request
	Replies                  []Reply   // the user's later requests and answers, oldest first
	OmittedReplies           int       // early ones of a long session, left out of Replies
	Plan                     string    // the last plan that the user approved
	ProposedPlan             string    // a later plan, which the user has neither approved nor rejected
	Todos                    []Todo    // the agent's task list
	Commands                 []Command // oldest first
	Omitted                  int       // early commands of a very long session, left out of Commands
	Edited                   []string  // files changed with the agent's edit tools
	LastMessage              string    // the agent's own last words
	State                    State
	ServiceError             string // what stopped the session, such as a usage limit
	LastStep                 Entry  // the last request, message or call
	AwaitsResult             bool   // LastStep is a call that has no result
	Skipped                  int    // lines that are half-written, broken or too large
	SHA256                   string
}

// Kind says who or what an Entry comes from.
type Kind string

const (
	Request   Kind = "user"
	Message   Kind = "agent"
	Shell     Kind = "command"
	Tool      Kind = "tool call"
	Result    Kind = "result"
	Interrupt Kind = "interrupt"
	Note      Kind = "note" // what the agent's program put in
)

// Entry is one step of a transcript.
type Entry struct {
	Kind      Kind
	Text      string
	Time      time.Time
	OffThread string // why it is not in the main conversation; empty if it is
}

// Read summarises a transcript of either agent, plain or compressed with zstd.
func Read(ctx context.Context, path string) (Session, error) { return Walk(ctx, path, func(Entry) {}) }

// Walk is Read, and also hands each step to visit. Its memory hardly grows with the file.
func Walk(ctx context.Context, path string, visit func(Entry)) (Session, error) {
	agent, _, err := identify(ctx, path)
	if err != nil {
		return Session{}, err
	}
	recorder := newRecorder(agent, path, visit)
	if agent == Claude {
		err = readClaude(ctx, recorder)
	} else {
		err = readCodex(ctx, recorder)
	}
	return recorder.session(), err
}

// identify finds the agent, and the first record that names a folder.
func identify(ctx context.Context, path string) (agent string, first gjson.Result, err error) {
	_, err = eachRecord(ctx, path, func(record gjson.Result) bool {
		switch record.Get("type").Str {
		case "user", "assistant":
			if record.Get("message").IsObject() {
				agent = Claude
				first = record
			}
		case "session_meta", "turn_context", "response_item", "event_msg":
			if payload := record.Get("payload"); payload.IsObject() {
				agent = Codex
				first = payload
			}
		}
		return first.Get("cwd").Str == ""
	})
	if err == nil && agent == "" {
		err = fmt.Errorf("%s is not a Claude Code or Codex transcript", path)
	}
	return agent, first, err
}
