package runner

import (
	"context"
	"os"
	"slices"
	"sync"
)

// A pool shares folders that are costly to make, and keeps the last few that were used.
type pool[T any] struct {
	dir  string
	idle int

	mu      sync.Mutex
	entries []*pooled[T] // the least recently used first
}

type pooled[T any] struct {
	key, dir string
	users    int
	// turn is held while the value is looked at or made.
	turn  chan struct{}
	made  bool
	value T
}

// get returns the value for key, after filling an empty folder if there is none.
// A value that is not to be kept goes to this caller alone. Call release when done.
func (p *pool[T]) get(ctx context.Context, key string, fill func(dir string) (value T, keep bool, err error)) (value T, release func(), err error) {
	e := p.join(key)
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		p.leave(e)
		return value, nil, ctx.Err()
	}
	if e.made {
		return e.value, func() { p.leave(e) }, nil
	}
	dir, err := os.MkdirTemp(p.dir, "")
	if err != nil {
		p.leave(e)
		return value, nil, err
	}
	value, keep, err := fill(dir)
	if err == nil && keep {
		e.made, e.value, e.dir = true, value, dir
		return value, func() { p.leave(e) }, nil
	}
	p.leave(e)
	release = func() { _ = os.RemoveAll(dir) } // the next start clears what stays
	if err != nil {
		release()
	}
	return value, release, err
}

// take hands over the least recently used idle value that fits. Call discard to remove what is left of its folder.
func (p *pool[T]) take(fits func(T) bool) (value T, discard func(), found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.entries, func(e *pooled[T]) bool { return e.users == 0 && e.made && fits(e.value) })
	if i < 0 {
		return value, nil, false
	}
	e := p.entries[i]
	p.entries = slices.Delete(p.entries, i, i+1)
	return e.value, func() { _ = os.RemoveAll(e.dir) }, true
}

func (p *pool[T]) dropIdle() {
	for {
		_, discard, found := p.take(func(T) bool { return true })
		if !found {
			return
		}
		discard()
	}
}

func (p *pool[T]) join(key string) *pooled[T] {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := &pooled[T]{key: key, turn: make(chan struct{}, 1)}
	if i := slices.IndexFunc(p.entries, func(e *pooled[T]) bool { return e.key == key }); i >= 0 {
		e = p.entries[i]
		p.entries = slices.Delete(p.entries, i, i+1)
	}
	e.users++
	p.entries = append(p.entries, e)
	return e
}

func (p *pool[T]) leave(e *pooled[T]) {
	var evicted []string
	p.mu.Lock()
	e.users--
	idle := 0
	for i := len(p.entries) - 1; i >= 0; i-- {
		e := p.entries[i]
		if e.users > 0 {
			continue
		}
		if e.made && idle < p.idle {
			idle++
			continue
		}
		evicted = append(evicted, e.dir)
		p.entries = slices.Delete(p.entries, i, i+1)
	}
	p.mu.Unlock()
	for _, dir := range evicted {
		_ = os.RemoveAll(dir)
	}
}
