package intake

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/segmentio/encoding/json"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
)

// The dispatcher serves every installation, and asks GitHub nothing. So it leaves a comment unread
// if it cannot tell that its author counts, or if it is part of a flood. The reconcile reads those that can count.

const (
	// newCommentsRead is how many of one pull request's new comments the dispatcher reads at one time.
	newCommentsRead = 4
	// unreadBytes is how much text one note gathers before another follows it.
	unreadBytes = 64 << 10
)

// An unreadText is a comment's event, as it is stored with a note.
type unreadText struct {
	Action     string         `json:"action"`
	Sender     github.Account `json:"sender"`
	SealedText []byte         `json:"text"`
}

// A tally holds the different new comments of each pull request that one round of the dispatcher has read.
type tally map[store.Key][]string

// isFlood needs no text, so that a flood is not even decrypted.
func (t tally) isFlood(key store.Key, event *github.Event) bool {
	return isNewComment(event) && len(t[key]) == newCommentsRead
}

func (t tally) count(key store.Key, event *github.Event) {
	if isNewComment(event) && !slices.Contains(t[key], event.Text.Comment.Body) {
		t[key] = append(t[key], event.Text.Comment.Body)
	}
}

func isNewComment(event *github.Event) bool {
	return event.Name == "issue_comment" && event.Action == "created"
}

func isLongAndDoubtful(event *github.Event) bool {
	isComment := event.Text != nil && !event.Text.Comment.IsDescription()
	return isComment && event.Text.Bytes() > gather.ShortText && !surelyCounts(config.Policy{}, event)
}

func surelyCounts(policy config.Policy, event *github.Event) bool {
	author := commentAuthor(event)
	return author.ID == event.PullAuthor || checks.IsAgentAccount(policy, gather.Account(author))
}

func commentAuthor(event *github.Event) github.Account {
	if event.Text == nil {
		return event.Sender // it is a new comment, in a flood
	}
	return event.Text.Comment.Author
}

// unreadNote keeps the text encrypted, as the inbox had it.
func unreadNote(d delivery) *store.Note {
	line, _ := json.Marshal(unreadText{d.Event.Action, d.Event.Sender, d.SealedText}) // plain data cannot fail
	return &store.Note{Unread: true, Texts: append(line, '\n')}
}

// ReadTexts returns the notes for the texts that were left unread. It reads only those that are wanted.
func (d *Dispatcher) ReadTexts(texts []byte, wanted func(*github.TextChange) (bool, error)) ([]store.Note, error) {
	var notes []store.Note
	for line := range bytes.Lines(texts) {
		var text unreadText
		if err := json.Unmarshal(line, &text); err != nil {
			return nil, fmt.Errorf("read a stored comment: %w", err)
		}
		change, err := d.sealer.open(text.SealedText)
		if err != nil {
			d.Log.Error("a stored comment cannot be decrypted; the pull request is read without it", "error", err)
			notes = append(notes, store.Note{ThreadRewritten: true})
			continue
		}
		isWanted, err := wanted(change)
		if err != nil {
			return nil, err
		}
		if !isWanted {
			continue
		}
		if note := noteOf(d.Reader, &github.Event{Action: text.Action, Sender: text.Sender, Text: change}); note != nil {
			notes = append(notes, *note)
		}
	}
	return notes, nil
}
