package limit

import (
	"context"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	diskPause = 250 * time.Millisecond
	minEntry  = 512  // so that empty files count too
	maxDepth  = 1000 // each level holds a file descriptor
)

// WatchDisk returns true as soon as it sees OverDisk, and false when ctx ends.
// A command that ends within a quarter of a second is never measured.
func WatchDisk(ctx context.Context, limit int64, dirs ...string) bool {
	return watch(ctx, diskPause, func() bool { return OverDisk(ctx, limit, dirs...) })
}

// OverDisk reports whether what the folders hold takes up more than limit
// bytes. It follows no link inside them, and skips what it may not read.
func OverDisk(ctx context.Context, limit int64, dirs ...string) bool {
	if limit == 0 {
		return false
	}
	m := meter{left: limit, linked: map[uint64]bool{}}
	for _, dir := range dirs {
		m.walk(ctx, unix.AT_FDCWD, dir+"/", 0)
	}
	return m.left < 0
}

// Size is the bytes that a folder holds, counted as OverDisk does, up to a tebibyte.
func Size(ctx context.Context, dir string) int64 {
	const most = 1 << 40
	m := meter{left: most, linked: map[uint64]bool{}}
	m.walk(ctx, unix.AT_FDCWD, dir+"/", 0)
	return most - m.left
}

type meter struct {
	left   int64
	linked map[uint64]bool // inodes with several names count once
}

// walk goes by descriptor, since the command may rename things meanwhile.
func (m *meter) walk(ctx context.Context, parent int, name string, depth int) {
	if depth > maxDepth {
		m.left = -1
		return
	}
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	dir := os.NewFile(uintptr(fd), name)
	defer dir.Close()
	for m.left >= 0 && ctx.Err() == nil {
		names, err := dir.Readdirnames(256)
		if err != nil {
			return
		}
		for _, name := range names {
			var stat unix.Stat_t
			if unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
				continue
			}
			switch {
			case stat.Mode&unix.S_IFMT == unix.S_IFDIR:
				m.walk(ctx, fd, name, depth+1)
			case m.linked[stat.Ino]:
				continue
			case stat.Nlink > 1:
				m.linked[stat.Ino] = true
			}
			m.left -= max(stat.Blocks*512, minEntry)
		}
	}
}
