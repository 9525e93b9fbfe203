package brief

import (
	"slices"

	"github.com/handoff-gate/handoff/comments"
)

// carried lists a field of the newest handoff that gives it. A reply seldom repeats what still holds.
func (s *state) carried(label string, field func(*comments.Handoff) []string) []string {
	if items := field(&s.said); len(items) > 0 {
		return each(label, items)
	}
	for _, h := range s.earlier {
		lines := withoutEmpty(each(label, field(h)))
		for i := range lines {
			lines[i] += " (from an earlier handoff)"
		}
		if len(lines) > 0 {
			return lines
		}
	}
	return nil
}

func (s *state) objective() []string {
	return slices.Concat(
		s.carried("", func(h *comments.Handoff) []string { return withoutEmpty([]string{h.Objective}) }),
		s.carried("Accepted when: ", func(h *comments.Handoff) []string { return h.Acceptance }))
}

// guidance is what the senders want the next agent to know.
func (s *state) guidance() []string {
	return slices.Concat(
		s.carried("Asks: ", func(h *comments.Handoff) []string { return h.Instructions }),
		s.carried("Risk: ", func(h *comments.Handoff) []string { return h.Risks }),
		s.carried("Open question: ", func(h *comments.Handoff) []string { return h.OpenQuestions }),
		s.carried("Assumes: ", func(h *comments.Handoff) []string { return h.Assumptions }),
		each("Left out on purpose: ", s.said.Omitted),
		each("See (not checked): ", references(s.said.Context)))
}
