package transcript

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

func (r codexReader) message(payload gjson.Result) {
	switch payload.Get("role").Str {
	case "assistant":
		r.agentMessage(textOf(payload.Get("content")))
		if payload.Get("phase").Str != "commentary" {
			r.endTurn()
		}
	case "user":
		r.userMessage(payload.Get("content"))
	}
}

func (r codexReader) agentMessage(text string) {
	r.addMessageOnce(Message, text)
	if _, rest, found := strings.Cut("\n"+text, "\n<proposed_plan>"); found {
		proposed, _, _ := strings.Cut(rest, "</proposed_plan>")
		r.proposePlan(proposed)
	}
}

// userMessage tells the user's words from what the program writes in the user's name.
func (r codexReader) userMessage(content gjson.Result) {
	var said []string
	for _, block := range content.Array() {
		switch text := blockText(block); {
		case startsWithAny(text, "<turn_aborted>"):
			r.addEntry(Interrupt, text)
		case startsWithAny(text, "<hook_prompt"):
			r.addHookFeedback(text)
		case injected.MatchString(text):
			r.addEntry(Note, text)
		case text != "":
			said = append(said, text)
		}
	}
	r.addMessageOnce(Request, strings.Join(said, "\n"))
}

// addMessageOnce records a message once, though it is saved both as an item and as an event.
func (r codexReader) addMessageOnce(kind Kind, text string) {
	if r.LastStep.Kind != kind || r.LastStep.Text != text {
		r.addEntry(kind, text)
	}
}

// completeTurn reads the end of a turn, which is also where a usage limit is recorded.
func (r codexReader) completeTurn(payload gjson.Result) {
	switch failure := payload.Get("error"); {
	case failure.Get("message").Str != "":
		r.addServiceError(failure.Get("message").Str)
	case failure.String() != "":
		r.addServiceError(failure.String())
	case r.State != Stopped:
		r.endTurn()
	}
}

// addChoices reads the user's answers to request_user_input.
func (r codexReader) addChoices(input gjson.Result, result string) {
	answers := gjson.Get(result, "answers").Map()
	for _, question := range input.Get("questions").Array() {
		var chosen []string
		for _, answer := range answers[question.Get("id").Str].Get("answers").Array() {
			chosen = append(chosen, strings.TrimPrefix(answer.Str, "user_note: "))
		}
		if question.Get("isSecret").Bool() && len(chosen) > 0 {
			chosen = []string{"REDACTED"}
		}
		r.addReply(Reply{Question: question.Get("question").Str, Text: strings.Join(chosen, "\n")})
	}
}

func (r codexReader) rollBack(turns int) {
	r.turn -= min(max(turns, 0), r.turn)
	r.Replies = slices.DeleteFunc(r.Replies, func(reply Reply) bool { return reply.turn > r.turn })
	for _, p := range []*plan{&r.proposed, &r.approved} {
		if p.turn > r.turn {
			*p = plan{}
		}
	}
	for _, c := range r.calls {
		c.offThread = c.offThread || c.turn > r.turn
	}
	r.addEntry(Note, "The user took back the last requests.")
}
