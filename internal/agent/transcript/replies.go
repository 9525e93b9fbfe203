package transcript

import (
	"slices"
	"strings"
)

// Answers are counted apart from requests, so that many a "go on" cannot push out a decision.
const (
	maxLaterRequests = 10
	maxAnswers       = 40
	maxReplyBytes    = 64 << 10
)

// A Reply is something that the user said after the first request.
type Reply struct {
	Text string
	// Question is what the agent had asked, and Refused is what the user would not let it do. Both may be empty.
	Question, Refused string
	turn              int
}

func (r Reply) isAnswer() bool { return r.Question != "" || r.Refused != "" }

// addRequest records the user's message. previous is the step before it.
func (r *recorder) addRequest(text string, previous Entry) {
	r.turn++
	r.readApproval(text)
	if r.turn == 1 {
		r.Task = text
		return
	}
	reply := Reply{Text: text}
	if previous.Kind == Message {
		reply.Question = closingQuestion(previous.Text)
	}
	r.addReply(reply)
}

// closingQuestion gives the end of a message, from the paragraph of its last question. It is "" if it asks none there.
func closingQuestion(message string) string {
	// A list of choices and a closing remark may follow the question.
	paragraphs := last(strings.Split(strings.TrimSpace(message), "\n\n"), 3)
	for i, paragraph := range slices.Backward(paragraphs) {
		for word := range strings.FieldsSeq(paragraph) {
			if strings.HasSuffix(strings.TrimRight(word, `*_)"`), "?") {
				return strings.Join(paragraphs[i:], "\n\n")
			}
		}
	}
	return ""
}

func (r *recorder) addReply(reply Reply) {
	if r.offThread != "" || (reply.Text == "" && reply.Refused == "") {
		return
	}
	reply.Text = head(reply.Text, maxReplyBytes)
	reply.Question = head(reply.Question, maxReplyBytes)
	reply.Refused = head(reply.Refused, maxReplyBytes)
	reply.turn = r.turn
	r.Replies = append(r.Replies, reply)
	limit := maxLaterRequests
	if reply.isAnswer() {
		limit = maxAnswers
	}
	var alike []int
	for i, other := range r.Replies {
		if other.isAnswer() == reply.isAnswer() {
			alike = append(alike, i)
		}
	}
	if len(alike) > limit {
		r.Replies = slices.Delete(r.Replies, alike[0], alike[0]+1)
		r.OmittedReplies++
	}
}
