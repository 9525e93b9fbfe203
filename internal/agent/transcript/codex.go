package transcript

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// maxRecentCalls bounds the search for the call that an item reports again.
const maxRecentCalls = 200

var (
	codexExit    = regexp.MustCompile(`(?m)^(?:Exit code:|Process exited with code) (-?\d+)\s*$`)
	codexRunning = regexp.MustCompile(`(?m)^Process running with session ID (\d+)`)
	codexOutput  = regexp.MustCompile(`(?m)^Output:(?:\r?\n|$)`)
	codexAborted = regexp.MustCompile(`^(?:Wall time: .*\n)?aborted\b`)
	codexRefused = regexp.MustCompile(`^[^\n]*(?:rejected|blocked by policy)`)
	scriptedRun  = regexp.MustCompile(`tools\.exec_command\(\s*\{[^{}]*?\bcmd"?\s*:\s*("(?:[^"\\]|\\.)*"|` +
		`'[^']*'|` + "`[^`]*`)")
	injected = regexp.MustCompile(`^\s*(?:# AGENTS\.md instructions|` +
		`<(?:environment_context|user_instructions|user_shell_command|skill|subagent_notification|INSTRUCTIONS|` +
		`permissions)\b)`)
)

type codexReader struct {
	*recorder
	polls map[string]*call // by the id of the write_stdin call
}

func readCodex(ctx context.Context, into *recorder) error {
	r := codexReader{into, map[string]*call{}}
	summary, err := eachRecord(ctx, r.Path, func(record gjson.Result) bool {
		payload := record.Get("payload")
		switch kind := record.Get("type").Str; kind {
		case "session_meta", "turn_context":
			r.setTimeAndPlace(record.Get("timestamp"), payload.Get("cwd"), payload.Get("git.branch"))
		case "response_item", "event_msg":
			r.setTimeAndPlace(record.Get("timestamp"), gjson.Result{}, gjson.Result{})
			r.read(payload)
		case "compacted":
			r.addEntry(Note, payload.Get("message").Str)
		}
		return true
	})
	r.Skipped = summary.skipped
	r.SHA256 = summary.sha256
	return err
}

func (r codexReader) read(payload gjson.Result) {
	id := payload.Get("call_id").Str
	switch payload.Get("type").Str {
	case "message":
		r.message(payload)
	case "user_message":
		r.userMessage(payload.Get("message"))
	case "agent_message":
		r.agentMessage(payload.Get("message").Str)
	case "function_call":
		r.call(id, payload.Get("name").Str, gjson.Parse(payload.Get("arguments").String()))
	case "local_shell_call":
		r.call(id, "shell", payload.Get("action"))
	case "custom_tool_call":
		r.customCall(id, payload.Get("name").Str, payload.Get("input").Str)
	case "function_call_output", "custom_tool_call_output":
		r.result(id, textOf(payload.Get("output")))
	case "item_completed":
		r.item(payload.Get("item"))
	case "task_started", "turn_started":
		r.State = Unfinished
	case "task_complete", "turn_complete":
		r.completeTurn(payload)
	case "turn_aborted":
		r.addEntry(Interrupt, "The turn was aborted: "+payload.Get("reason").Str)
	case "error":
		r.addServiceError(payload.Get("message").Str)
	case "thread_rolled_back":
		r.rollBack(int(payload.Get("num_turns").Int()))
	}
}

func (r codexReader) call(id, name string, args gjson.Result) {
	switch name {
	case "shell", "container.exec", "shell_command", "exec_command":
		if r.byID[id] == nil {
			run := cmp.Or(args.Get("cmd").Str, script(args.Get("command")))
			r.addCommand(id, run, cmp.Or(args.Get("workdir").Str, args.Get("working_directory").Str))
		}
		return
	case "apply_patch":
		r.addEdit(id, patchedFiles(args.Get("input").Str)...)
	case "write_stdin":
		if c := r.byID["process "+args.Get("session_id").String()]; c != nil && len(r.polls) < maxRecentCalls {
			r.polls[strings.Clone(id)] = c
		}
	case "update_plan":
		r.setTodos(args.Get("plan"), "step")
	case "request_user_input":
		r.awaitResult(id, name, args)
	}
	r.addEntry(Tool, describeToolCall(name, args))
}

func (r codexReader) customCall(id, name, input string) {
	r.addEntry(Tool, name+"\n"+input)
	if name == "apply_patch" {
		r.addEdit(id, patchedFiles(input)...)
	}
	if name != "exec" {
		return
	}
	if strings.Contains(input, "tools.apply_patch") {
		r.addEdit("", patchedFiles(strings.ReplaceAll(input, `\n`, "\n"))...)
	}
	// A script prints what it likes, so these have no outcome until an item gives one.
	for _, match := range scriptedRun.FindAllStringSubmatch(input, maxRecentCalls) {
		r.addCommand("", cmp.Or(gjson.Parse(match[1]).Str, match[1][1:len(match[1])-1]), "")
	}
}

// script gives a command that is a string, or a list of words, as one would type it.
func script(command gjson.Result) string {
	words := command.Array()
	if !command.IsArray() {
		return command.Str
	}
	isShell := len(words) == 3 && strings.HasSuffix(path.Base(words[0].Str), "sh")
	if isShell && (words[1].Str == "-lc" || words[1].Str == "-c") {
		return words[2].Str
	}
	var quoted []string
	for _, word := range words {
		text, _ := syntax.Quote(word.Str, syntax.LangBash) // only a NUL fails, and no program takes one
		quoted = append(quoted, text)
	}
	return strings.Join(quoted, " ")
}

func (r codexReader) result(id, text string) {
	if asked, found := r.takeOpenCall(id); found {
		r.addChoices(asked.input, text)
	}
	c := r.byID[id]
	var earlier string
	if polled := r.polls[id]; polled != nil {
		c = polled
		earlier = polled.Output + "\n"
		delete(r.polls, id)
	}
	outcome, code, output, process := codexOutcome(text)
	if gjson.Get(text, "metadata").IsObject() {
		text = "Exit code: " + gjson.Get(text, "metadata.exit_code").String() + "\n" + output
	}
	r.addEntry(Result, text)
	if c == nil {
		return
	}
	if process != "" {
		r.setID("process "+process, c)
	}
	if c.Run == "" && strings.HasPrefix(text, "apply_patch verification failed") {
		outcome = Failed
	}
	r.setOutcome(c, outcome, code, strings.TrimPrefix(earlier, "\n")+output)
	if outcome == Interrupted {
		r.State = Stopped
	}
}

// codexOutcome reads the headers alone, since a program can print the same words below them.
func codexOutcome(text string) (outcome Outcome, code int, output, process string) {
	if startsWithAny(text, "Command blocked by PreToolUse hook", "Tool call blocked by PreToolUse hook") {
		return Refused, 0, text, ""
	}
	header, output, status := splitCodexResult(text)
	code = atoi(status)
	switch running := codexRunning.FindStringSubmatch(header); {
	case code == 124 && strings.HasPrefix(output, "command timed out"):
		return TimedOut, code, output, ""
	case status != "":
		return outcomeOf(code), code, output, ""
	case running != nil:
		return Unknown, 0, output, running[1]
	case codexAborted.MatchString(header) || strings.Contains(header, "aborted by user"):
		return Interrupted, 0, output, ""
	case codexRefused.MatchString(header):
		return Refused, 0, output, ""
	}
	return Unknown, 0, output, ""
}

// splitCodexResult takes apart a result in JSON or in plain text. status is empty if it gives no exit status.
func splitCodexResult(text string) (header, output, status string) {
	if strings.HasPrefix(text, "{") {
		if code := gjson.Get(text, "metadata.exit_code"); code.Type == gjson.Number {
			status = code.Raw
		}
		return "", gjson.Get(text, "output").Str, status
	}
	header = text
	output = text
	if at := codexOutput.FindStringIndex(text); at != nil {
		header = text[:at[0]]
		output = text[at[1]:]
	}
	if exit := codexExit.FindStringSubmatch(header); exit != nil {
		status = exit[1]
	}
	return header, output, status
}

// item reads a record that newer versions write. It takes precedence over the call's own output.
func (r codexReader) item(item gjson.Result) {
	switch strings.ToLower(strings.ReplaceAll(item.Get("type").Str, "_", "")) {
	case "usermessage":
		r.userMessage(item.Get("content"))
	case "agentmessage":
		r.agentMessage(textOf(item.Get("content")))
	case "plan":
		r.proposePlan(item.Get("text").Str)
	case "filechange":
		status := item.Get("status").Str
		if status != "failed" && status != "declined" && r.byID[item.Get("id").Str] == nil {
			r.addEdit("", slices.Collect(maps.Keys(item.Get("changes").Map()))...)
		}
	case "commandexecution":
		r.execution(item)
	}
}

func (r codexReader) execution(item gjson.Result) {
	id := item.Get("id").Str
	run := script(item.Get("command"))
	output := cmp.Or(item.Get("aggregated_output").Str, item.Get("stdout").Str+item.Get("stderr").Str)
	c := cmp.Or(r.byID[id], r.findUnreported(run))
	if c == nil {
		c = r.addCommand(id, run, strings.TrimPrefix(item.Get("cwd").Str, "file://"))
		r.addEntry(Result, output)
	}
	var outcome Outcome
	code := item.Get("exit_code")
	switch status := strings.ToLower(item.Get("status").Str); {
	case status == "declined":
		outcome = Refused
	case status == "failed":
		outcome = Failed
	case code.Type == gjson.Number:
		outcome = outcomeOf(int(code.Int()))
	default:
		return
	}
	r.setOutcome(c, outcome, int(code.Int()), cmp.Or(output, c.Output))
	c.final = true
}

// findUnreported finds the latest call of a command, if no item has reported it yet.
func (r codexReader) findUnreported(run string) *call {
	for _, c := range slices.Backward(last(r.calls, maxRecentCalls)) {
		if c.Run == run && !c.final && (c.turn == r.turn || c.Outcome == Unknown) {
			return c
		}
	}
	return nil
}
