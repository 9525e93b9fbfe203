package hook

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/handoff-gate/handoff/internal/agent/transcript"
	"github.com/handoff-gate/handoff/internal/secret"
)

// Copilot writes its transcript a moment after each event.
const (
	copilotDelay = 2 * time.Second
	copilotPause = 25 * time.Millisecond
)

// keepMessage is for Cursor, whose stop comes without one.
func (c call) keepMessage() error {
	s := c.loadSession()
	s.Message = secret.ConcealCommand(c.message)
	return c.saveSession(s)
}

// lastMessage finds what the agent said before it stopped.
func (c call) lastMessage(ctx context.Context, s session) (string, error) {
	switch {
	case c.message != "":
		return c.message, nil
	case c.agent == Cursor:
		return s.Message, nil
	case c.transcript == "":
		return "", nil
	case c.agent == Copilot:
		return lastCopilotMessage(c.transcript, c.sentAt)
	}
	t, err := transcript.Read(ctx, c.transcript)
	return t.LastMessage, err
}

func lastCopilotMessage(path string, stoppedAt time.Time) (string, error) {
	lines, err := readLines(path)
	isBehind := func() bool { return gjson.Get(lines[len(lines)-1], "timestamp").Time().Before(stoppedAt) }
	for deadline := time.Now().Add(copilotDelay); isBehind() && time.Now().Before(deadline); {
		time.Sleep(copilotPause)
		lines, err = readLines(path)
	}
	if err != nil {
		return "", err
	}
	for _, line := range slices.Backward(lines) {
		if gjson.Get(line, "type").Str == "assistant.message" {
			return gjson.Get(line, "data.content").Str, nil
		}
	}
	return "", errors.New("the transcript holds no message of Copilot's")
}

// readLines gives at least one line, even with an error.
func readLines(path string) ([]string, error) {
	data, err := os.ReadFile(path)
	return strings.Split(strings.TrimSpace(string(data)), "\n"), err
}
