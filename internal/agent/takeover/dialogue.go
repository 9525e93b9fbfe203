package takeover

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/agent/transcript"
	"github.com/handoff-gate/handoff/internal/words"
)

// planText is far more than most plans need: the steps that are left to do are at the end.
const planText = 60_000

// printTask prints what the user asked for, answered and refused.
func printTask(p *pager, s transcript.Session) {
	p.printf("\n## Task\n")
	if s.Task == "" {
		p.printf("The transcript holds no request.")
	}
	p.quote("", excerpt(withoutPlans(s.Task, s), longText))
	if s.OmittedReplies > 0 {
		p.printf("\nThis leaves out %s of the user's. Add --full to see all of them.",
			words.Count(s.OmittedReplies, "earlier message"))
	}
	for _, reply := range s.Replies {
		heading := "\nLater, the user said:"
		switch {
		case reply.Question != "":
			p.quote("\nThe agent asked:", excerpt(withoutPlans(reply.Question, s), shortText))
			heading = "The user answered:"
		case reply.Refused != "":
			p.quote("\nThe user refused:", excerpt(reply.Refused, shortText))
			heading = "The user's reason:"
		}
		if reply.Text != "" {
			p.quote(heading, excerpt(withoutPlans(reply.Text, s), longText/3))
		}
	}
}

func printPlans(p *pager, s transcript.Session) {
	if len(s.Todos) > 0 {
		p.printf("\n## Its to-do list\n")
	}
	for _, todo := range s.Todos {
		text := excerpt("["+todo.Status+"] "+todo.Title, shortText)
		if todo.Status != "completed" && todo.Details != "" && todo.Details != todo.Title {
			text += "\n  " + strings.ReplaceAll(excerpt(todo.Details, shortText), "\n", "\n  ")
		}
		p.quote("", text)
	}
	if s.Plan != "" {
		p.quote("\n## The plan that the user approved\n", excerpt(s.Plan, planText))
	}
	if s.ProposedPlan != "" {
		p.quote("\n## A plan that it proposed\n\nThe transcript records no approval of this plan.",
			excerpt(s.ProposedPlan, planText))
	}
}

// withoutPlans shortens a text that repeats a plan, since plans are printed whole.
func withoutPlans(text string, s transcript.Session) string {
	for _, plan := range []string{s.ProposedPlan, s.Plan} {
		if len(plan) > shortText {
			text = strings.Replace(text, plan, "[the plan, which is printed below]", 1)
		}
	}
	return text
}
