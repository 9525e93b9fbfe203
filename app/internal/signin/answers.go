package signin

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

const (
	// askTimeout has room for the list of a large installation.
	askTimeout = 2 * time.Minute
	// failureCacheTime keeps a crowd from asking again and again while GitHub fails.
	failureCacheTime = 5 * time.Second
)

// sharedAnswers asks GitHub once for all who want the same answer, and keeps it for a while.
// It forgets no key, so its keys must not be a visitor's to choose.
type sharedAnswers[V any] struct {
	asking singleflight.Group
	kept   sync.Map
}

type answer[V any] struct {
	value   V
	err     error
	expires time.Time
}

// A question returns its answer, and how long that holds.
type question[V any] func(context.Context) (V, time.Duration, error)

func (s *sharedAnswers[V]) get(ctx context.Context, key string, now func() time.Time, ask question[V]) (V, error) {
	result := s.asking.DoChan(key, func() (any, error) {
		asked := now()
		if known, ok := s.kept.Load(key); ok && asked.Before(known.(answer[V]).expires) {
			return known, nil
		}
		// Others wait for this answer, so it goes on if the first visitor leaves.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), askTimeout)
		defer cancel()
		value, lifetime, err := ask(ctx)
		fresh := answer[V]{value, err, asked.Add(lifetime)}
		if err != nil {
			fresh.expires = now().Add(failureCacheTime)
		}
		s.kept.Store(key, fresh)
		return fresh, nil
	})
	select {
	case <-ctx.Done():
		return *new(V), ctx.Err()
	case done := <-result:
		found := done.Val.(answer[V])
		return found.value, found.err
	}
}
