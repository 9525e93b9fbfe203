package sandbox

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	outputLimit = 1 << 20
	// keptHalf leaves room for the line that says how much was cut.
	keptHalf = outputLimit/2 - 32
)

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
		return text(string(o.head) + string(o.tail))
	}
	head, tail := o.head, o.tail[len(o.tail)-keptHalf:]
	for range utf8.UTFMax - 1 {
		if r, size := utf8.DecodeLastRune(head); r == utf8.RuneError && size == 1 {
			head = head[:len(head)-1]
		}
		if !utf8.RuneStart(tail[0]) {
			tail = tail[1:]
		}
	}
	cut := o.total - int64(len(head)+len(tail))
	return text(fmt.Sprintf("%s\n[%d bytes of output cut]\n%s", head, cut, tail))
}

// text replaces bad bytes with a one-byte mark, so that the limit still holds.
func text(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "?"), "\x00", "?")
}
