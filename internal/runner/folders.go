package runner

import (
	"context"
	"os"
	"slices"
	"sync"
)

// A folderCache shares folders that are costly to make, and keeps the last few that were used.
type folderCache[T any] struct {
	dir     string
	maxIdle int

	mu      sync.Mutex
	entries []*folder[T] // the least recently used first
}

type folder[T any] struct {
	key, dir string
	users    int
	// lock is held while the value is read or made. It is a channel so that waiting can be cancelled.
	lock   chan struct{}
	filled bool
	value  T
}

// A fillFunc fills an empty folder. A value that is not to be kept goes to its caller alone.
type fillFunc[T any] func(dir string) (value T, keep bool, err error)

// get returns the value for key, after making it if there is none. Call release when done.
func (c *folderCache[T]) get(ctx context.Context, key string, fill fillFunc[T]) (value T, release func(), err error) {
	e := c.acquire(key)
	select {
	case e.lock <- struct{}{}:
		defer func() { <-e.lock }()
	case <-ctx.Done():
		c.release(e)
		return value, nil, ctx.Err()
	}
	if e.filled {
		return e.value, func() { c.release(e) }, nil
	}
	dir, err := os.MkdirTemp(c.dir, "")
	if err != nil {
		c.release(e)
		return value, nil, err
	}
	value, keep, err := fill(dir)
	if err == nil && keep {
		e.filled = true
		e.value = value
		e.dir = dir
		return value, func() { c.release(e) }, nil
	}
	c.release(e)
	release = func() { _ = os.RemoveAll(dir) } // the next start clears what stays
	if err != nil {
		release()
	}
	return value, release, err
}

// take removes and returns the least recently used idle value that fits. Call discard to delete its folder.
func (c *folderCache[T]) take(fits func(T) bool) (value T, discard func(), found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.entries, func(e *folder[T]) bool { return e.users == 0 && e.filled && fits(e.value) })
	if i < 0 {
		return value, nil, false
	}
	e := c.entries[i]
	c.entries = slices.Delete(c.entries, i, i+1)
	return e.value, func() { _ = os.RemoveAll(e.dir) }, true
}

func (c *folderCache[T]) dropIdle() {
	for {
		_, discard, found := c.take(func(T) bool { return true })
		if !found {
			return
		}
		discard()
	}
}

func (c *folderCache[T]) acquire(key string) *folder[T] {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := &folder[T]{key: key, lock: make(chan struct{}, 1)}
	if i := slices.IndexFunc(c.entries, func(e *folder[T]) bool { return e.key == key }); i >= 0 {
		e = c.entries[i]
		c.entries = slices.Delete(c.entries, i, i+1)
	}
	e.users++
	c.entries = append(c.entries, e)
	return e
}

func (c *folderCache[T]) release(e *folder[T]) {
	var evicted []string
	c.mu.Lock()
	e.users--
	idle := 0
	for i := len(c.entries) - 1; i >= 0; i-- {
		e := c.entries[i]
		if e.users > 0 {
			continue
		}
		if e.filled && idle < c.maxIdle {
			idle++
			continue
		}
		evicted = append(evicted, e.dir)
		c.entries = slices.Delete(c.entries, i, i+1)
	}
	c.mu.Unlock()
	for _, dir := range evicted {
		_ = os.RemoveAll(dir)
	}
}
