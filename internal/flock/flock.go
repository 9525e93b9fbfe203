// Package flock locks an open file or folder among processes. A process that dies lets go.
package flock

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// A Mode says whether others may hold the lock too.
type Mode int

// The modes.
const (
	Shared    Mode = syscall.LOCK_SH
	Exclusive Mode = syscall.LOCK_EX
)

// ErrHeld means that another has the lock.
var ErrHeld = errors.New("it is in use")

// Try takes the lock, or gives ErrHeld.
func Try(file *os.File, mode Mode) error {
	if err := syscall.Flock(int(file.Fd()), int(mode)|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
		return err
	}
	return ErrHeld
}

// Retry calls try until it gives something other than ErrHeld. It polls, since a blocked flock cannot be cancelled.
func Retry(ctx context.Context, try func() error) error {
	for {
		if err := try(); !errors.Is(err, ErrHeld) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Release unlocks and closes the file. Closing is not enough: a child between fork and exec shares the lock.
func Release(file *os.File) error {
	return errors.Join(syscall.Flock(int(file.Fd()), syscall.LOCK_UN), file.Close())
}
