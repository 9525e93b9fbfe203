// Package publish shows a verdict on GitHub. Plan works out the writes and does no I/O. Apply makes them.
package publish

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/command"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/report"
)

const (
	// maxOwnComments ends an exchange with a bot that answers every reply.
	maxOwnComments = 50
	// maxEarlierReruns is how many checks of earlier handoffs get check runs. With more, only the gate lists them.
	maxEarlierReruns = 3
)

// Input is a verdict, and what is already on GitHub.
type Input struct {
	Verdict  checks.Verdict
	Evidence *gather.Evidence
	Pull     github.Pull
	PageURL  string
	// Unenforced is set if the base branch does not require the gate.
	Unenforced bool
	// Silent is set if nothing may be added to the conversation. A report that is there is still kept true.
	Silent bool

	// LastGate is nil if the head has none yet.
	LastGate *Gate
	Requests []command.Request
	Answers  map[string]command.Answer
	// Notified holds the keys of the notifications that have been sent.
	Notified []string
	Rounds   Rounds
}

// Writes is everything that a verdict needs written.
type Writes struct {
	Gate    Gate
	Reruns  []github.CheckRun
	Report  ReportWrite
	Answers []AnswerWrite
	// Notification is nil if nobody is to be notified.
	Notification *Notification
	// Wake is nil unless on_block fires.
	Wake *Wake
}

// A ReportWrite brings the App's one report comment up to date.
type ReportWrite struct {
	// Body is empty if the report is right as it is. EditID is 0 if there is no report yet.
	Body   string
	EditID int64
	// Duplicates are to be deleted. GitHub may store a comment only after we have looked for it and posted it again.
	Duplicates []int64
}

// An AnswerWrite is a reaction to a comment, a reply, both or neither.
type AnswerWrite struct {
	Key     string
	ReactTo int64
	Reply   string
}

// A Signal is a label or a comment for an agent. It has neither if the comment is there already.
type Signal struct {
	Label, Comment string
}

// A Notification tells the receiver of a handoff that it has been judged.
type Notification struct {
	Key string
	Signal
}

// Plan returns the writes for a verdict.
func Plan(in Input) Writes {
	comment := report.Comment(in.Verdict)
	wake, spent := planWake(in)
	if spent {
		comment = report.WithRoundsSpent(comment, maxRounds)
	}
	writes := Writes{
		Gate:   planGate(in),
		Reruns: append(planReruns(in.Verdict), planProbes(in.Verdict)...),
		Report: planReport(in.Verdict, comment, in.Evidence.OwnComments),
	}
	if !in.Silent {
		writes.Answers = planAnswers(in)
		writes.Notification = planNotification(in)
		writes.Wake = wake
	} else if writes.Report.EditID == 0 {
		writes.Report = ReportWrite{}
	}
	return writes
}

// withOwnCheckRun keeps the writes for a verdict from growing with the thread.
func withOwnCheckRun(all []checks.Check) []checks.Check {
	current := slices.DeleteFunc(slices.Clone(all), func(check checks.Check) bool {
		return check.Source == checks.SourceHandoff && check.Claimed == "" && !check.Required
	})
	if len(all)-len(current) > maxEarlierReruns {
		return current
	}
	return all
}

func planReruns(verdict checks.Verdict) []github.CheckRun {
	var runs []github.CheckRun
	for _, check := range withOwnCheckRun(verdict.Checks) {
		neverStarted := check.Observed != "" && check.Result == nil
		if neverStarted || check.CI != "" {
			continue // the gate says why
		}
		page := report.CheckPage(check)
		run := github.CheckRun{
			Name:       GateName + " / " + page.Name,
			Conclusion: rerunConclusion(check, verdict),
			Title:      page.Title,
			Summary:    page.Summary,
			Text:       page.Text,
		}
		if run.Conclusion != github.InProgress {
			for _, mark := range page.Marks[:min(len(page.Marks), github.MaxAnnotations)] {
				run.Annotations = append(run.Annotations, annotation(mark))
			}
		}
		runs = append(runs, run)
	}
	return runs
}

func annotation(mark report.Mark) github.Annotation {
	return github.Annotation{Path: mark.Path, Line: mark.Line, Title: mark.Title, Message: mark.Message}
}

// rerunConclusion shows a failure only with the whole verdict, since a retry may still pass.
func rerunConclusion(check checks.Check, verdict checks.Verdict) string {
	switch {
	case check.Observed == checks.ObservedPassed && check.Reason == "":
		return github.Success
	case verdict.Outcome == checks.Running:
		return github.InProgress
	case check.Observed == checks.ObservedFailed:
		return github.Failure
	case verdict.Outcome == checks.Pass:
		return github.Neutral
	}
	return github.ActionRequired
}

func planReport(verdict checks.Verdict, body string, own []github.Comment) ReportWrite {
	reports := slices.DeleteFunc(slices.Clone(own), func(c github.Comment) bool {
		return !strings.HasPrefix(c.Body, report.Marker)
	})
	if len(reports) == 0 {
		if len(verdict.Pending) > 0 || verdict.WaitsFor != "" || verdict.Exempt || verdict.Group {
			return ReportWrite{}
		}
		return ReportWrite{Body: body}
	}
	write := ReportWrite{EditID: reports[0].ID}
	if strings.TrimSpace(reports[0].Body) != strings.TrimSpace(body) {
		write.Body = body
	}
	for _, duplicate := range reports[1:] {
		write.Duplicates = append(write.Duplicates, duplicate.ID)
	}
	return write
}

// planAnswers gives an accepted comment a reaction, and a refused request one line that says why.
func planAnswers(in Input) []AnswerWrite {
	var writes []AnswerWrite
	posted := len(in.Evidence.OwnComments)
	for _, request := range in.Requests {
		answer, decided := in.Answers[request.Key]
		if !decided || answer.Sent {
			continue
		}
		write := AnswerWrite{Key: request.Key}
		if answer.Accepted && request.Comment != nil {
			write.ReactTo = request.Comment.ID
		}
		if answer.Reply != "" && posted <= maxOwnComments {
			write.Reply = unlessPosted(in.Evidence.OwnComments, "reply "+request.Key, report.Line(answer.Reply))
			posted++
		}
		writes = append(writes, write)
	}
	return writes
}

// planNotification notifies once for each handoff.
func planNotification(in Input) *Notification {
	verdict := in.Verdict
	if verdict.Current == nil || verdict.Outcome == checks.Running || verdict.AwaitsPermit || verdict.Merged {
		return nil
	}
	handoff := verdict.Current.Handoff
	signal := ""
	for receiver, text := range in.Evidence.Policy.Notify {
		if strings.EqualFold(receiver, strings.TrimPrefix(handoff.To, "@")) {
			signal = max(signal, text) // the same one every time, if several match
		}
	}
	key := digest.Of(verdict.Current.Place, strings.ToLower(handoff.To), handoff.Commit)[:16]
	if signal == "" || slices.Contains(in.Notified, key) {
		return nil
	}
	return &Notification{Key: key, Signal: planSignal(in, signal, "notify "+key, report.Summons(verdict))}
}

// planSignal reads a value of notify or on_block. It is the only place where the App mentions anyone.
func planSignal(in Input, value, key, message string) Signal {
	if strings.HasPrefix(value, "@") || strings.HasPrefix(value, "/") {
		return Signal{Comment: unlessPosted(in.Evidence.OwnComments, key, value+"\n\n"+message)}
	}
	return Signal{Label: strings.TrimSpace(strings.TrimPrefix(value, "label:"))}
}

// unlessPosted returns the text with a hidden marker, or nothing if a comment
// already has that marker. GitHub's answer to an earlier post may have been lost.
func unlessPosted(own []github.Comment, key, text string) string {
	marker := "<!-- handoff:" + key + " -->"
	for _, comment := range own {
		if strings.HasSuffix(strings.TrimSpace(comment.Body), marker) {
			return ""
		}
	}
	return text + " " + marker
}
