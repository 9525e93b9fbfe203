package seccomp

import "errors"

// A Watcher needs Linux.
type Watcher struct{}

// WatchThread needs Linux.
func WatchThread() (*Watcher, error) { return nil, errors.ErrUnsupported }

// Stop knows of no refused call.
func (*Watcher) Stop() []string { return nil }
