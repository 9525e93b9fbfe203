// Package memo remembers answers that are costly to get, up to a size.
package memo

import "github.com/maypok86/otter/v2"

// entryBytes stands for the bookkeeping of one entry.
const entryBytes = 256

// A Memo keeps the answers that are used most, so a full one may soon forget a new answer.
// It is safe for concurrent use and needs no closing. A nil one keeps nothing.
type Memo[K comparable, V any] struct{ cache cache }

// cache hides otter's generic types. Go would compile them again in every package that can reach a Memo.
type cache interface {
	GetIfPresent(key any) (entry, bool)
	Set(key any, e entry) (entry, bool)
}

type entry struct {
	value any
	bytes int
}

// New returns a Memo that holds about this many bytes.
func New[K comparable, V any](bytes int) *Memo[K, V] { return &Memo[K, V]{newCache(bytes)} }

//go:noinline
func newCache(bytes int) cache {
	return otter.Must(&otter.Options[any, entry]{
		MaximumWeight: uint64(bytes),
		Weigher:       func(_ any, e entry) uint32 { return uint32(e.bytes + entryBytes) },
		// Evict in the caller's goroutine, so that a Memo starts none of its own.
		Executor: func(evict func()) { evict() },
	})
}

// Get returns the value that was put under key, if it is still kept. Callers share it.
func (m *Memo[K, V]) Get(key K) (value V, ok bool) {
	if m == nil {
		return value, false
	}
	e, ok := m.cache.GetIfPresent(key)
	value, _ = e.value.(V) // it is nil if there is none
	return value, ok
}

// Put keeps a value of about this many bytes, unless it alone is over the limit.
func (m *Memo[K, V]) Put(key K, value V, bytes int) {
	if m != nil {
		m.cache.Set(key, entry{value, bytes})
	}
}
