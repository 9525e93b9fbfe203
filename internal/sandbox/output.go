package sandbox

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	outputLimit = 1 << 20
	// cutMarkBytes is room for a line that says how much was cut.
	cutMarkBytes = 64
	keptHalf     = (outputLimit - cutMarkBytes) / 2
	// middleStart lies in the head, so that a failure at its very end keeps the lines that follow.
	middleStart = keptHalf - keptBefore - keptAfter
)

// A capture collects what processes write to its pipe.
type capture struct {
	pipe    *os.File
	reader  *os.File
	output  output
	drained chan struct{}
}

// startCapture also copies the output to live, as it comes. The caller must call finish.
func startCapture(live io.Writer) (*capture, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	c := &capture{pipe: writer, reader: reader, drained: make(chan struct{})}
	go func() {
		defer close(c.drained)
		defer reader.Close()
		_, _ = io.Copy(io.MultiWriter(&c.output, live), reader)
	}()
	return c, nil
}

func (c *capture) finish(failed bool) string {
	_ = c.pipe.Close()
	// On the host, a daemon can outlive its command and hold the pipe open.
	_ = c.reader.SetReadDeadline(time.Now().Add(2 * time.Second))
	<-c.drained
	return c.output.text(failed)
}

// output keeps the head and the tail of a stream, and the first failures between them.
type output struct {
	head, tail []byte
	middle     *middle
	total      int64
}

func (o *output) Write(p []byte) (int, error) {
	o.total += int64(len(p))
	n := min(len(p), keptHalf-len(o.head))
	o.head = append(o.head, p[:n]...)
	o.tail = append(o.tail, p[n:]...)
	if n < len(p) {
		if o.middle == nil {
			o.middle = newMiddle(middleStart)
			o.middle.write(o.head[middleStart:])
		}
		o.middle.write(p[n:])
	}
	if len(o.tail) > 4*keptHalf {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-keptHalf:]...)
	}
	return len(p), nil
}

// text has the middle's failures only if the command failed. The tail makes room for them.
func (o *output) text(failed bool) string {
	if o.total <= 2*keptHalf {
		return cleanText(string(o.head) + string(o.tail))
	}
	var failures []passage
	if failed {
		failures = o.middle.finish()
	}
	room := keptHalf
	for _, failure := range failures {
		room -= len(failure.text) + cutMarkBytes
	}
	head := o.head
	tail := o.tail[len(o.tail)-room:]
	// Drop the characters that the cut split.
	for range utf8.UTFMax - 1 {
		if r, size := utf8.DecodeLastRune(head); r == utf8.RuneError && size == 1 {
			head = head[:len(head)-1]
		}
		if !utf8.RuneStart(tail[0]) {
			tail = tail[1:]
		}
	}
	last := passage{o.total - int64(len(tail)), string(tail)}
	failures = slices.DeleteFunc(failures, func(failure passage) bool { return failure.start >= last.start })
	return cleanText(joinPassages(slices.Concat([]passage{{0, string(head)}}, failures, []passage{last})))
}

// joinPassages says how much is missing between them.
func joinPassages(passages []passage) string {
	var text strings.Builder
	var end int64
	for _, p := range passages {
		if p.start > end {
			fmt.Fprintf(&text, "\n[%d bytes of output cut]\n", p.start-end)
			end = p.start
		}
		if p.end() > end {
			text.WriteString(p.text[end-p.start:])
			end = p.end()
		}
	}
	return text.String()
}

// cleanText replaces bad bytes with a one-byte mark, so that the limit still holds.
func cleanText(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "?"), "\x00", "?")
}
