package transcript

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"
)

// nearby bounds the search for the call that an item reports again.
const nearby = 200

var (
	codexExit    = regexp.MustCompile(`(?m)^(?:Exit code:|Process exited with code) (-?\d+)\s*$`)
	codexRunning = regexp.MustCompile(`(?m)^Process running with session ID (\d+)`)
	codexOutput  = regexp.MustCompile(`(?m)^Output:(?:\r?\n|$)`)
	codexAborted = regexp.MustCompile(`^(?:Wall time: .*\n)?aborted\b`)
	codexRefused = regexp.MustCompile(`^[^\n]*(?:rejected|blocked by policy)`)
	scriptedRun  = regexp.MustCompile(`tools\.exec_command\(\s*\{[^{}]*?\bcmd"?\s*:\s*("(?:[^"\\]|\\.)*"|'[^']*'|` + "`[^`]*`)")
	injected     = regexp.MustCompile(`^\s*(?:# AGENTS\.md instructions|<(?:environment_context|user_instructions|user_shell_command|skill|subagent_notification|INSTRUCTIONS|permissions)\b)`)
)

type codexReader struct {
	*log
	polls map[string]*call // by the id of the write_stdin call
}

func readCodex(ctx context.Context, l *log) error {
	r := codexReader{l, map[string]*call{}}
	facts, err := eachRecord(ctx, l.Path, func(record gjson.Result) bool {
		payload := record.Get("payload")
		switch kind := record.Get("type").Str; kind {
		case "session_meta", "turn_context":
			r.at(record.Get("timestamp"), payload.Get("cwd"), payload.Get("git.branch"))
		case "response_item", "event_msg":
			r.at(record.Get("timestamp"), gjson.Result{}, gjson.Result{})
			r.read(payload)
		case "compacted":
			r.step(Note, payload.Get("message").Str)
		}
		return true
	})
	l.Skipped, l.SHA256 = facts.skipped, facts.sha256
	return err
}

func (r codexReader) read(p gjson.Result) {
	id := p.Get("call_id").Str
	switch p.Get("type").Str {
	case "message":
		r.message(p)
	case "user_message":
		r.say(Request, p.Get("message").Str)
	case "agent_message":
		r.say(Message, p.Get("message").Str)
	case "function_call":
		r.call(id, p.Get("name").Str, gjson.Parse(p.Get("arguments").String()))
	case "local_shell_call":
		r.call(id, "shell", p.Get("action"))
	case "custom_tool_call":
		r.customCall(id, p.Get("name").Str, p.Get("input").Str)
	case "function_call_output", "custom_tool_call_output":
		r.result(id, textOf(p.Get("output")))
	case "item_completed":
		r.item(p.Get("item"))
	case "task_started", "turn_started":
		r.State = Unfinished
	case "task_complete", "turn_complete":
		if r.State != Stopped {
			r.finish()
		}
	case "turn_aborted":
		r.step(Interrupt, "The turn was aborted: "+p.Get("reason").Str)
	case "error":
		r.step(Interrupt, "The agent's service gave an error: "+p.Get("message").Str)
	case "thread_rolled_back":
		r.rollBack(int(p.Get("num_turns").Int()))
	}
}

func (r codexReader) message(p gjson.Result) {
	switch p.Get("role").Str {
	case "assistant":
		r.say(Message, textOf(p.Get("content")))
		if p.Get("phase").Str != "commentary" {
			r.finish()
		}
	case "user":
		var said []string
		for _, block := range p.Get("content").Array() {
			switch text := cmp.Or(block.Str, block.Get("text").Str); {
			case startsWithAny(text, "<turn_aborted>"):
				r.step(Interrupt, text)
			case injected.MatchString(text):
				r.step(Note, text)
			case text != "":
				said = append(said, text)
			}
		}
		r.say(Request, strings.Join(said, "\n"))
	}
}

// say records a message once, though it is saved both as an item and as an event.
func (r codexReader) say(kind Kind, text string) {
	if r.LastStep.Kind != kind || r.LastStep.Text != text {
		r.step(kind, text)
	}
}

func (r codexReader) rollBack(turns int) {
	turns = min(max(turns, 0), r.turn)
	r.turn -= turns
	r.Later = r.Later[:max(len(r.Later)-turns, 0)]
	for _, c := range r.calls {
		c.aside = c.aside || c.turn > r.turn
	}
	r.step(Note, "The user took back the last requests.")
}

func (r codexReader) call(id, name string, args gjson.Result) {
	switch name {
	case "shell", "container.exec", "shell_command", "exec_command":
		if r.byID[id] == nil {
			r.command(id, cmp.Or(args.Get("cmd").Str, script(args.Get("command"))), cmp.Or(args.Get("workdir").Str, args.Get("working_directory").Str))
		}
		return
	case "apply_patch":
		r.edit(id, patchedFiles(args.Get("input").Str)...)
	case "write_stdin":
		if c := r.byID["process "+args.Get("session_id").String()]; c != nil && len(r.polls) < nearby {
			r.polls[strings.Clone(id)] = c
		}
	case "update_plan":
		r.plan(args.Get("plan"), "step")
	}
	r.step(Tool, describe(name, args))
}

func (r codexReader) customCall(id, name, input string) {
	r.step(Tool, name+"\n"+input)
	if name == "apply_patch" {
		r.edit(id, patchedFiles(input)...)
	}
	if name != "exec" {
		return
	}
	if strings.Contains(input, "tools.apply_patch") {
		r.edit("", patchedFiles(strings.ReplaceAll(input, `\n`, "\n"))...)
	}
	// A script prints what it likes, so these have no outcome until an item gives one.
	for _, match := range scriptedRun.FindAllStringSubmatch(input, nearby) {
		r.command("", cmp.Or(gjson.Parse(match[1]).Str, match[1][1:len(match[1])-1]), "")
	}
}

// script gives a command that is a string, or a list of words, as one would type it.
func script(command gjson.Result) string {
	words := command.Array()
	if !command.IsArray() {
		return command.Str
	}
	if len(words) == 3 && strings.HasSuffix(path.Base(words[0].Str), "sh") && (words[1].Str == "-lc" || words[1].Str == "-c") {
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
	c, earlier := r.byID[id], ""
	if polled := r.polls[id]; polled != nil {
		c, earlier = polled, polled.Output+"\n"
		delete(r.polls, id)
	}
	outcome, code, output, process := codexOutcome(text)
	if gjson.Get(text, "metadata").IsObject() {
		text = "Exit code: " + gjson.Get(text, "metadata.exit_code").String() + "\n" + output
	}
	r.step(Result, text)
	if c == nil {
		return
	}
	if process != "" {
		r.alias("process "+process, c)
	}
	if c.Run == "" && strings.HasPrefix(text, "apply_patch verification failed") {
		outcome = Failed
	}
	r.settle(c, outcome, code, strings.TrimPrefix(earlier, "\n")+output)
	if outcome == Interrupted {
		r.State = Stopped
	}
}

// codexOutcome reads the headers alone, since a program can print the same words below them.
func codexOutcome(text string) (outcome Outcome, code int, output, process string) {
	header, output := text, text
	if at := codexOutput.FindStringIndex(text); at != nil {
		header, output = text[:at[0]], text[at[1]:]
	}
	exit := codexExit.FindStringSubmatch(header)
	if strings.HasPrefix(text, "{") {
		header, output, exit = "", gjson.Get(text, "output").Str, nil
		if status := gjson.Get(text, "metadata.exit_code"); status.Type == gjson.Number {
			exit = []string{"", status.Raw}
		}
	}
	switch running := codexRunning.FindStringSubmatch(header); {
	case exit != nil && number(exit[1]) == 124 && strings.HasPrefix(output, "command timed out"):
		return TimedOut, 124, output, ""
	case exit != nil:
		return exited(number(exit[1])), number(exit[1]), output, ""
	case running != nil:
		return Unknown, 0, output, running[1]
	case codexAborted.MatchString(header) || strings.Contains(header, "aborted by user"):
		return Interrupted, 0, output, ""
	case codexRefused.MatchString(header):
		return Refused, 0, output, ""
	}
	return Unknown, 0, output, ""
}

// item reads the record of newer versions, which outranks the call's own output.
func (r codexReader) item(item gjson.Result) {
	switch strings.ToLower(strings.ReplaceAll(item.Get("type").Str, "_", "")) {
	case "usermessage":
		r.say(Request, textOf(item.Get("content")))
	case "agentmessage":
		r.say(Message, textOf(item.Get("content")))
	case "filechange":
		if status := item.Get("status").Str; status != "failed" && status != "declined" && r.byID[item.Get("id").Str] == nil {
			var files []string
			for file := range item.Get("changes").Map() {
				files = append(files, file)
			}
			r.edit("", files...)
		}
	case "commandexecution":
		r.execution(item)
	}
}

func (r codexReader) execution(item gjson.Result) {
	id, run := item.Get("id").Str, script(item.Get("command"))
	output := cmp.Or(item.Get("aggregated_output").Str, item.Get("stdout").Str+item.Get("stderr").Str)
	c := cmp.Or(r.byID[id], r.unconfirmed(run))
	if c == nil {
		c = r.command(id, run, strings.TrimPrefix(item.Get("cwd").Str, "file://"))
		r.step(Result, output)
	}
	var outcome Outcome
	code := item.Get("exit_code")
	switch status := strings.ToLower(item.Get("status").Str); {
	case status == "declined":
		outcome = Refused
	case status == "failed":
		outcome = Failed
	case code.Type == gjson.Number:
		outcome = exited(int(code.Int()))
	default:
		return
	}
	r.settle(c, outcome, int(code.Int()), cmp.Or(output, c.Output))
	c.final = true
}

// unconfirmed finds the latest call of a command, if no item has reported it yet.
func (r codexReader) unconfirmed(run string) *call {
	for _, c := range slices.Backward(r.calls[max(len(r.calls)-nearby, 0):]) {
		if c.Run == run && !c.final && (c.turn == r.turn || c.Outcome == Unknown) {
			return c
		}
	}
	return nil
}
