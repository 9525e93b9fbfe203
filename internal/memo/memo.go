// Package memo remembers answers that are costly to get, up to a size.
package memo

import (
	"container/list"
	"sync"
)

// entryBytes stands for the bookkeeping of one entry.
const entryBytes = 256

// A Memo forgets the least recently used answers first. It is safe for concurrent use; a nil one keeps nothing.
type Memo[K comparable, V any] struct {
	mu      sync.Mutex
	room    int
	limit   int
	entries map[K]*list.Element
	order   list.List
}

type entry[K comparable, V any] struct {
	key   K
	value V
	size  int
}

// New returns a Memo that holds about this many bytes.
func New[K comparable, V any](bytes int) *Memo[K, V] {
	return &Memo[K, V]{room: bytes, limit: bytes, entries: map[K]*list.Element{}}
}

// Get returns the value that was put under key, if it is still kept. Callers share it.
func (m *Memo[K, V]) Get(key K) (value V, ok bool) {
	if m == nil {
		return value, false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	element, ok := m.entries[key]
	if !ok {
		return value, false
	}
	m.order.MoveToFront(element)
	return element.Value.(entry[K, V]).value, true
}

// Put keeps a value of about this many bytes, unless it alone is over the limit.
func (m *Memo[K, V]) Put(key K, value V, bytes int) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if old, ok := m.entries[key]; ok {
		m.remove(old)
	}
	if bytes += entryBytes; bytes > m.limit {
		return
	}
	for m.room < bytes {
		m.remove(m.order.Back())
	}
	m.entries[key], m.room = m.order.PushFront(entry[K, V]{key, value, bytes}), m.room-bytes
}

func (m *Memo[K, V]) remove(element *list.Element) {
	e := m.order.Remove(element).(entry[K, V])
	delete(m.entries, e.key)
	m.room += e.size
}
