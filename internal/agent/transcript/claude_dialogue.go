package transcript

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	claudeRefusal = "The user doesn't want to"
	maxQueued     = 20
)

// claudeAnswer reads the result of a call about a plan, a question or the task list.
func (r *recorder) claudeAnswer(asked openCall, text string, details gjson.Result) {
	switch asked.name {
	case "ExitPlanMode":
		if details.Get("awaitingLeaderApproval").Bool() {
			return
		}
		// The result has the plan as the user left it, which may be an edit of the proposed one.
		_, echoed, _ := strings.Cut(text, "\n## Approved Plan")
		_, echoed, _ = strings.Cut(echoed, "\n")
		r.approvePlan(cmp.Or(details.Get("plan").Str, echoed))
	case "AskUserQuestion":
		r.claudeChoices(asked.input, text, details)
	case "TaskCreate":
		id, _, _ := strings.Cut(strings.TrimPrefix(text, "Task #"), " ")
		r.updateTodo(cmp.Or(details.Get("task.id").String(), id), asked.input)
	case "TaskUpdate":
		if details.Get("success").Type != gjson.False {
			r.updateTodo(asked.input.Get("taskId").String(), asked.input)
		}
	case "TaskList":
		// Claude Code empties the list once every task is completed.
		if tasks := details.Get("tasks"); len(tasks.Array()) > 0 {
			r.setTodos(tasks, "subject")
		}
	}
}

func (r *recorder) claudeChoices(input gjson.Result, text string, details gjson.Result) {
	if details.Get("afkTimeoutMs").Exists() { // the user was away, and chose nothing
		return
	}
	notes := details.Get("annotations").Map()
	for question, answer := range details.Get("answers").ForEach {
		note := notes[question.Str].Get("notes").Str
		r.addReply(Reply{Question: question.Str, Text: strings.TrimSpace(answer.String() + "\n" + note)})
	}
	typed := details.Get("response").Str
	if !details.Get("answers").Exists() { // only the words for the model may have been saved
		typed = cmp.Or(typed, text)
	}
	r.addReply(Reply{Question: questionsIn(input), Text: typed})
}

func questionsIn(input gjson.Result) string {
	var questions []string
	for _, question := range input.Get("questions.#.question").Array() {
		questions = append(questions, question.Str)
	}
	return strings.Join(questions, "\n")
}

// claudeRefused records that the user refused a call, and why. c is nil unless it is a command or an edit.
func (r *recorder) claudeRefused(asked openCall, c *call, text string) {
	_, reason, _ := strings.Cut(text, "the user said:")
	reply := Reply{Text: strings.TrimSpace(reason), Refused: "a tool call"}
	switch {
	case asked.name == "ExitPlanMode":
		r.proposed = plan{}
		reply.Refused = "a plan that it proposed"
	case reply.Text == "":
		return
	case asked.name == "AskUserQuestion":
		reply = Reply{Text: reply.Text, Question: questionsIn(asked.input)}
	case c != nil && c.Run != "":
		reply.Refused = "$ " + c.Run
	case c != nil && len(c.files) > 0:
		reply.Refused = "an edit of " + c.files[0]
	}
	r.addReply(reply)
}

// claudeDelivered reads a message that arrived during a turn. It is saved as an attachment, not as a user's line.
func (r *recorder) claudeDelivered(attachment gjson.Result) {
	text := textOf(attachment.Get("prompt"))
	if mode := attachment.Get("commandMode").Str; (mode == "" || mode == "prompt") && isRequest(attachment, text) {
		r.addEntry(Request, text)
	} else {
		r.claudeNote(text)
	}
}

func isDelivered(record gjson.Result) bool {
	return record.Get("attachment.type").Str == "queued_command"
}

// claudeQueue follows the messages that wait for the agent. A limit can end the session before it sees them.
func (r *recorder) claudeQueue(record gjson.Result) {
	text := head(textOf(record.Get("content")), maxReplyBytes)
	switch record.Get("operation").Str {
	case "enqueue":
		r.queued = append(last(r.queued, maxQueued-1), text)
	case "dequeue", "remove":
		if len(r.queued) > 0 {
			i := max(slices.Index(r.queued, text), 0)
			r.queued = slices.Delete(r.queued, i, i+1)
		}
	default:
		r.queued = nil
	}
}

// addUndelivered keeps what the user typed and the agent never saw.
func (r *recorder) addUndelivered() {
	r.offThread = ""
	for _, text := range r.queued {
		isThis := func(reply Reply) bool { return reply.Text == text }
		if isRequest(gjson.Result{}, text) && text != r.Task && !slices.ContainsFunc(r.Replies, isThis) {
			r.addReply(Reply{Text: text})
		}
	}
}
