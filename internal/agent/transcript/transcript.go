// Package transcript reads the logs that Claude Code and Codex keep of their work.
// Anyone can edit those files, so what they say is a claim and not proof.
package transcript

import (
	"context"
	"errors"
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
	// ExitCode is 0 also where none was recorded: only Outcome tells of a pass.
	ExitCode int
	// Output is the end of what it printed. It may hold secrets, but never a part of one.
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
	Later                    []string  // the last few requests after it
	Commands                 []Command // oldest first
	Omitted                  int       // early commands of a very long session, left out of Commands
	Edited                   []string  // files changed with the agent's edit tools
	Plan                     string    // the agent's last to-do list
	LastMessage              string
	State                    State
	LastStep                 Entry // the last request, message or call
	Awaiting                 bool  // LastStep is a call that has no result
	Skipped                  int   // lines that are half-written, broken or too large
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
	Kind  Kind
	Text  string
	Time  time.Time
	Aside string // why it is no part of the main thread, if so
}

// Read sums up a transcript of either agent, plain or compressed with zstd.
func Read(path string) (Session, error) { return Walk(context.Background(), path, func(Entry) {}) }

// Walk is Read, and also hands each step to visit. Its memory hardly grows with the file.
func Walk(ctx context.Context, path string, visit func(Entry)) (Session, error) {
	agent, _, err := identify(ctx, path)
	if err != nil {
		return Session{}, err
	}
	log := newLog(agent, path, visit)
	if agent == Claude {
		err = readClaude(ctx, log)
	} else {
		err = readCodex(ctx, log)
	}
	return log.session(), err
}

var errNotTranscript = errors.New("not a Claude Code or Codex transcript: no line is a record of either")

// identify finds the agent, and the first record that names a folder.
func identify(ctx context.Context, path string) (agent string, first gjson.Result, err error) {
	_, err = eachRecord(ctx, path, func(record gjson.Result) bool {
		switch record.Get("type").Str {
		case "user", "assistant":
			if record.Get("message").IsObject() {
				agent, first = Claude, record
			}
		case "session_meta", "turn_context", "response_item", "event_msg":
			if payload := record.Get("payload"); payload.IsObject() {
				agent, first = Codex, payload
			}
		}
		return first.Get("cwd").Str == ""
	})
	if err == nil && agent == "" {
		err = fmt.Errorf("%s: %w", path, errNotTranscript)
	}
	return agent, first, err
}
