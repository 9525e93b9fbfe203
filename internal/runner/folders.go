package runner

import (
	"context"
	"os"
	"slices"
	"sync"

	"github.com/handoff-gate/handoff/internal/seal"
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
	// isDamaged is set under both locks. The folder then goes when its last user is done.
	isDamaged bool
	value     T
}

// A fillFunc fills an empty folder. A value that is not to be kept goes to its caller alone.
type fillFunc[T any] func(dir string) (value T, keep bool, err error)

// A use is one run's hold on a folder.
type use struct {
	release func()
	// seal is nil for a folder that is not kept.
	seal *seal.Seal
}

// get returns the value for key, after making it if there is none or it is damaged.
func (c *folderCache[T]) get(ctx context.Context, key string, fill fillFunc[T]) (value T, held use, err error) {
	e := c.acquire(key)
	select {
	case e.lock <- struct{}{}:
		defer func() { <-e.lock }()
	case <-ctx.Done():
		c.release(e)
		return value, use{}, ctx.Err()
	}
	if !e.filled {
		return c.fill(e, fill)
	}
	if sealed, err := seal.Open(e.dir); err == nil && !e.isDamaged {
		return e.value, use{release: func() { c.release(e) }, seal: &sealed}, nil
	}
	c.mu.Lock()
	e.isDamaged = true
	c.mu.Unlock()
	c.release(e)
	return c.get(ctx, key, fill)
}

func (c *folderCache[T]) fill(e *folder[T], fill fillFunc[T]) (value T, held use, err error) {
	dir, err := os.MkdirTemp(c.dir, "")
	if err != nil {
		c.release(e)
		return value, use{}, err
	}
	value, keep, err := fill(dir)
	if err == nil && keep {
		if sealed, err := seal.Write(dir, seal.Listing); err == nil {
			e.filled = true
			e.value = value
			e.dir = dir
			return value, use{release: func() { c.release(e) }, seal: &sealed}, nil
		}
	}
	c.release(e)
	held.release = func() { _ = os.RemoveAll(dir) } // the next start clears what stays
	if err != nil {
		held.release()
	}
	return value, held, err
}

// hold keeps a folder until the run ends.
func (a *activeRun) hold(folder use) {
	a.cleanups = append(a.cleanups, folder.release)
	if folder.seal != nil {
		a.relyOn(*folder.seal)
	}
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
	if i := slices.IndexFunc(c.entries, func(e *folder[T]) bool { return e.key == key && !e.isDamaged }); i >= 0 {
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
		if e.filled && !e.isDamaged && idle < c.maxIdle {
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
