package transcript

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func callWith(id, tool, input string) string {
	return fmt.Sprintf(`{"type":"assistant","message":{"content":[{"type":"tool_use","id":%q,"name":%q,"input":%s}]}}`,
		id, tool, input)
}

func answerWith(id, details string) string {
	return with(`"toolUseResult":`+details, answer(id, false, "ok"))
}

func say(text string) string { return `{"type":"assistant","message":{"content":` + quote(text) + `}}` }

func refuse(id, reason string) string {
	return answer(id, true, "The user doesn't want to proceed. To tell you how to proceed, the user said:\n"+reason)
}

func codexSays(role, text string) string {
	return payload("response_item", fmt.Sprintf(`"type":"message","role":%q,"content":[{"text":%s}]`, role, quote(text)))
}

func queue(operation, text string) string {
	return fmt.Sprintf(`{"type":"queue-operation","operation":%q,"content":%q}`, operation, text)
}

// dialogue puts on one line what a session kept besides its task and its commands.
func dialogue(s Session) string {
	var parts []string
	add := func(label, text string) {
		if text != "" {
			parts = append(parts, label+text)
		}
	}
	for _, reply := range s.Replies {
		add("asked ", reply.Question)
		add("refused ", reply.Refused)
		add("user ", reply.Text)
	}
	for _, todo := range s.Todos {
		add(todo.Status+" ", strings.TrimSpace(todo.Title+" "+todo.Details))
	}
	add("approved ", s.Plan)
	add("proposed ", s.ProposedPlan)
	add("said ", s.LastMessage)
	add("error ", s.ServiceError)
	return strings.Join(append(parts, string(s.State)), "; ")
}

func TestClaudeDialogue(t *testing.T) {
	propose := func(id, text string) string { return use(id, "ExitPlanMode", "plan", text) }
	question := callWith("q", "AskUserQuestion", `{"questions":[{"question":"Round how?"}]}`)
	limit := with(`"isApiErrorMessage":true`, say("You've hit your limit"))
	delivered := func(fields string) string {
		return `{"type":"attachment","attachment":{"type":"queued_command",` + fields + `}}`
	}
	for want, lines := range map[string][]string{
		"approved A; unfinished":        {propose("1", "A"), answer("1", false, "User has approved your plan.")},
		"approved A edited; unfinished": {propose("1", "A"), answerWith("1", `{"plan":"A edited"}`)},
		"approved B; unfinished":        {propose("1", "A"), answer("1", false, "Yes\n## Approved Plan (edited):\nB")},
		"approved A; proposed B; unfinished": {
			propose("1", "A"), answerWith("1", `{"plan":null}`), propose("2", "B"),
		},
		"proposed C; unfinished": {
			callWith("w", "Write", `{"file_path":"/me/.claude/plans/p.md","content":"C"}`),
			callWith("1", "ExitPlanMode", `{}`),
		},
		"user Implement the following plan:\n\nD; approved D; unfinished": {ask("Implement the following plan:\n\nD")},
		"refused a plan that it proposed; user No floats; unfinished":     {propose("1", "A"), refuse("1", "No floats")},
		"refused $ rm x; user Keep x; unfinished":                         {bash("1", "rm x"), refuse("1", "Keep x")},
		"asked Round how?; user Down\nas banks do; unfinished": {
			question, answerWith("q", `{"answers":{"Round how?":"Down"},"annotations":{"Round how?":{"notes":"as banks do"}}}`),
		},
		"asked Round how?; user Up; unfinished": {question, answer("q", false, "Up")},
		"unfinished": {
			question, answerWith("q", `{"answers":{"Round how?":"Down"},"afkTimeoutMs":60000}`),
			with(`"isSidechain":true`, propose("1", "A")), with(`"isSidechain":true`, answer("1", false, "")),
		},
		"asked Cents?; user Yes; said Hm.\n\nCents?; unfinished": {say("Hm.\n\nCents?"), ask("Yes")},
		"completed Parse; pending Print in cents; unfinished": {
			use("1", "TaskCreate", "subject", "Parse"), answerWith("1", `{"task":{"id":"4"}}`),
			callWith("2", "TaskCreate", `{"subject":"Print","description":"in cents"}`), answer("2", false, "Task #5 created"),
			use("3", "TaskCreate", "subject", "Drop"), answerWith("3", `{"task":{"id":"6"}}`),
			callWith("4", "TaskUpdate", `{"taskId":"4","status":"completed"}`), answerWith("4", `{"success":true}`),
			callWith("5", "TaskUpdate", `{"taskId":"5","status":"completed"}`), answerWith("5", `{"success":false}`),
			callWith("6", "TaskUpdate", `{"taskId":"6","status":"deleted"}`), answer("6", false, ""),
		},
		"pending Old; unfinished": {
			callWith("1", "TaskList", `{}`), answerWith("1", `{"tasks":[{"id":"1","subject":"Old","status":"pending"}]}`),
		},
		"said Half done; error You've hit your limit; interrupted": {say("Half done"), limit},
		"user Go on; said Done; finished":                          {limit, ask("Go on"), say("Done")},
		"said All pass; unfinished":                                {say("All pass"), ask("Stop hook feedback:\nNo")},
		"user Also VAT; user And tips; unfinished": {
			queue("enqueue", "Also VAT"), queue("remove", ""), delivered(`"prompt":"Also VAT"`),
			delivered(`"prompt":"Hello","origin":{"kind":"peer"}`), queue("enqueue", "And tips"),
		},
	} {
		if got := dialogue(read(t, append([]string{ask("go")}, lines...)...)); got != want {
			t.Errorf("\n got %q\nwant %q", got, want)
		}
	}
}

func TestCodexDialogue(t *testing.T) {
	const proposal = "<proposed_plan>\nA\n</proposed_plan>"
	complete := func(failure string) string { return payload("event_msg", `"type":"task_complete","error":`+failure) }
	planItem := payload("event_msg", `"type":"item_completed","item":{"type":"Plan","text":"B"}`)
	accept := codexSays("user", "Implement the plan.")
	for want, lines := range map[string][]string{
		"said Half done; error Usage limit; interrupted": {
			codexSays("assistant", "Half done"), complete(`{"message":"Usage limit"}`),
		},
		"user Go on; finished":                             {complete(`{"message":"Usage limit"}`), codexSays("user", "Go on"), complete("null")},
		"proposed A; said " + proposal + "; finished":      {codexSays("assistant", proposal)},
		"user Implement the plan.; approved B; unfinished": {planItem, accept},
		"unfinished": {planItem, accept, payload("event_msg", `"type":"thread_rolled_back","num_turns":1`)},
		"asked Round how?; user Down\nalways; asked Key?; user REDACTED; unfinished": {
			function("1", "request_user_input",
				`{"questions":[{"id":"r","question":"Round how?"},{"id":"k","question":"Key?","isSecret":true}]}`),
			output("1", `{"answers":{"k":{"answers":["abc"]},"r":{"answers":["Down","user_note: always"]}}}`),
		},
		"said All pass; unfinished": {
			codexSays("assistant", "All pass"), codexSays("developer", "The rules"),
			codexSays("user", `<hook_prompt hook_run_id="1">No</hook_prompt>`),
		},
	} {
		if got := dialogue(read(t, append([]string{codexSays("user", "go")}, lines...)...)); got != want {
			t.Errorf("\n got %q\nwant %q", got, want)
		}
	}
}

func TestRequestsDoNotPushOutAnswers(t *testing.T) {
	s := read(t, slices.Concat([]string{ask("go"), say("Cents?"), ask("Yes")}, slices.Repeat([]string{ask("on")}, 12))...)
	if len(s.Replies) != 11 || s.Replies[0].Text != "Yes" || s.OmittedReplies != 2 {
		t.Errorf("kept %v, omitted %d", s.Replies, s.OmittedReplies)
	}
}

func TestCommandThatAHookRefusedNeverRan(t *testing.T) {
	for _, lines := range [][]string{
		{bash("1", "a"), answer("1", true, "PreToolUse:Bash hook error: no")},
		{bash("1", "a"), with(`"toolDenialKind":"permission-rule"`, answer("1", true, "no"))},
		{function("1", "exec_command", `{"cmd":"a"}`), output("1", "Command blocked by PreToolUse hook: no\nExit code: 0")},
	} {
		if got := brief(read(t, lines...)); got != "a: refused 0; unfinished" {
			t.Errorf("%s: got %s", lines[1], got)
		}
	}
}

func TestALimitIsKnownByAnyOfItsMarks(t *testing.T) {
	const banner = "You've hit your limit"
	synthetic := func(text string) string {
		return `{"type":"assistant","message":{"model":"<synthetic>","content":` + quote(text) + `}}`
	}
	for record, want := range map[string]string{
		with(`"error":"rate_limit"`, say(banner)): "said Half done.; error " + banner + "; interrupted",
		synthetic(banner):                         "said Half done.; error " + banner + "; interrupted",
		synthetic("No response requested."):       "said Half done.; finished",
		say("I raised the limit."):                "said I raised the limit.; finished",
	} {
		if got := dialogue(read(t, ask("Fix it"), say("Half done."), record)); got != want {
			t.Errorf("%s: got %q, want %q", record, got, want)
		}
	}
}

func TestAnAnswerThatIsOnlyInTheResultsTextIsKept(t *testing.T) {
	question := callWith("q", "AskUserQuestion", `{"questions":[{"question":"Round how?"}]}`)
	result := with(`"toolUseResult":{"questions":[]}`, answer("q", false, "Down"))
	if got := dialogue(read(t, ask("Fix it"), question, result)); got != "asked Round how?; user Down; unfinished" {
		t.Errorf("got %q", got)
	}
}
