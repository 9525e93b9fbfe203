package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
)

// A call is one or more requests for a reconcile of one pull request.
type call struct {
	count int
	notes []string
	// repo is set if the caller knows the repository's name, and delivery if a webhook called.
	repo     github.Repo
	delivery string
}

// Wake asks for a reconcile of a pull request that the store knows.
func (s *Store) Wake(ctx context.Context, key Key) error {
	return s.transact(ctx, func(tx *sql.Tx) error { return s.wake(ctx, tx, key, nil) })
}

// Announce asks for a reconcile of a pull request that the store may not know yet. The note may be nil.
func (s *Store) Announce(ctx context.Context, key Key, repo github.Repo, note *Note) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		if gone, err := withdrawn(ctx, tx, key.Repository); err != nil || gone {
			return err
		}
		return s.answer(ctx, tx, key, callWith(note, repo))
	})
}

// WakeGroups asks for a reconcile of the repository's open merge groups, apart from key.
func (s *Store) WakeGroups(ctx context.Context, key Key) error {
	groups, err := collect(ctx, s.db, plain[int], `SELECT number FROM pulls WHERE installation = $1 AND repository = $2 AND number < 0 AND number <> $3 AND head <> ''`, key.args()...)
	for _, number := range groups {
		err = errors.Join(err, s.Wake(ctx, Key{key.Repository, number}))
	}
	return err
}

func (s *Store) wake(ctx context.Context, tx *sql.Tx, key Key, note *Note) error {
	return s.answer(ctx, tx, key, callWith(note, github.Repo{}))
}

func callWith(note *Note, repo github.Repo) call {
	c := call{count: 1, repo: repo}
	if note != nil {
		c.notes = []string{note.encode()}
	}
	return c
}

// answer counts the requests, and queues a job only if there is none: bursts
// collapse. River's unique jobs would lose a request made while the job runs.
func (s *Store) answer(ctx context.Context, tx *sql.Tx, key Key, c call) error {
	const counted = `wakes = pulls.wakes + $4, delivery = CASE WHEN $5 = '' THEN pulls.delivery ELSE $5 END`
	query, args := `UPDATE pulls SET `+counted+` WHERE `+thisPull, key.args(c.count, c.delivery)
	if c.repo.ID != 0 {
		query, args = `INSERT INTO pulls (installation, repository, number, wakes, delivery, owner, name) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (installation, repository, number) DO UPDATE SET owner = $6, name = $7, `+counted, append(args, c.repo.Owner, c.repo.Name)
	}
	var wakes, job, restsUntil int64
	err := tx.QueryRowContext(ctx, query+` RETURNING wakes, job, rests_until`, args...).Scan(&wakes, &job, &restsUntil)
	if errors.Is(err, ErrNotFound) {
		return nil // it has been removed
	}
	if err != nil {
		return err
	}
	for i, note := range c.notes {
		// A note that says the same as one still waiting takes its place.
		if _, err := tx.ExecContext(ctx, `INSERT INTO notes (installation, repository, number, digest, wake, note) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (installation, repository, number, digest) DO UPDATE SET wake = $5`,
			key.args(fmt.Sprintf("%x", sha256.Sum256([]byte(note))), wakes-int64(len(c.notes)-1-i), note)...); err != nil {
			return err
		}
	}
	switch {
	case job == 0:
		return s.queueReconcile(ctx, tx, key, c.count)
	case time.Until(time.UnixMilli(restsUntil)) > longestRest:
		return s.hurry(ctx, tx, key, job)
	}
	return nil
}

// hurry cuts short the wait after a failure, since news may have mended its cause.
func (s *Store) hurry(ctx context.Context, tx *sql.Tx, key Key, job int64) error {
	if _, err := s.queue.JobRetryTx(ctx, tx, job); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `UPDATE pulls SET rests_until = 0 WHERE `+thisPull, key.args()...)
	return err
}

func (s *Store) queueReconcile(ctx context.Context, tx *sql.Tx, key Key, requests int) error {
	var restsUntil int64
	if requests >= burstSize {
		restsUntil = time.Now().Add(min(time.Duration(requests)*restPerRequest, longestRest)).UnixMilli()
	}
	job, err := s.enqueue(ctx, tx, reconcileArgs{key}, reconcileQueue, `pulls WHERE installation = $1 AND job <> 0`, key.Installation)
	if err == nil {
		_, err = tx.ExecContext(ctx, `UPDATE pulls SET job = $4, rests_until = $5 WHERE `+thisPull, key.args(job, restsUntil)...)
	}
	return err
}

func compareKeys(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Installation, b.Installation), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Number, b.Number))
}
