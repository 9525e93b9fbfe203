package sandbox

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	outputLimit = 1 << 20
	// keptHalf leaves room for the line that says how much was cut.
	keptHalf = outputLimit/2 - 32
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

func (c *capture) finish() string {
	_ = c.pipe.Close()
	// On the host, a daemon can outlive its command and hold the pipe open.
	_ = c.reader.SetReadDeadline(time.Now().Add(2 * time.Second))
	<-c.drained
	return c.output.String()
}

// output keeps the head and the tail of a stream.
type output struct {
	head, tail []byte
	total      int64
}

func (o *output) Write(p []byte) (int, error) {
	o.total += int64(len(p))
	n := min(len(p), keptHalf-len(o.head))
	o.head = append(o.head, p[:n]...)
	o.tail = append(o.tail, p[n:]...)
	if len(o.tail) > 4*keptHalf {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-keptHalf:]...)
	}
	return len(p), nil
}

func (o *output) String() string {
	if o.total <= 2*keptHalf {
		return cleanText(string(o.head) + string(o.tail))
	}
	head := o.head
	tail := o.tail[len(o.tail)-keptHalf:]
	// Drop the characters that the cut split.
	for range utf8.UTFMax - 1 {
		if r, size := utf8.DecodeLastRune(head); r == utf8.RuneError && size == 1 {
			head = head[:len(head)-1]
		}
		if !utf8.RuneStart(tail[0]) {
			tail = tail[1:]
		}
	}
	cut := o.total - int64(len(head)+len(tail))
	return cleanText(fmt.Sprintf("%s\n[%d bytes of output cut]\n%s", head, cut, tail))
}

// cleanText replaces bad bytes with a one-byte mark, so that the limit still holds.
func cleanText(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "?"), "\x00", "?")
}
