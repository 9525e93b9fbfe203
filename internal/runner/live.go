package runner

import (
	"strings"
	"sync"
	"time"

	"github.com/handoff-gate/handoff/internal/secret"
)

const (
	livePause    = 250 * time.Millisecond
	maxLiveBytes = 1 << 20
)

// A liveLog passes on a running step's output, without secrets.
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
		var stream secret.Stream
		for last := false; !last; {
			select {
			case <-stopping:
				last = true
			case <-time.After(livePause):
			}
			piece, full := l.take()
			text := stream.Add(piece)
			if full {
				text += "\n[the rest of the log will show with the verdict]\n"
				last = true
			} else if last {
				text += stream.End()
			}
			if text != "" {
				show(strings.ToValidUTF8(text, "?"))
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

func (l *liveLog) take() (piece string, full bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	piece = string(l.waiting)
	l.waiting = nil
	return piece, l.total > maxLiveBytes
}
