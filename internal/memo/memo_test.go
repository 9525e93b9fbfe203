package memo

import "testing"

func TestForgetsTheLeastRecentlyUsed(t *testing.T) {
	m := New[string, int](2 * (entryBytes + 10))
	m.Put("a", 1, 10)
	m.Put("b", 2, 10)
	m.Put("a", 3, 10)
	m.Get("b")
	m.Put("c", 4, 10)
	m.Put("too large", 5, 1000)
	for key, want := range map[string]int{"a": 0, "b": 2, "c": 4, "too large": 0} {
		if got, _ := m.Get(key); got != want {
			t.Errorf("%s is %d, want %d", key, got, want)
		}
	}
}
