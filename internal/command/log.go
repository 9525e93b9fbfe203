// Package command decides what slash commands, the gate's buttons and reviews do:
// who may give them, and what they grant. It does no I/O.
package command

import (
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
)

// Anyone can comment, so these bound what comments can make the App store and write.
const (
	maxAnswersKept     = 1000
	maxOutsiderAnswers = 5
)

// The names of the commands. A button's id is one of them.
const (
	Approve  = "approve"
	Override = "override"
	Run      = "run"
	Recheck  = "recheck"
	Help     = "help"
)

// buttonKey starts the key of a request that was made with a button.
const buttonKey = "button-"

// A Log is what is remembered of one pull request's commands. It is stored as JSON.
type Log struct {
	Presses []Press `json:"presses,omitempty"`
	// EditedComments held a command and were edited, perhaps too soon for their times to show it.
	EditedComments []int64 `json:"edited_commands,omitempty"`
	// Answers holds the answer to each request, by its key.
	Answers map[string]Answer `json:"answers,omitempty"`
	Reviews ReviewLog         `json:"reviews,omitzero"`
	// Titles says what each finding that was approved or overridden was about, by its id.
	Titles map[string]string `json:"titles,omitempty"`
}

// A Scope is what one gate showed, and so all that its buttons can act on.
type Scope struct {
	Number int    `json:"number"`
	Commit string `json:"commit"`
	// Approvable and Blocking are ids of findings. Commands are those of a permit.
	Approvable []string `json:"approvable,omitempty"`
	Blocking   []string `json:"blocking,omitempty"`
	Commands   []string `json:"commands,omitempty"`
}

// A Press is a person's press of a button.
type Press struct {
	// Sequence tells the presses of one pull request apart.
	Sequence int64          `json:"wake,omitempty"`
	Button   string         `json:"button"`
	By       github.Account `json:"by"`
	Scope    Scope          `json:"covers"`
	// At is when the App took it in, in Unix seconds. The webhook has no time.
	At int64 `json:"at,omitempty"`
}

// An Answer is the final decision on a request.
type Answer struct {
	// Accepted is set if at least one of the request's commands took effect.
	Accepted  bool              `json:"counted,omitempty"`
	Approvals []checks.Approval `json:"approvals,omitempty"`
	Permits   []checks.Permit   `json:"permits,omitempty"`
	Recheck   bool              `json:"recheck,omitempty"`
	Reply     string            `json:"reply,omitempty"`
	// At is the time of the request, in Unix seconds, and Commit the one that it was about.
	// The first release stored neither.
	At     int64  `json:"at,omitempty"`
	Commit string `json:"commit,omitempty"`
	// ToOutsider is set if the sender has no say in the repository.
	ToOutsider bool `json:"to_outsider,omitempty"`
	// Sent is set once nothing more is to be written to GitHub for it.
	Sent bool `json:"given,omitempty"`
}

// A Request is the slash commands of one comment, or one press of a button.
type Request struct {
	Key      string
	By       github.Account
	Commands []comments.Command
	// Comment is nil for a button.
	Comment *github.Comment

	scope Scope
	// at is in Unix seconds.
	at int64
	// edited matters because anyone with write access can edit anyone's comment.
	edited bool
}

func (r Request) isButton() bool { return r.Comment == nil }

// Has reports whether the request holds one of the named commands.
func (r Request) Has(names ...string) bool {
	return slices.ContainsFunc(r.Commands, func(c comments.Command) bool { return slices.Contains(names, c.Name) })
}

// AddPress remembers a press, once.
func (l *Log) AddPress(press Press) {
	if !slices.ContainsFunc(l.Presses, func(p Press) bool { return p.Sequence == press.Sequence }) {
		l.Presses = append(l.Presses, press)
	}
}

// AddEdit remembers that a comment with a command was edited.
func (l *Log) AddEdit(commentID int64) {
	if !slices.Contains(l.EditedComments, commentID) {
		l.EditedComments = append(l.EditedComments, commentID)
	}
}

// Requests returns the commands that are now in the comments, and then the presses.
func (l *Log) Requests(conversation []github.Comment) []Request {
	var requests []Request
	for _, comment := range conversation {
		commands := comments.Commands(comment.Body)
		if len(commands) == 0 {
			continue
		}
		requests = append(requests, Request{
			Key:      fmt.Sprint("comment-", comment.ID),
			By:       comment.Author,
			Commands: commands,
			Comment:  &comment,
			at:       comment.CreatedAt.Unix(),
			edited:   !comment.UpdatedAt.Equal(comment.CreatedAt) || slices.Contains(l.EditedComments, comment.ID),
		})
	}
	for _, press := range l.Presses {
		requests = append(requests, Request{
			Key:      fmt.Sprint(buttonKey, press.Sequence),
			By:       press.By,
			Commands: []comments.Command{{Name: press.Button}},
			scope:    press.Scope,
			at:       press.At,
		})
	}
	return requests
}

// Granted returns what reviews and the answered requests allow. A comment counts only while it is there, unedited.
func (l *Log) Granted(requests []Request, evidence *gather.Evidence) ([]checks.Approval, []checks.Permit) {
	approvals := l.Reviews.approvals(evidence)
	var permits []checks.Permit
	for _, request := range requests {
		if request.edited {
			continue
		}
		answer := l.Answers[request.Key]
		permits = append(permits, answer.Permits...)
		// This is checked again, because an approver may have posted a handoff since.
		if checkSelfApproval(request, evidence) == nil {
			approvals = append(approvals, answer.Approvals...)
		}
	}
	return approvals, permits
}

// Due returns the requests that have no answer yet, and can be decided with this verdict.
func (l *Log) Due(requests []Request, verdict checks.Verdict) []Request {
	return slices.DeleteFunc(slices.Clone(requests), func(request Request) bool {
		_, answered := l.Answers[request.Key]
		return answered || request.waitsForRuns(verdict)
	})
}

// waitsForRuns reports whether a comment is about findings that the running checks may still produce.
func (r Request) waitsForRuns(verdict checks.Verdict) bool {
	if r.isButton() || verdict.Outcome != checks.Running || verdict.WaitsFor != "" {
		return false
	}
	unknown := func(id string) bool { return findingByID(verdict, id) == nil }
	for _, command := range r.Commands {
		if command.Name == Approve && slices.ContainsFunc(findingIDs(command), unknown) {
			return true
		}
	}
	return r.Has(Override)
}

// Record remembers an answer. Outsiders get only a few reactions and replies, all of them together.
func (l *Log) Record(key string, answer Answer) {
	hasEffect := answer.Recheck || len(answer.Approvals)+len(answer.Permits) > 0
	if !hasEffect && len(l.Answers) >= maxAnswersKept {
		return
	}
	toOutsiders := 0
	for _, earlier := range l.Answers {
		if earlier.ToOutsider {
			toOutsiders++
		}
	}
	answer.Sent = answer.ToOutsider && toOutsiders >= maxOutsiderAnswers
	if l.Answers == nil {
		l.Answers = map[string]Answer{}
	}
	l.Answers[key] = answer
}

// MarkSent records that an answer is on GitHub.
func (l *Log) MarkSent(key string) {
	answer := l.Answers[key]
	answer.Sent = true
	l.Answers[key] = answer
}
