package reconcile

import (
	"context"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
)

func (j *job) readLateNews(ctx context.Context, evidence *gather.Evidence) (gather.News, error) {
	notes, err := j.readUnread(ctx, evidence, j.notes)
	if err != nil {
		return gather.News{}, err
	}
	j.notes = notes
	return j.newsOfNotes(), nil
}

// readUnread replaces each note whose comments the intake left unread by the notes for those that can count.
// It loads one note's texts at a time, since strangers can send any number.
func (j *job) readUnread(ctx context.Context, evidence *gather.Evidence, notes []store.Note) ([]store.Note, error) {
	wanted := func(change *github.TextChange) (bool, error) {
		if change.Bytes() <= gather.ShortText {
			return true, nil
		}
		return j.access.MayCount(ctx, evidence, change.Comment)
	}
	var all []store.Note
	// places are the author's comments that hold a handoff. With more than a thread holds, no further text can.
	places := map[int64]bool{}
	for _, note := range notes {
		if !note.Unread {
			all = append(all, note)
			continue
		}
		if j.pull.ThreadIsFull || len(places) > gather.MaxRevisions {
			continue
		}
		texts, err := j.DB.Notes.Texts(ctx, j.pull.Key, note.Sequence)
		if store.IgnoreNotFound(err) != nil {
			return nil, err
		}
		read, err := j.ReadTexts(texts, wanted)
		if err != nil {
			return nil, err
		}
		all = append(all, read...)
		for _, note := range read {
			for _, revision := range note.Revisions {
				if revision.Sender.ID == evidence.Facts.Pull.Author.ID {
					places[revision.Place] = true
				}
			}
		}
	}
	return all, nil
}
