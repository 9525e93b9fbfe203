package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/handoff-gate/handoff/internal/agent/guard"
	"github.com/handoff-gate/handoff/internal/agent/transcript"
)

// The agents whose events are known.
const (
	Claude  = transcript.Claude
	Codex   = transcript.Codex
	Copilot = "copilot"
	Cursor  = "cursor"
)

// Agents lists them.
var Agents = []string{Claude, Codex, Copilot, Cursor}

// maxEventBytes leaves room for the whole file that a step writes.
const maxEventBytes = 64 << 20

type eventKind int

const (
	ignored eventKind = iota
	starting
	beforeStep
	// replied brings Cursor's message, which its stop lacks.
	replied
	stopping
	// ending is any moment after which the agent may remember nothing.
	ending
)

// eventKinds has the names in lower case, since Cursor starts them with a small letter.
var eventKinds = map[string]eventKind{
	"sessionstart": starting, "pretooluse": beforeStep, "afteragentresponse": replied, "stop": stopping,
	"precompact": ending, "stopfailure": ending, "sessionend": ending,
}

// An event is what any of the agents sends, in one form.
type event struct {
	kind                                  eventKind
	agent, name, session, dir, transcript string
	step                                  guard.Step
	// message is the agent's last, and isNewTurn is set at the first stop after a request.
	message   string
	isNewTurn bool
	// isCompacted is set when a session starts again from its summary.
	isCompacted bool
	// sentAt is zero unless the agent says.
	sentAt time.Time
}

func readEvent(in io.Reader, agent string) (event, error) {
	if agent != "" && !slices.Contains(Agents, agent) {
		return event{}, fmt.Errorf("unknown agent %q: use one of %s", agent, strings.Join(Agents, ", "))
	}
	data, err := io.ReadAll(transform.NewReader(io.LimitReader(in, maxEventBytes), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return event{}, fmt.Errorf("read the event: %w", err)
	}
	fields := gjson.ParseBytes(data).Map()
	name := fields["hook_event_name"].Str
	if name == "" || !gjson.ValidBytes(data) {
		return event{}, errors.New("standard input must be an agent's event: JSON of at most 64 MiB, with hook_event_name")
	}
	if agent == "" && fields["cursor_version"].Exists() {
		agent = Cursor
	}
	e := event{
		kind: eventKinds[strings.ToLower(name)], agent: agent, name: name,
		session:     cmp.Or(fields["conversation_id"].Str, fields["session_id"].Str),
		transcript:  fields["transcript_path"].Str,
		message:     cmp.Or(fields["last_assistant_message"].Str, fields["text"].Str),
		isNewTurn:   fields["stop_hook_active"].Type == gjson.False || fields["loop_count"].Raw == "0",
		isCompacted: fields["source"].Str == "compact",
		sentAt:      fields["timestamp"].Time(),
	}
	// Cursor also reports a turn that broke off as a stop.
	if status := fields["status"].Str; e.kind == stopping && (status == "aborted" || status == "error") {
		e.kind = ending
	}
	e.dir, err = filepath.Abs(cmp.Or(fields["cwd"].Str, fields["workspace_roots"].Get("0").Str))
	if e.kind == beforeStep {
		e.step = readStep(fields["tool_name"].Str, fields["tool_input"], e.dir)
	}
	return e, err
}

// write never approves anything, so the agent's own permissions still apply.
func (e event) write(out io.Writer, a answer) error {
	if a == (answer{}) {
		return nil
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(e.reply(a))
}

// A reply has the fields of every agent. Codex refuses one that has any but its own.
type reply struct {
	Specific *specificReply `json:"hookSpecificOutput,omitempty"`
	Decision string         `json:"decision,omitempty"`
	Reason   string         `json:"reason,omitempty"`
	Notice   string         `json:"systemMessage,omitempty"`

	// Copilot reads these here.
	commonReply

	CursorContext    string `json:"additional_context,omitempty"`
	CursorPermission string `json:"permission,omitempty"`
	CursorToAgent    string `json:"agent_message,omitempty"`
	CursorToUser     string `json:"user_message,omitempty"`
	CursorFollowUp   string `json:"followup_message,omitempty"`
}

type specificReply struct {
	Event string `json:"hookEventName"`
	commonReply
}

type commonReply struct {
	Context    string `json:"additionalContext,omitempty"`
	Permission string `json:"permissionDecision,omitempty"`
	Why        string `json:"permissionDecisionReason,omitempty"`
}

func (e event) reply(a answer) reply {
	switch {
	case e.agent == Cursor && e.kind == beforeStep:
		return reply{CursorPermission: "deny", CursorToAgent: a.objection, CursorToUser: a.objection}
	case e.agent == Cursor:
		return reply{CursorContext: a.context, CursorFollowUp: a.objection}
	case e.kind == stopping && a.objection != "":
		return reply{Decision: "block", Reason: a.objection}
	case e.kind == stopping:
		return reply{Notice: a.notice}
	}
	common := commonReply{Context: a.context}
	if a.objection != "" {
		common = commonReply{Permission: "deny", Why: a.objection}
	}
	r := reply{Specific: &specificReply{e.name, common}}
	if e.agent == Copilot { // VS Code reads the same file, and takes Claude Code's form
		r.commonReply = common
	}
	return r
}
