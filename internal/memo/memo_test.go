package memo

import (
	"runtime"
	"testing"
)

func TestKeepsTheNewestValueOfAKey(t *testing.T) {
	m := New[string, int](2 * (entryBytes + 10))
	m.Put("a", 1, 10)
	m.Put("b", 2, 10)
	m.Put("a", 3, 10)
	m.Put("too large", 4, 1000)
	for key, want := range map[string]int{"a": 3, "b": 2, "too large": 0} {
		if got, _ := m.Get(key); got != want {
			t.Errorf("%s is %d, want %d", key, got, want)
		}
	}
}

func TestStaysWithinItsSizeAndStartsNoGoroutine(t *testing.T) {
	const room, puts = 500, 5000
	goroutines := runtime.NumGoroutine()
	m := New[int, int](room * (entryBytes + 10))
	for i := range puts {
		m.Put(i, i, 10)
		if _, ok := m.Get(i); !ok {
			t.Fatalf("%d was forgotten at once", i)
		}
	}
	kept := 0
	for i := range puts {
		if _, ok := m.Get(i); ok {
			kept++
		}
	}
	if kept != room {
		t.Errorf("kept %d values, want %d", kept, room)
	}
	if now := runtime.NumGoroutine(); now > goroutines {
		t.Errorf("%d goroutines, from %d", now, goroutines)
	}
}

func TestNilKeepsNothing(t *testing.T) {
	var m *Memo[string, int]
	m.Put("a", 1, 10)
	if _, ok := m.Get("a"); ok {
		t.Error("it kept a value")
	}
}
