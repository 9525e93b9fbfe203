package demo

import (
	"context"
	"fmt"
	"strings"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

// verdict waits for the gate, shows it as GitHub has it, and requires that it blocks with
// the finding, or passes if that is empty.
func (s *story) verdict(ctx context.Context, pull *fakehub.Pull, finding string) error {
	var gate, rerun fakehub.CheckRun
	err := s.hub.Wait(ctx, func() bool {
		gate, _ = pull.Gate()
		rerun, _ = pull.CheckRun(fakehub.GateName + " / tests")
		return gate.Conclusion != "" && (rerun.ID == 0 || rerun.Conclusion != "")
	})
	if err != nil {
		return fmt.Errorf("wait for the gate on #%d: %w", pull.Number, err)
	}
	allowed := pull.CanMerge()

	s.say("  Pull request #%d at %.7s", pull.Number, gate.HeadSHA)
	for _, run := range []fakehub.CheckRun{rerun, gate} {
		if run.ID != 0 {
			s.say("  %s %-16s %s", mark(run.Passes()), run.Name, run.Title)
		}
	}
	if !allowed {
		findings, _, _ := strings.Cut(gate.Summary, "\n\n| Check |")
		s.quote(strings.NewReplacer("**", "", "```text\n", "    ", "\n```", "").Replace(findings))
	}
	s.say("  %s The merge is %s.", mark(allowed), map[bool]string{true: "allowed", false: "blocked"}[allowed])

	if allowed != (finding == "") || !strings.Contains(gate.Summary, finding) {
		return fmt.Errorf("the gate on #%d is not as expected: %s, %q", pull.Number, gate.Conclusion, gate.Title)
	}
	return nil
}

func mark(good bool) string {
	if good {
		return "✓"
	}
	return "✗"
}

func (s *story) say(format string, args ...any) { fmt.Fprintf(s.out, format+"\n", args...) }

func (s *story) heading(title string) { s.say("\n%s\n%s", title, strings.Repeat("─", len(title))) }

func (s *story) quote(text string) {
	s.say("")
	for line := range strings.Lines(strings.TrimSpace(text)) {
		s.say("    │ %s", strings.TrimRight(line, "\n"))
	}
	s.say("")
}
