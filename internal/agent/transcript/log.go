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
	maxLater     = 5
	maxEdited    = 2000
)

// A call is a shell command or an edit.
type call struct {
	Command
	id         string
	number     int
	turn       int
	started    time.Time
	aside      bool
	files      []string // of an edit tool
	edits      editing
	background bool
	final      bool // its outcome comes from the best source
}

func (c *call) size() int { return 400 + len(c.Run) + len(c.Dir) + len(c.Output) + 100*len(c.files) }

// A log builds a Session from steps, whichever agent took them.
type log struct {
	Session
	visit func(Entry)
	now   time.Time
	dir   string
	aside string // of the record being read

	givesReasons bool // Claude Code has said why a reply stopped

	calls       []*call
	byID        map[string]*call // also by the id of a process that outlived its call
	count, size int
	turn        int
	edited      map[string]bool
	lastEdit    int       // number of the call
	editedAt    time.Time // the last edit, here or by a subagent
}

func newLog(agent, path string, visit func(Entry)) *log {
	return &log{
		Session: Session{Agent: agent, Path: path, State: Finished},
		visit:   visit, byID: map[string]*call{}, edited: map[string]bool{},
	}
}

// at notes when and where the next steps happen.
func (l *log) at(stamp, dir, branch gjson.Result) {
	if now, err := time.Parse(time.RFC3339, stamp.Str); err == nil {
		l.now = now
	}
	if dir.Str != "" && dir.Str != l.dir {
		l.dir = strings.Clone(dir.Str)
		l.Cwd = cmp.Or(l.Cwd, l.dir)
	}
	l.Branch = cmp.Or(branch.Str, l.Branch)
}

// step records an entry, and what it means for the state of the session.
func (l *log) step(kind Kind, text string) {
	if strings.TrimSpace(text) == "" && kind != Result {
		return
	}
	entry := Entry{Kind: kind, Text: text, Time: l.now, Aside: l.aside}
	l.visit(entry)
	if l.aside != "" {
		return
	}
	switch kind {
	case Result:
		l.Awaiting = false
	case Interrupt:
		l.State = Stopped
	case Request, Message, Shell, Tool:
		l.LastStep, l.State, l.Awaiting = entry, Unfinished, kind == Shell || kind == Tool
	}
	switch kind {
	case Message:
		l.LastMessage = text
	case Request:
		if l.turn++; l.turn == 1 {
			l.Task = text
		} else {
			l.Later = append(l.Later[max(len(l.Later)+1-maxLater, 0):], strings.Clone(text))
		}
	}
}

func (l *log) finish() {
	if l.aside == "" {
		l.State = Finished
	}
}

func (l *log) command(id, run, dir string) *call {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(l.dir, dir)
	}
	l.step(Shell, run)
	return l.add(id, &call{Command: Command{Run: strings.Clone(run), Dir: strings.Clone(dir)}, files: patchedFiles(run)})
}

func (l *log) edit(id string, files ...string) {
	c := &call{}
	for _, file := range files {
		if !isScratch(file, l.Cwd) {
			c.files, c.edits = append(c.files, strings.Clone(file)), editsLast
		}
	}
	l.add(id, c)
}

func (l *log) add(id string, c *call) *call {
	l.count++
	c.id, c.number, c.turn, c.started, c.aside, c.Outcome = strings.Clone(id), l.count, l.turn, l.now, l.aside != "", Unknown
	if id != "" {
		l.byID[c.id] = c
	}
	l.calls, l.size = append(l.calls, c), l.size+c.size()
	for l.size > maxCallBytes && len(l.calls) > 1 {
		old := l.calls[0]
		l.calls[0], l.calls, l.size = nil, l.calls[1:], l.size-old.size()
		delete(l.byID, old.id)
		if len(old.files) > 0 { // an edit this early makes no kept command stale
			l.countEdit(old)
		}
		if old.Run != "" && !old.aside {
			l.Omitted++
		}
	}
	return c
}

// alias lets a later record speak of c by another id, in place of its first.
func (l *log) alias(id string, c *call) {
	delete(l.byID, c.id)
	c.id = strings.Clone(id)
	l.byID[c.id] = c
}

func (l *log) settle(c *call, outcome Outcome, code int, output string) {
	if c.final {
		return
	}
	l.size -= c.size()
	c.Outcome, c.ExitCode, c.Output = outcome, code, tail(output, maxOutput)
	l.size += c.size()
}

// countEdit counts edits on abandoned branches too, since they reached the disk.
// A shell command may have edited before it failed.
func (l *log) countEdit(c *call) {
	if c.Run != "" {
		c.edits = editsOf(c.Run, l.Cwd)
	}
	if c.edits == noEdits || c.Outcome == Refused || c.Run == "" && c.Outcome == Failed {
		return
	}
	l.lastEdit = c.number
	if c.started.After(l.editedAt) {
		l.editedAt = c.started
	}
	for _, file := range c.files {
		if len(l.edited) < maxEdited {
			l.edited[strings.TrimPrefix(file, l.Cwd+"/")] = true
		}
	}
}

func (l *log) session() Session {
	bySubagent := l.editedAt
	for _, c := range l.calls {
		l.countEdit(c)
	}
	for _, c := range l.calls {
		if c.Run != "" && !c.aside {
			c.BeforeLastEdit = c.number < l.lastEdit || c.edits == editsAfterCheck || c.started.Before(bySubagent)
			l.Commands = append(l.Commands, c.Command)
		}
	}
	l.Edited = slices.Sorted(maps.Keys(l.edited))
	return l.Session
}

func (l *log) plan(items gjson.Result, field string) {
	if l.aside != "" {
		return
	}
	var lines []string
	for _, item := range items.Array() {
		lines = append(lines, "["+item.Get("status").Str+"] "+item.Get(field).Str)
	}
	l.Plan = strings.Join(lines, "\n")
}

// describe writes a tool's arguments as plain text, in which secrets are easier to find than in JSON.
func describe(name string, input gjson.Result) string {
	lines := []string{name}
	input.ForEach(func(key, value gjson.Result) bool {
		lines = append(lines, key.String()+": "+value.String())
		return true
	})
	return strings.Join(lines, "\n")
}

func exited(code int) Outcome {
	if code == 0 {
		return Passed
	}
	return Failed
}
