package sandbox

import (
	"errors"
	"io/fs"
	"syscall"
	"time"
)

func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctimespec.Unix())
}

// macOS has only the host backend, so it has no guest.
func newGuest(string) *guest { return nil }

func onOwnThread(func() error) error { return errors.ErrUnsupported }

func (*guest) stage([]mount, func([]mount) error) error { return errors.ErrUnsupported }
