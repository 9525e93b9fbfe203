package app

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/handoff-gate/handoff/internal/flock"
)

// A seat is one process's own part of the data folder. Processes on PostgreSQL may share the rest.
type seat struct {
	// work is scratch space. Whoever takes the seat next clears it.
	work string
	lock *os.File
}

// takeSeat takes the first seat that is free. With alone, there is only one.
func takeSeat(dir string, alone bool) (seat, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return seat{}, fmt.Errorf("create the data folder: %w; set HANDOFF_DATA_DIR to a writable folder", err)
	}
	for number := 0; ; number++ {
		s, err := trySeat(dir, number)
		switch {
		case !errors.Is(err, flock.ErrHeld):
			return s, err
		case alone:
			return s, fmt.Errorf("another server is using %s: stop it, or set HANDOFF_DATA_DIR to another folder", dir)
		}
	}
}

func trySeat(dir string, number int) (seat, error) {
	suffix := ""
	if number > 0 {
		suffix = fmt.Sprint("-", number)
	}
	lock, err := os.OpenFile(filepath.Join(dir, "lock"+suffix), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return seat{}, err
	}
	if err := flock.Try(lock, flock.Exclusive); err != nil {
		return seat{}, errors.Join(err, lock.Close())
	}
	return seat{work: filepath.Join(dir, "work"+suffix), lock: lock}, nil
}

func (s seat) leave() error { return flock.Release(s.lock) }
