package sandbox

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/logtext"
)

const (
	// The bytes that are kept before and after a line that reports a failure.
	keptBefore = 3 << 10
	keptAfter  = 6 << 10
	// scanBytes are gathered before they are searched.
	scanBytes = 256 << 10
)

// mostPassages is counted by severity, so that errors that passing tests print leave room for a failed test.
var mostPassages = map[logtext.Severity]int{logtext.ReportsFailure: 16, logtext.ReportsError: 4}

// A passage is a part of the output, which starts at an offset.
type passage struct {
	start int64
	text  string
}

func (p passage) end() int64 { return p.start + int64(len(p.text)) }

// middle keeps the passages around the first failures in an output that is too long to keep.
type middle struct {
	passages []passage
	counts   map[logtext.Severity]int
	// seen has the shapes of their lines. A line that only repeats one gets no passage.
	seen map[string]bool
	// pending starts at offset. Its first searched bytes are only there to go before a failure.
	pending  []byte
	offset   int64
	searched int
}

func newMiddle(offset int64) *middle {
	return &middle{offset: offset, counts: map[logtext.Severity]int{}, seen: map[string]bool{}}
}

func (m *middle) write(p []byte) {
	m.pending = append(m.pending, p...)
	if len(m.pending) < scanBytes {
		return
	}
	m.search(len(m.pending) - keptAfter)
	dropped := m.searched - keptBefore
	m.pending = append(m.pending[:0], m.pending[dropped:]...)
	m.offset += int64(dropped)
	m.searched = keptBefore
}

// finish returns the passages in order. They may overlap.
func (m *middle) finish() []passage {
	m.search(len(m.pending))
	return m.passages
}

// search reads the lines that start before end.
func (m *middle) search(end int) {
	text := string(m.pending)
	at := m.searched
	m.searched = end
	isFull := m.counts[logtext.ReportsFailure] == mostPassages[logtext.ReportsFailure]
	if isFull || !logtext.MayReport(text) {
		return
	}
	for line := range strings.Lines(text[at:]) {
		if at >= end {
			return
		}
		if m.isNew(line) {
			m.keep(text, at)
		}
		at += len(line)
	}
}

// isNew counts a line that gets a passage.
func (m *middle) isNew(line string) bool {
	severity := logtext.SeverityOf(line)
	if m.counts[severity] >= mostPassages[severity] {
		return false
	}
	shape := logtext.Shape(line[:min(len(line), keptAfter)])
	if m.seen[shape] {
		return false
	}
	m.seen[shape] = true
	m.counts[severity]++
	return true
}

// keep cuts between lines, or else between words, so that it leaves no half of a secret.
func (m *middle) keep(text string, at int) {
	from := max(0, at-keptBefore)
	from += strings.IndexByte(text[from:at], '\n') + 1
	after := text[at:min(len(text), at+keptAfter)]
	length := strings.LastIndexByte(after, '\n') + 1
	if length == 0 {
		length = strings.LastIndexByte(after, ' ') + 1
	}
	m.passages = append(m.passages, passage{m.offset + int64(from), strings.Clone(text[from : at+length])})
}
