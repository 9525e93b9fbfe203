package main

import (
	"context"
	"io"
	"strings"
	"testing"
)

func TestEachQuestionTakesOneLine(t *testing.T) {
	p := newPrompter(strings.NewReader(" Yes\r\n\nyes please\ny"), io.Discard)
	for i, want := range []bool{true, false, false, true, false} {
		if got := p.invite(t.Context(), "Press it."); got != want {
			t.Errorf("answer %d is taken for %t", i, got)
		}
	}
}

func TestNoQuestionFollowsAnUnansweredOne(t *testing.T) {
	in, keyboard := io.Pipe()
	defer keyboard.Close()
	var out strings.Builder
	p := newPrompter(in, &out)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if p.invite(ended, "First") || p.invite(t.Context(), "Second") || strings.Contains(out.String(), "Second") {
		t.Errorf("it asked:\n%s", &out)
	}
}
