package publish

import (
	"context"
	"errors"
	"net/http"

	"github.com/handoff-gate/handoff/internal/github"
)

// A Publisher writes to one pull request.
type Publisher struct {
	Client *github.Client
	Number int
	// SetReruns and SetGate write the check runs of the head, which other pull requests may share.
	SetReruns func(context.Context, []github.CheckRun) error
	SetGate   func(context.Context, Gate) error
	// SaveRounds stores what on_block has done.
	SaveRounds func(context.Context, Rounds) error
	// Pace, if set, is called before each new comment, reaction or label. Its error holds that write back.
	Pace func(context.Context) error
}

// Applied says which of the conversation's writes were made.
type Applied struct {
	// Answered holds the keys of the answers that are now on GitHub.
	Answered []string
	Notified bool
	// ConversationErr is why a comment, a reaction or a label was not written. It does not hold back the gate.
	ConversationErr error
}

// Apply makes the writes. The gate comes after the rest, so that whoever sees it concluded finds the rest in place.
func (p Publisher) Apply(ctx context.Context, writes Writes) (Applied, error) {
	rerunsErr := p.SetReruns(ctx, writes.Reruns)
	reportErr := p.WriteReport(ctx, writes.Report)
	answered, answersErr := p.writeAnswers(ctx, writes.Answers)
	applied := Applied{Answered: answered, ConversationErr: errors.Join(reportErr, answersErr)}
	if err := p.SetGate(ctx, writes.Gate); err != nil {
		return applied, errors.Join(err, rerunsErr)
	}
	if writes.Wake != nil {
		applied.ConversationErr = errors.Join(applied.ConversationErr, p.wake(ctx, *writes.Wake))
	}
	if writes.Notification != nil {
		err := p.send(ctx, writes.Notification.Signal)
		applied.Notified = err == nil
		applied.ConversationErr = errors.Join(applied.ConversationErr, err)
	}
	return applied, rerunsErr
}

// WriteReport writes only the report comment.
func (p Publisher) WriteReport(ctx context.Context, write ReportWrite) error {
	var err error
	if write.EditID == 0 {
		err = p.post(ctx, write.Body)
	} else if write.Body != "" {
		err = p.Client.EditComment(ctx, write.EditID, write.Body)
	}
	for _, id := range write.Duplicates {
		err = errors.Join(err, p.Client.DeleteComment(ctx, id))
	}
	return err
}

func (p Publisher) writeAnswers(ctx context.Context, writes []AnswerWrite) (answered []string, err error) {
	for _, write := range writes {
		if write.ReactTo != 0 {
			err := p.paced(ctx, func() error { return p.Client.AddThumbsUp(ctx, write.ReactTo) })
			if err != nil && github.Status(err) != http.StatusNotFound {
				return answered, err
			}
		}
		if err := p.post(ctx, write.Reply); err != nil {
			return answered, err
		}
		answered = append(answered, write.Key)
	}
	return answered, nil
}

func (p Publisher) send(ctx context.Context, signal Signal) error {
	if signal.Label != "" {
		return p.paced(ctx, func() error { return p.Client.AddLabel(ctx, p.Number, signal.Label) })
	}
	return p.post(ctx, signal.Comment)
}

// post does nothing for an empty text.
func (p Publisher) post(ctx context.Context, text string) error {
	if text == "" {
		return nil
	}
	return p.paced(ctx, func() error {
		_, err := p.Client.CreateComment(ctx, p.Number, text)
		return err
	})
}

func (p Publisher) paced(ctx context.Context, create func() error) error {
	if p.Pace != nil {
		if err := p.Pace(ctx); err != nil {
			return err
		}
	}
	return create()
}
