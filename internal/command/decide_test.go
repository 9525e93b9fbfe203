package command

import (
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
)

func TestDecide(t *testing.T) {
	const head, review, failure = "abcdef0123456", "1111111", "2222222"
	author := github.Account{ID: 1, Login: "author"}
	other := github.Account{ID: 2, Login: "other"}
	bot := github.Account{ID: 3, Login: "helper[bot]"}
	writer := Sender{Role: github.Writer, MayHandOff: true, MayApprove: true}
	admin := Sender{Role: github.Admin, MayHandOff: true, MayApprove: true}
	evidence := &gather.Evidence{
		Policy: config.DefaultPolicy(),
		Facts:  checks.Facts{Pull: checks.Pull{Head: head, Author: gather.Account(author)}},
	}
	verdict := checks.Verdict{Commit: head, Outcome: checks.Fail, Findings: []checks.Finding{
		{ID: failure, Level: checks.LevelFail},
		{ID: review, Level: checks.LevelReview},
	}}
	for _, c := range []struct {
		text   string
		by     github.Account
		sender Sender
		// lifts is the ids that the answer covers, and reply is part of its reply.
		lifts, reply string
	}{
		{"approve " + review, other, writer, review, ""},
		{"approve " + review, other, Sender{}, "", "it takes write access"},
		{"approve " + review, author, admin, "", "must use the button"},
		{"approve " + review, bot, admin, "", "not a bot"},
		{"approve " + failure, other, admin, "", "is a failure"},
		{"approve `" + review + "`, 3333333", other, writer, review, "the other ids were approved"},
		{"approve", other, writer, "", "name the ids"},
		{"override abcdef0 urgent", other, admin, failure + " " + review, ""},
		{"override abcdef0 urgent", other, writer, "", "it takes an admin"},
		{"override abcdef0", other, admin, "", "give a reason"},
		{"override 0000000 urgent", other, admin, "", "is not the head"},
		{"run abcdef0", other, writer, "", "already run without approval"},
		{"K3Y0F5OMEK1ND", other, writer, "", "Unknown command. "},
		{"aprove", other, writer, "", "Unknown command `aprove`."},
	} {
		request := new(Log).Requests([]github.Comment{{ID: 1, Author: c.by, Body: "/handoff " + c.text}})[0]
		answer := Decide(request, c.sender, evidence, verdict)
		var lifts []string
		for _, approval := range answer.Approvals {
			lifts = append(lifts, approval.Findings...)
		}
		replyFits := strings.Contains(answer.Reply, c.reply) && (answer.Reply == "") == (c.reply == "")
		if strings.Join(lifts, " ") != c.lifts || !replyFits {
			t.Errorf("%s by %s: the answer is %+v", c.text, c.by.Login, answer)
		}
	}
}
