package queue

import (
	"context"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
)

// A reconcile is heavy with more than this many revisions of handoffs, or notes with unread comments.
const (
	manyRevisions   = 100
	manyUnreadNotes = 1
)

// moveIfHeavy gives a heavy reconcile to a new job in the HeavyQueue.
func (q *Queue) moveIfHeavy(ctx context.Context, key store.Key, notes []store.Note) (moved bool, err error) {
	hasLongThread, err := q.db.Revisions.Exceed(ctx, key, manyRevisions)
	if err != nil || (!hasLongThread && countUnread(notes) <= manyUnreadNotes) {
		return false, err
	}
	return true, q.db.Transact(ctx, func(tx *store.Tx) error {
		job, err := q.insert(ctx, tx, reconcileArgs{key}, HeavyQueue, 0)
		if err != nil {
			return err
		}
		return tx.Schedules.SetJob(ctx, key, job, time.UnixMilli(0))
	})
}

func countUnread(notes []store.Note) (count int) {
	for _, note := range notes {
		if note.Unread {
			count++
		}
	}
	return count
}
