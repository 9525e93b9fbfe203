package app

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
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
		case !errors.Is(err, syscall.EWOULDBLOCK):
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
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return seat{}, errors.Join(err, lock.Close())
	}
	return seat{work: filepath.Join(dir, "work"+suffix), lock: lock}, nil
}

// leave unlocks outright, since a child between fork and exec shares the lock.
func (s seat) leave() error {
	return errors.Join(syscall.Flock(int(s.lock.Fd()), syscall.LOCK_UN), s.lock.Close())
}
