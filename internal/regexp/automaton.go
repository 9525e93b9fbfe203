package regexp

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

// endOfText stands for the character before the first and after the last, as it does in regexp/syntax.
const endOfText = -1

// An automaton follows all of a pattern's alternatives at once, and remembers each step that it has worked out.
// A character then costs one look-up, where the standard package tries every alternative again.
type automaton struct {
	program *syntax.Prog
	// Characters that the pattern cannot tell apart share a column. Column 0 is for the end of the text.
	columns     [utf8.RuneSelf]uint8
	columnCount int
	// bounds cut the characters beyond ASCII into ranges that the pattern cannot tell apart either.
	bounds []rune
	// skips holds the bytes that a search passes over at once, because no match starts with them.
	skips [256]bool

	// starts holds the first states, by whether they search and by the kind of character before them.
	starts [2][4]atomic.Pointer[state]

	mu     sync.RWMutex
	states map[string]*state
}

// A state is where the alternatives stand between two characters.
type state struct {
	next []atomic.Pointer[state]
	// matched is set if a match ended before the character that led here. isOver is set if no other can follow.
	matched, isOver bool
	// isIdle is set if no match is under way.
	isIdle bool
	// searches is set if a match may also start at each later character.
	searches bool
	before   rune
	// threads are places in the program, the preferred one first.
	threads []uint32
	// beyondASCII is next for the other characters, by their range. The automaton's lock guards it.
	beyondASCII map[int]*state
}

func newAutomaton(pattern string) *automaton {
	// Tests have shown the standard package to accept the pattern, with these same calls.
	parsed, _ := syntax.Parse(pattern, syntax.Perl)
	program, _ := syntax.Compile(parsed.Simplify())
	a := &automaton{program: program, states: map[string]*state{}}
	var tests []*syntax.Inst
	seen := map[[2]rune][]rune{}
	for i := range program.Inst {
		test := &program.Inst[i]
		if len(test.Rune) == 0 {
			continue
		}
		key := [2]rune{test.Rune[0], rune(test.Arg)}
		if !slices.Equal(seen[key], test.Rune) {
			seen[key] = test.Rune
			tests = append(tests, test)
		}
	}
	a.assignColumns(tests)
	a.findBounds(tests)
	a.skips = bytesToSkip(program)
	return a
}

func (a *automaton) assignColumns(tests []*syntax.Inst) {
	known := map[string]uint8{}
	for r := range rune(utf8.RuneSelf) {
		passed := []byte{byte(kindOf(r))}
		for i, test := range tests {
			if test.MatchRune(r) {
				passed = binary.AppendUvarint(passed, uint64(i))
			}
		}
		if known[string(passed)] == 0 {
			known[string(passed)] = uint8(len(known) + 1)
		}
		a.columns[r] = known[string(passed)]
	}
	a.columnCount = len(known) + 1
}

func (a *automaton) findBounds(tests []*syntax.Inst) {
	for _, test := range tests {
		if len(test.Rune) > 1 {
			for pair := range slices.Chunk(test.Rune, 2) {
				a.bounds = append(a.bounds, pair[0]-1, pair[1])
			}
			continue
		}
		letter := test.Rune[0]
		a.bounds = append(a.bounds, letter-1, letter)
		for other := unicode.SimpleFold(letter); other != letter; other = unicode.SimpleFold(other) {
			a.bounds = append(a.bounds, other-1, other)
		}
	}
	slices.Sort(a.bounds)
	a.bounds = slices.Clone(slices.Compact(a.bounds))
}

// kinds has one character of each kind that ^, $ and \b tell apart.
var kinds = [4]rune{endOfText, '\n', 'a', ' '}

func kindOf(r rune) int {
	switch {
	case r == endOfText:
		return 0
	case r == '\n':
		return 1
	case syntax.IsWordChar(r):
		return 2
	}
	return 3
}

// start returns the state in which the text is read from a position on.
func (a *automaton) start(text string, at int, searches bool) *state {
	kind := kindOf(endOfText)
	if at > 0 {
		kind = kindOf(rune(text[at-1]))
	}
	first := &a.starts[0][kind]
	if searches {
		first = &a.starts[1][kind]
	}
	if known := first.Load(); known != nil {
		return known
	}
	s := &state{searches: searches, before: kinds[kind]}
	if !searches {
		s.threads = []uint32{uint32(a.program.Start)}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	first.Store(a.shared(s))
	return first.Load()
}

// step returns the state after the character at a position, or after the end of the text, and that character's size.
func (a *automaton) step(s *state, text string, at int) (next *state, size int) {
	r := rune(endOfText)
	column := uint8(0)
	if at < len(text) {
		r = rune(text[at])
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(text[at:])
			return a.stepBeyondASCII(s, r), size
		}
		column = a.columns[r]
	}
	if next = s.next[column].Load(); next == nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		next = a.shared(a.workOut(s, r))
		s.next[column].Store(next)
	}
	return next, 1
}

func (a *automaton) stepBeyondASCII(s *state, r rune) *state {
	const entryBytes = 64
	place, _ := slices.BinarySearch(a.bounds, r)
	a.mu.RLock()
	next := s.beyondASCII[place]
	a.mu.RUnlock()
	if next != nil {
		return next
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if s.beyondASCII == nil {
		s.beyondASCII = map[int]*state{}
	}
	next = a.shared(a.workOut(s, r))
	s.beyondASCII[place] = next
	automata.grow(entryBytes)
	return next
}

// workOut lets each thread read a character. A thread that matches ends those that are less preferred.
func (a *automaton) workOut(s *state, r rune) *state {
	next := &state{searches: s.searches, before: kinds[kindOf(r)]}
	position := syntax.EmptyOpContext(s.before, r)
	visited := make([]bool, len(a.program.Inst))
	var follow func(uint32)
	follow = func(thread uint32) {
		if visited[thread] || next.matched {
			return
		}
		visited[thread] = true
		switch inst := &a.program.Inst[thread]; inst.Op {
		case syntax.InstFail:
		case syntax.InstMatch:
			next.matched = true
		case syntax.InstAlt, syntax.InstAltMatch:
			follow(inst.Out)
			follow(inst.Arg)
		case syntax.InstNop, syntax.InstCapture:
			follow(inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^position == 0 {
				follow(inst.Out)
			}
		default:
			if r != endOfText && inst.MatchRune(r) {
				next.threads = append(next.threads, inst.Out)
			}
		}
	}
	for _, thread := range s.threads {
		follow(thread)
	}
	if s.searches {
		follow(uint32(a.program.Start))
		// A search only asks whether there is a match, so the order would only make more states.
		slices.Sort(next.threads)
		next.threads = slices.Compact(next.threads)
	}
	return next
}

// shared returns the one state that is like s. The caller holds the lock.
func (a *automaton) shared(s *state) *state {
	const stateBytes = 160
	key := []byte{byte(kindOf(s.before)), 0, 0}
	if s.matched {
		key[1] = 1
	}
	if s.searches {
		key[2] = 1
	}
	for _, thread := range s.threads {
		key = binary.AppendUvarint(key, uint64(thread))
	}
	if known := a.states[string(key)]; known != nil {
		return known
	}
	s.isIdle = len(s.threads) == 0
	isAnchored := a.program.StartCond()&syntax.EmptyBeginText != 0
	mayStartLater := s.searches && (!isAnchored || s.before == endOfText)
	s.isOver = s.isIdle && !mayStartLater
	s.next = make([]atomic.Pointer[state], a.columnCount)
	a.states[string(key)] = s
	automata.grow(stateBytes + 8*a.columnCount + 8*len(s.threads))
	return s
}
