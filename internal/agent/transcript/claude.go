package transcript

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/handoff-gate/handoff/internal/regexp"
)

const claudeInterrupt = "[Request interrupted by user"

var (
	claudeExit = regexp.MustCompile(`^(?:Error: )?Exit code (-?\d+)[^\n]*\n?`)
	taskNotice = regexp.MustCompile(`(?s)^\s*<task-notification>.*?<task-id>(.*?)</task-id>` +
		`.*?<status>(\w+)</status>.*?<summary>(.*?)</summary>`)
	noticedExit = regexp.MustCompile(`exit code (\d+)\)?$`)
	slashTags   = regexp.MustCompile(`(?s)<command-name>(.*?)</command-name>.*?<command-args>(.+?)</command-args>`)
	// errorBanner tells a usage limit or an outage from the program's other replies.
	errorBanner = regexp.MustCompile(`(?i)\blimit\b|^API Error\b|out of (?:extra )?usage`)
)

func readClaude(ctx context.Context, r *recorder) error {
	live, err := liveNodes(ctx, r.Path)
	if err != nil {
		return err
	}
	next := 0
	summary, err := eachRecord(ctx, r.Path, func(record gjson.Result) bool {
		r.offThread = ""
		if inTree(record) {
			if next < len(live) && !live[next] {
				r.offThread = "abandoned branch"
			}
			next++
		} else if record.Get("isSidechain").Bool() {
			r.offThread = "subagent"
		}
		r.claudeRecord(record)
		return true
	})
	if err != nil {
		return err
	}
	r.addUndelivered()
	r.Skipped = summary.skipped
	r.SHA256 = summary.sha256
	return r.subagentEdits(ctx)
}

// subagentEdits takes in the edits from the files that subagents keep.
func (r *recorder) subagentEdits(ctx context.Context) error {
	dir := filepath.Join(strings.TrimSuffix(strings.TrimSuffix(r.Path, ".zst"), ".jsonl"), "subagents")
	files, _ := os.ReadDir(dir) // most sessions have none
	for _, file := range files {
		if !isTranscriptName(file.Name()) {
			continue
		}
		sub := newRecorder(Claude, "", func(Entry) {})
		sub.Cwd = r.Cwd
		sub.edited = r.edited
		sub.editedAt = r.editedAt
		_, err := eachRecord(ctx, filepath.Join(dir, file.Name()), func(record gjson.Result) bool {
			sub.claudeRecord(record)
			return true
		})
		if err != nil {
			return err
		}
		for _, c := range sub.calls {
			sub.countEdit(c)
		}
		r.editedAt = sub.editedAt
	}
	return nil
}

func (r *recorder) claudeRecord(record gjson.Result) {
	switch kind := record.Get("type").Str; {
	case kind == "user" || kind == "assistant":
		r.claudeMessage(kind, record)
	case kind == "queue-operation":
		r.claudeQueue(record)
	case isDelivered(record):
		r.setTimeAndPlace(record.Get("timestamp"), record.Get("cwd"), record.Get("gitBranch"))
		r.claudeDelivered(record.Get("attachment"))
	}
}

func (r *recorder) claudeMessage(kind string, record gjson.Result) {
	r.setTimeAndPlace(record.Get("timestamp"), record.Get("cwd"), record.Get("gitBranch"))
	if kind == "assistant" && record.Get("message.stop_reason").Str != "" {
		r.hasStopReasons = true
	}
	var said []string
	for _, block := range record.Get("message.content").Array() {
		switch text := blockText(block); {
		case text != "" && kind == "assistant":
			r.claudeReply(record, text)
		case text != "" && isRequest(record, text):
			said = append(said, text)
		case text != "":
			r.claudeNote(text)
		case block.Get("type").Str == "tool_use" && kind == "assistant":
			r.claudeCall(block.Get("id").Str, block.Get("name").Str, block.Get("input"))
		case block.Get("type").Str == "tool_result":
			r.claudeResult(block, record)
		}
	}
	r.addEntry(Request, strings.Join(said, "\n"))
}

// isRequest tells the user's words from what the program writes in the user's name.
func isRequest(record gjson.Result, text string) bool {
	origin := record.Get("origin.kind").Str
	byProgram := record.Get("isMeta").Bool() || record.Get("isCompactSummary").Bool()
	byOtherAgent := origin == "peer" || origin == "coordinator"
	return text != "" && !byProgram && !byOtherAgent && !isHookFeedback(text) &&
		!startsWithAny(text, claudeInterrupt, "<command-", "<local-command-", "<system-reminder>",
			"<task-notification>", "<bash-", "<ide_", "<user-prompt-submit-hook>", "Caveat: The messages below")
}

// isHookFeedback knows a text such as "Stop hook feedback: …", whose first word is the hook's event.
func isHookFeedback(text string) bool {
	_, rest, _ := strings.Cut(strings.TrimSpace(text), " ")
	return strings.HasPrefix(rest, "hook feedback:")
}

func (r *recorder) claudeReply(record gjson.Result, text string) {
	byProgram := record.Get("message.model").Str == "<synthetic>"
	isMarkedError := record.Get("isApiErrorMessage").Bool() || record.Get("error").Str != ""
	if isMarkedError || (byProgram && errorBanner.MatchString(text)) {
		r.addServiceError(text)
		return
	}
	if byProgram {
		r.addEntry(Note, text)
		return
	}
	r.addEntry(Message, text)
	// Some versions never say why a reply stopped. There, any reply may end the turn.
	reason := record.Get("message.stop_reason")
	if !reason.Exists() || !r.hasStopReasons || reason.Str == "end_turn" || reason.Str == "stop_sequence" {
		r.endTurn()
	}
}

func (r *recorder) claudeNote(text string) {
	if startsWithAny(text, claudeInterrupt) {
		r.addEntry(Interrupt, text)
		return
	}
	if isHookFeedback(text) {
		r.addHookFeedback(text)
		return
	}
	// A slash command that opens the session is its task.
	slash := slashTags.FindStringSubmatch(text)
	if slash != nil && r.turn == 0 && slash[1] != "/model" && startsWithAny(text, "<command-") {
		r.addEntry(Request, slash[1]+" "+slash[2])
		return
	}
	r.addEntry(Note, text)
	notice := taskNotice.FindStringSubmatch(text)
	if notice == nil || r.byID["task "+notice[1]] == nil {
		return
	}
	c := r.byID["task "+notice[1]]
	if exit := noticedExit.FindStringSubmatch(notice[3]); exit != nil {
		r.setExit(c, atoi(exit[1]), c.Output)
	} else if notice[2] == "killed" {
		r.setOutcome(c, Interrupted, 0, c.Output)
	}
}

func (r *recorder) claudeCall(id, name string, input gjson.Result) {
	if r.byID[id] != nil { // a resumed session repeats records
		return
	}
	if name == "Bash" {
		r.addCommand(id, input.Get("command").Str, "").background = input.Get("run_in_background").Bool()
		return
	}
	r.addEntry(Tool, describeToolCall(name, input))
	switch name {
	case "Edit", "MultiEdit", "Write", "NotebookEdit":
		r.addEdit(id, cmp.Or(input.Get("file_path").Str, input.Get("notebook_path").Str))
		if name == "Write" && strings.Contains(input.Get("file_path").Str, "/.claude/plans/") {
			r.planFile = input.Get("content").Str
		}
	case "TodoWrite":
		r.setTodos(input.Get("todos"), "content")
	case "ExitPlanMode":
		r.proposePlan(cmp.Or(input.Get("plan").Str, r.planFile))
		r.awaitResult(id, name, input)
	case "AskUserQuestion", "TaskCreate", "TaskUpdate", "TaskList":
		r.awaitResult(id, name, input)
	}
}

func (r *recorder) claudeResult(block, record gjson.Result) {
	id := block.Get("tool_use_id").Str
	text := textOf(block.Get("content"))
	isError := block.Get("is_error").Bool()
	details := record.Get("toolUseResult")
	c := r.byID[id]
	asked, wasOpen := r.takeOpenCall(id)
	if wasOpen || (c != nil && !c.offThread) { // the result of a parallel call is on a side branch of the tree
		r.offThread = ""
	}
	r.addEntry(Result, text)
	if !isError {
		r.claudeAnswer(asked, text, details)
	} else if startsWithAny(text, claudeRefusal) {
		r.claudeRefused(asked, c, text)
	}
	if c == nil {
		r.claudePoll(details)
		return
	}
	outcome, code, output := claudeOutcome(text, isError, details)
	if outcome == Failed && record.Get("toolDenialKind").Str != "" { // a hook's reason can be any text
		outcome = Refused
	}
	if task := details.Get("backgroundTaskId").Str; task != "" {
		outcome = Unknown
		r.setID("task "+task, c)
	} else if outcome == Passed && c.background {
		outcome = Unknown
	}
	r.setOutcome(c, outcome, code, output)
	if outcome == Interrupted && r.offThread == "" {
		r.State = Stopped
	}
}

// claudePoll reads the answer of a tool that asks for the state of a background command.
func (r *recorder) claudePoll(details gjson.Result) {
	if task := details.Get("task"); task.IsObject() {
		details = task
	}
	c := r.byID["task "+cmp.Or(details.Get("task_id").Str, details.Get("shellId").Str)]
	if code := details.Get("exitCode"); c != nil && code.Type == gjson.Number {
		r.setExit(c, int(code.Int()), cmp.Or(details.Get("output").Str, details.Get("stdout").Str))
	}
}

func claudeOutcome(text string, isError bool, details gjson.Result) (outcome Outcome, code int, output string) {
	switch {
	case details.Get("interrupted").Bool():
		return Interrupted, 0, text
	case !isError && details.Get("returnCodeInterpretation").Str != "": // the status is not 0, and is not given
		return Unknown, 0, strings.TrimSpace(text + "\n" + details.Get("returnCodeInterpretation").Str)
	case !isError:
		return Passed, 0, text
	}
	header := claudeExit.FindStringSubmatch(text)
	if header != nil {
		code = atoi(header[1])
		text = text[len(header[0]):]
	}
	killed := header == nil || code > 128
	switch {
	case killed && strings.HasPrefix(text, claudeInterrupt):
		return Interrupted, code, text
	case killed && strings.HasPrefix(text, "Command timed out"):
		return TimedOut, code, text
	case header == nil && startsWithAny(text, claudeRefusal, "Permission ", "PreToolUse:", "Hook PreToolUse:",
		"<tool_use_error>", "This command requires approval"):
		return Refused, 0, text
	}
	return Failed, code, text
}

// atoi reads digits that a pattern matched. Too many of them give the largest number.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
