package regexp

import (
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

const (
	// A pattern gets an automaton once it has read so many bytes. For fewer, making one costs more than it saves.
	bytesBeforeAutomaton = 4 << 10
	// automataBytes bounds them all together. Past it they are dropped, and made again as they are needed.
	automataBytes = 12 << 20
)

var automata budget

// A budget knows the patterns that have an automaton, and the memory that those take.
type budget struct {
	// drops counts the times that they were all dropped.
	drops atomic.Int64

	mu     sync.Mutex
	bytes  int
	owners []*Regexp
}

func (b *budget) add(owner *Regexp) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.owners = append(b.owners, owner)
}

func (b *budget) grow(bytes int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.bytes += bytes
	if b.bytes <= automataBytes {
		return
	}
	for _, owner := range b.owners {
		owner.automaton.Store(nil)
		owner.bytesRead.Store(0)
	}
	b.owners = nil
	b.bytes = 0
	b.drops.Add(1)
}

// automatonFor returns nil until the pattern has read enough.
func (r *Regexp) automatonFor(text string) *automaton {
	if a := r.automaton.Load(); a != nil {
		return a
	}
	const bytesForACall = 16
	if r.bytesRead.Add(int64(len(text)+bytesForACall)) < bytesBeforeAutomaton {
		return nil
	}
	a := newAutomaton(r.pattern)
	if r.automaton.CompareAndSwap(nil, a) {
		const instructionBytes = 64
		automata.add(r)
		automata.grow(instructionBytes * len(a.program.Inst))
	}
	return a
}

// An answer is what an automaton says. It leaves the rare, costly cases to the standard package.
type answer int

const (
	unknown answer = iota
	absent
	present
)

// search tells whether there is a match from a position on. None starts before earliest.
func (a *automaton) search(text string, at int) (found answer, earliest int) {
	if a == nil {
		return unknown, 0
	}
	drops := automata.drops.Load()
	for s := a.start(text, at, true); at <= len(text); {
		if s.isIdle {
			if at > 0 && at < len(text) && a.skips[text[at]] {
				for at < len(text) && a.skips[text[at]] {
					at++
				}
				s = a.start(text, at, true)
			}
			earliest = at
		}
		var next *state
		if at < len(text) && text[at] < utf8.RuneSelf {
			next = s.next[a.columns[text[at]]].Load()
		}
		size := 1
		if next == nil {
			if automata.drops.Load() != drops {
				return unknown, 0
			}
			next, size = a.step(s, text, at)
		}
		if next.matched {
			return present, earliest
		}
		if next.isOver {
			break
		}
		s = next
		at += size
	}
	return absent, 0
}

// matchAt returns the end of the match that starts at a position, or -1. It also says how far it has read.
func (a *automaton) matchAt(text string, at int) (end, read int) {
	end = -1
	drops := automata.drops.Load()
	for s := a.start(text, at, false); at <= len(text) && !s.isOver; {
		if automata.drops.Load() != drops {
			return -1, tooFar
		}
		next, size := a.step(s, text, at)
		if next.matched {
			end = at
		}
		s = next
		at += size
	}
	return end, at
}

// tooFar is more than any search may read.
const tooFar = 1 << 30

// findAll returns the places of the first n matches, or of all if n is negative. It reports false if it gave up.
func (a *automaton) findAll(text string, n int) (places [][]int, ok bool) {
	// Each start is tried in turn, so an odd text could be read again and again.
	const maxReadings = 16
	allowed := maxReadings * (len(text) + 1)
	for from := 0; len(places) != n; {
		found, start := a.search(text, from)
		if found != present {
			return places, found == absent
		}
		for {
			end, read := a.matchAt(text, start)
			allowed -= read - start
			if allowed < 0 || end == start {
				return nil, false // an empty match has rules of its own
			}
			if end > start {
				places = append(places, []int{start, end})
				from = end
				break
			}
			_, size := utf8.DecodeRuneInString(text[start:])
			start += size
		}
	}
	return places, true
}
