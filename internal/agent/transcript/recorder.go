package transcript

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	maxOutput    = 4 << 10
	maxCallBytes = 4 << 20 // past this, the oldest calls are forgotten
	maxOpenCalls = 50
	maxEdited    = 2000
)

// A call is a shell command or an edit.
type call struct {
	Command
	id         string
	seq        int // counts calls from 1
	turn       int
	started    time.Time
	offThread  bool
	files      []string // of an edit tool
	edits      editing
	background bool
	final      bool // later records cannot change its outcome
}

func (c *call) size() int { return 400 + len(c.Run) + len(c.Dir) + len(c.Output) + 100*len(c.files) }

// An openCall is a call whose input is needed to understand its result, such as a question to the user.
type openCall struct {
	name  string
	input gjson.Result
}

// A recorder builds a Session from the steps of either agent.
type recorder struct {
	Session
	visit     func(Entry)
	now       time.Time
	dir       string
	offThread string // Entry.OffThread for the record that is being read

	hasStopReasons bool     // Claude Code has said why a reply stopped
	queued         []string // messages that wait for Claude Code
	planFile       string   // what Claude Code last wrote to its file for a plan

	open               map[string]openCall // by the id of the call
	proposed, approved plan

	calls       []*call
	byID        map[string]*call // also by the id of a process that outlived its call
	count, size int
	turn        int
	edited      map[string]bool
	lastEdit    int       // seq of the call
	editedAt    time.Time // the last edit, here or by a subagent
}

func newRecorder(agent, path string, visit func(Entry)) *recorder {
	return &recorder{
		Session: Session{Agent: agent, Path: path, State: Finished},
		visit:   visit,
		byID:    map[string]*call{},
		open:    map[string]openCall{},
		edited:  map[string]bool{},
	}
}

// setTimeAndPlace notes when and where the next steps happen.
func (r *recorder) setTimeAndPlace(stamp, dir, branch gjson.Result) {
	if now, err := time.Parse(time.RFC3339, stamp.Str); err == nil {
		r.now = now
	}
	if dir.Str != "" && dir.Str != r.dir {
		r.dir = strings.Clone(dir.Str)
		r.Cwd = cmp.Or(r.Cwd, r.dir)
	}
	r.Branch = cmp.Or(branch.Str, r.Branch)
}

// addEntry records an entry, and what it means for the state of the session.
func (r *recorder) addEntry(kind Kind, text string) {
	if strings.TrimSpace(text) == "" && kind != Result {
		return
	}
	entry := Entry{Kind: kind, Text: text, Time: r.now, OffThread: r.offThread}
	r.visit(entry)
	if r.offThread != "" {
		return
	}
	previous := r.LastStep
	switch kind {
	case Result:
		r.AwaitsResult = false
	case Interrupt:
		r.State = Stopped
	case Request, Message, Shell, Tool:
		r.LastStep = entry
		r.State = Unfinished
		r.ServiceError = ""
		r.AwaitsResult = kind == Shell || kind == Tool
	}
	switch kind {
	case Message:
		r.LastMessage = text
	case Request:
		r.addRequest(text, previous)
	}
}

// addServiceError records an error such as a usage limit. It is not the agent's own message.
func (r *recorder) addServiceError(text string) {
	r.addEntry(Interrupt, "The agent's service gave an error: "+text)
	if r.offThread == "" {
		r.ServiceError = text
	}
}

// addHookFeedback records that a hook sent the agent back to work. It is not the user's request.
func (r *recorder) addHookFeedback(text string) {
	r.addEntry(Note, text)
	if r.offThread == "" && r.State == Finished {
		r.State = Unfinished
	}
}

// awaitResult keeps a call's input until takeOpenCall asks for it.
func (r *recorder) awaitResult(id, name string, input gjson.Result) {
	if len(r.open) >= maxOpenCalls { // they were never answered
		clear(r.open)
	}
	if r.offThread == "" {
		r.open[strings.Clone(id)] = openCall{strings.Clone(name), gjson.Parse(strings.Clone(input.Raw))}
	}
}

func (r *recorder) takeOpenCall(id string) (asked openCall, found bool) {
	asked, found = r.open[id]
	delete(r.open, id)
	return asked, found
}

func (r *recorder) endTurn() {
	if r.offThread == "" {
		r.State = Finished
	}
}

func (r *recorder) addCommand(id, run, dir string) *call {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.dir, dir)
	}
	r.addEntry(Shell, run)
	command := Command{Run: strings.Clone(run), Dir: strings.Clone(dir)}
	return r.add(id, &call{Command: command, files: patchedFiles(run)})
}

func (r *recorder) addEdit(id string, files ...string) {
	c := &call{}
	for _, file := range files {
		if !isScratch(file, r.Cwd) {
			c.files = append(c.files, strings.Clone(file))
			c.edits = editsLast
		}
	}
	r.add(id, c)
}

func (r *recorder) add(id string, c *call) *call {
	r.count++
	c.seq = r.count
	c.turn = r.turn
	c.started = r.now
	c.offThread = r.offThread != ""
	c.Outcome = Unknown
	if id != "" {
		r.setID(id, c)
	}
	r.calls = append(r.calls, c)
	r.size += c.size()
	for r.size > maxCallBytes && len(r.calls) > 1 {
		r.forgetOldestCall()
	}
	return c
}

func (r *recorder) forgetOldestCall() {
	old := r.calls[0]
	r.calls[0] = nil // so that its memory is freed
	r.calls = r.calls[1:]
	r.size -= old.size()
	delete(r.byID, old.id)
	if len(old.files) > 0 { // an edit this early makes no kept command stale
		r.countEdit(old)
	}
	if old.Run != "" && !old.offThread {
		r.Omitted++
	}
}

// setID sets or replaces the id by which later records refer to a call.
func (r *recorder) setID(id string, c *call) {
	delete(r.byID, c.id)
	c.id = strings.Clone(id)
	r.byID[c.id] = c
}

func (r *recorder) setOutcome(c *call, outcome Outcome, code int, output string) {
	if c.final {
		return
	}
	r.size -= c.size()
	c.Outcome = outcome
	c.ExitCode = code
	c.Output = tail(output, maxOutput)
	r.size += c.size()
}

func (r *recorder) setExit(c *call, code int, output string) {
	r.setOutcome(c, outcomeOf(code), code, output)
}

// countEdit counts edits on abandoned branches too, since they reached the disk.
// A shell command may have edited before it failed.
func (r *recorder) countEdit(c *call) {
	if c.Run != "" {
		c.edits = editsOf(c.Run, r.Cwd)
	}
	editToolFailed := c.Run == "" && c.Outcome == Failed
	if c.edits == noEdits || c.Outcome == Refused || editToolFailed {
		return
	}
	r.lastEdit = c.seq
	if c.started.After(r.editedAt) {
		r.editedAt = c.started
	}
	for _, file := range c.files {
		if len(r.edited) < maxEdited {
			r.edited[strings.TrimPrefix(file, r.Cwd+"/")] = true
		}
	}
}

func (r *recorder) session() Session {
	bySubagent := r.editedAt
	for _, c := range r.calls {
		r.countEdit(c)
	}
	for _, c := range r.calls {
		if c.Run != "" && !c.offThread {
			c.BeforeLastEdit = c.seq < r.lastEdit || c.edits == editsAfterCheck || c.started.Before(bySubagent)
			r.Commands = append(r.Commands, c.Command)
		}
	}
	r.Edited = slices.Sorted(maps.Keys(r.edited))
	r.Plan = r.approved.text
	r.ProposedPlan = r.proposed.text
	return r.Session
}

// describeToolCall writes a tool's arguments as plain text, in which secrets are easier to find than in JSON.
func describeToolCall(name string, input gjson.Result) string {
	lines := []string{name}
	input.ForEach(func(key, value gjson.Result) bool {
		lines = append(lines, key.String()+": "+value.String())
		return true
	})
	return strings.Join(lines, "\n")
}

func outcomeOf(code int) Outcome {
	if code == 0 {
		return Passed
	}
	return Failed
}

func last[T any](items []T, n int) []T { return items[max(len(items)-n, 0):] }
