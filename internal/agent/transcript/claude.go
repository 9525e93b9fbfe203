package transcript

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const claudeInterrupt = "[Request interrupted by user"

var (
	claudeExit  = regexp.MustCompile(`^(?:Error: )?Exit code (-?\d+)[^\n]*\n?`)
	taskNotice  = regexp.MustCompile(`(?s)^\s*<task-notification>.*?<task-id>(.*?)</task-id>.*?<status>(\w+)</status>.*?<summary>(.*?)</summary>`)
	noticedExit = regexp.MustCompile(`exit code (\d+)\)?$`)
	slashTags   = regexp.MustCompile(`(?s)<command-name>(.*?)</command-name>.*?<command-args>(.+?)</command-args>`)
)

func readClaude(ctx context.Context, l *log) error {
	live, err := liveNodes(ctx, l.Path)
	if err != nil {
		return err
	}
	next := 0
	facts, err := eachRecord(ctx, l.Path, func(record gjson.Result) bool {
		l.aside = ""
		if inTree(record) {
			if next < len(live) && !live[next] {
				l.aside = "abandoned branch"
			}
			next++
		} else if record.Get("isSidechain").Bool() {
			l.aside = "subagent"
		}
		l.claudeRecord(record)
		return true
	})
	if err != nil {
		return err
	}
	l.Skipped, l.SHA256 = facts.skipped, facts.sha256
	return l.subagentEdits(ctx)
}

// subagentEdits takes in the edits from the files that subagents keep.
func (l *log) subagentEdits(ctx context.Context) error {
	dir := filepath.Join(strings.TrimSuffix(strings.TrimSuffix(l.Path, ".zst"), ".jsonl"), "subagents")
	files, _ := os.ReadDir(dir) // most sessions have none
	for _, file := range files {
		if !isTranscriptName(file.Name()) {
			continue
		}
		sub := newLog(Claude, "", func(Entry) {})
		sub.Cwd, sub.edited, sub.editedAt = l.Cwd, l.edited, l.editedAt
		if _, err := eachRecord(ctx, filepath.Join(dir, file.Name()), func(record gjson.Result) bool {
			sub.claudeRecord(record)
			return true
		}); err != nil {
			return err
		}
		for _, c := range sub.calls {
			sub.countEdit(c)
		}
		l.editedAt = sub.editedAt
	}
	return nil
}

func (l *log) claudeRecord(record gjson.Result) {
	kind := record.Get("type").Str
	if kind != "user" && kind != "assistant" {
		return
	}
	l.at(record.Get("timestamp"), record.Get("cwd"), record.Get("gitBranch"))
	l.givesReasons = l.givesReasons || kind == "assistant" && record.Get("message.stop_reason").Str != ""
	content := record.Get("message.content")
	var said []string
	for _, block := range content.Array() {
		switch text := cmp.Or(block.Str, block.Get("text").Str); {
		case text != "" && kind == "assistant":
			l.claudeReply(record, text)
		case text != "" && isRequest(record, text):
			said = append(said, text)
		case text != "":
			l.claudeNote(text)
		case block.Get("type").Str == "tool_use" && kind == "assistant":
			l.claudeCall(block.Get("id").Str, block.Get("name").Str, block.Get("input"))
		case block.Get("type").Str == "tool_result":
			l.claudeResult(block, record.Get("toolUseResult"))
		}
	}
	l.step(Request, strings.Join(said, "\n"))
}

// isRequest tells the user's words from what the program writes in the user's name.
func isRequest(record gjson.Result, text string) bool {
	return text != "" && !record.Get("isMeta").Bool() && !record.Get("isCompactSummary").Bool() &&
		!startsWithAny(text, claudeInterrupt, "<command-", "<local-command-", "<system-reminder>", "<task-notification>", "<bash-", "<ide_", "Caveat: The messages below")
}

func (l *log) claudeReply(record gjson.Result, text string) {
	if record.Get("isApiErrorMessage").Bool() { // such as a usage limit
		l.step(Message, text)
		l.step(Interrupt, "The agent's service gave an error.")
		return
	}
	if record.Get("message.model").Str == "<synthetic>" {
		l.step(Note, text)
		return
	}
	l.step(Message, text)
	// Some versions never say why a reply stopped. There, a last word counts as the end.
	if reason := record.Get("message.stop_reason"); !reason.Exists() || !l.givesReasons || reason.Str == "end_turn" || reason.Str == "stop_sequence" {
		l.finish()
	}
}

func (l *log) claudeNote(text string) {
	if startsWithAny(text, claudeInterrupt) {
		l.step(Interrupt, text)
		return
	}
	if slash := slashTags.FindStringSubmatch(text); slash != nil && l.turn == 0 && slash[1] != "/model" && startsWithAny(text, "<command-") {
		l.step(Request, slash[1]+" "+slash[2])
		return
	}
	l.step(Note, text)
	notice := taskNotice.FindStringSubmatch(text)
	if notice == nil || l.byID["task "+notice[1]] == nil {
		return
	}
	c := l.byID["task "+notice[1]]
	if exit := noticedExit.FindStringSubmatch(notice[3]); exit != nil {
		l.settle(c, exited(number(exit[1])), number(exit[1]), c.Output)
	} else if notice[2] == "killed" {
		l.settle(c, Interrupted, 0, c.Output)
	}
}

func (l *log) claudeCall(id, name string, input gjson.Result) {
	if l.byID[id] != nil { // a resumed session repeats records
		return
	}
	if name == "Bash" {
		l.command(id, input.Get("command").Str, "").background = input.Get("run_in_background").Bool()
		return
	}
	l.step(Tool, describe(name, input))
	switch name {
	case "Edit", "MultiEdit", "Write", "NotebookEdit":
		l.edit(id, cmp.Or(input.Get("file_path").Str, input.Get("notebook_path").Str))
	case "TodoWrite":
		l.plan(input.Get("todos"), "content")
	}
}

func (l *log) claudeResult(block, details gjson.Result) {
	text, c := textOf(block.Get("content")), l.byID[block.Get("tool_use_id").Str]
	if c != nil && !c.aside { // results of calls made side by side hang off the main thread
		l.aside = ""
	}
	l.step(Result, text)
	if c == nil {
		l.claudePoll(details)
		return
	}
	outcome, code, output := claudeOutcome(text, block.Get("is_error").Bool(), details)
	if task := details.Get("backgroundTaskId").Str; task != "" {
		outcome = Unknown
		l.alias("task "+task, c)
	} else if outcome == Passed && c.background {
		outcome = Unknown
	}
	l.settle(c, outcome, code, output)
	if outcome == Interrupted && l.aside == "" {
		l.State = Stopped
	}
}

// claudePoll reads the answer of a tool that asks after a command in the background.
func (l *log) claudePoll(details gjson.Result) {
	if task := details.Get("task"); task.IsObject() {
		details = task
	}
	c, code := l.byID["task "+cmp.Or(details.Get("task_id").Str, details.Get("shellId").Str)], details.Get("exitCode")
	if c != nil && code.Type == gjson.Number {
		l.settle(c, exited(int(code.Int())), int(code.Int()), cmp.Or(details.Get("output").Str, details.Get("stdout").Str))
	}
}

func claudeOutcome(text string, isError bool, details gjson.Result) (outcome Outcome, code int, output string) {
	switch {
	case details.Get("interrupted").Bool():
		return Interrupted, 0, text
	case !isError && details.Get("returnCodeInterpretation").Str != "": // not 0, but which is not said
		return Unknown, 0, strings.TrimSpace(text + "\n" + details.Get("returnCodeInterpretation").Str)
	case !isError:
		return Passed, 0, text
	}
	header := claudeExit.FindStringSubmatch(text)
	if header != nil {
		code, text = number(header[1]), text[len(header[0]):]
	}
	killed := header == nil || code > 128
	switch {
	case killed && strings.HasPrefix(text, claudeInterrupt):
		return Interrupted, code, text
	case killed && strings.HasPrefix(text, "Command timed out"):
		return TimedOut, code, text
	case header == nil && startsWithAny(text, "The user doesn't want to", "Permission ", "PreToolUse:", "<tool_use_error>", "This command requires approval"):
		return Refused, 0, text
	}
	return Failed, code, text
}

// number reads digits that a pattern matched. Too many of them give the largest number.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
