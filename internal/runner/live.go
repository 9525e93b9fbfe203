package runner

import (
	"bytes"
	"strings"
	"sync"
	"time"

	"github.com/handoff-gate/handoff/internal/secret"
)

const (
	livePause    = 250 * time.Millisecond
	maxLiveBytes = 1 << 20
)

// A liveLog passes on a running step's output, in whole lines so that no secret is split.
type liveLog struct {
	mu      sync.Mutex
	waiting []byte
	total   int
}

func (l *liveLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = append(l.waiting, p[:min(len(p), max(0, maxLiveBytes-l.total))]...)
	l.total += len(p)
	return len(p), nil
}

// follow calls show once with no text, and then with each new part until stop.
func (l *liveLog) follow(show func(text string)) (stop func()) {
	stopping := make(chan struct{})
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		show("")
		for last := false; !last; {
			select {
			case <-stopping:
				last = true
			case <-time.After(livePause):
			}
			text, full := l.take()
			if full {
				text += "[the end of the log will show when the check has finished]\n"
				last = true
			}
			if text != "" {
				show(text)
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

func (l *liveLog) take() (text string, full bool) {
	l.mu.Lock()
	end := bytes.LastIndexByte(l.waiting, '\n') + 1
	// A key of many lines is recognised only as a whole.
	begin := bytes.LastIndex(l.waiting[:end], []byte("-----BEGIN"))
	if begin >= 0 && !bytes.Contains(l.waiting[begin:end], []byte("-----END")) {
		end = bytes.LastIndexByte(l.waiting[:begin], '\n') + 1
	}
	text = string(l.waiting[:end])
	l.waiting = l.waiting[end:]
	full = l.total > maxLiveBytes
	l.mu.Unlock()
	return secret.Redact(strings.ToValidUTF8(text, "?")), full
}
