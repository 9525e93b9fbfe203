package intake

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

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

func (t tally) leavesUnread(key store.Key, event *github.Event) bool {
	if event.Text == nil || event.Text.Comment.IsDescription() {
		return false
	}
	if event.Text.Bytes() > gather.ShortText && !surelyCounts(config.Policy{}, event) {
		return true
	}
	body := event.Text.Comment.Body
	if event.Action != "created" || slices.Contains(t[key], body) {
		return false
	}
	if len(t[key]) == newCommentsRead {
		return true
	}
	t[key] = append(t[key], body)
	return false
}

func surelyCounts(policy config.Policy, event *github.Event) bool {
	author := event.Text.Comment.Author
	return author.ID == event.PullAuthor || checks.IsAgentAccount(policy, gather.Account(author))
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
