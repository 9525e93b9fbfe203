package sandbox

import (
	"os"

	"github.com/handoff-gate/handoff/internal/sandbox/seccomp"
)

// filterCalls puts the outer seccomp filter on this thread, and returns the inner one for bubblewrap to read.
// Both results are nil on a processor for which there is no filter. Stop the watcher even after an error.
func (w *Workspace) filterCalls() (inner *os.File, watcher *seccomp.Watcher, err error) {
	if !seccomp.Supported() {
		return nil, nil, nil
	}
	watcher, err = seccomp.WatchThread()
	if err != nil {
		return nil, nil, err
	}
	program, err := seccomp.Inner(watcher)
	if err != nil {
		return nil, watcher, err
	}
	inner, err = w.fileWith("filter", program)
	return inner, watcher, err
}

// fileWith writes a file that commands cannot see, and opens it for reading.
func (w *Workspace) fileWith(name string, content []byte) (*os.File, error) {
	if err := w.root.WriteFile(name, content, 0o600); err != nil {
		return nil, err
	}
	return w.root.Open(name)
}
