package sandbox

import (
	"fmt"
	"io/fs"
	"time"
)

// NewFiles returns the matching regular files that the last Run wrote in the
// tree, outside .git, by relative path. More than limit bytes in all is an error.
func (w *Workspace) NewFiles(match func(path string) bool, limit int64) (map[string][]byte, error) {
	found := map[string][]byte{}
	if w.lastRun.IsZero() {
		return found, nil
	}
	files, err := w.tree.open()
	if err != nil {
		return nil, fmt.Errorf("read new files: %w", err)
	}
	defer files.Close()
	left := limit
	err = walk(files, ".", func(name string, info fs.FileInfo) (err error) {
		switch {
		case name == ".git":
			return fs.SkipDir
		case info.IsDir():
			return makeAccessible(files, name, info)
		case !info.Mode().IsRegular() || !changeTime(info).After(w.lastRun) || !match(name):
			return nil
		}
		left -= info.Size()
		if left < 0 {
			return fmt.Errorf("they hold more than %d bytes", limit)
		}
		if err := makeAccessible(files, name, info); err != nil {
			return err
		}
		found[name], err = files.ReadFile(name)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read new files: %w", err)
	}
	return found, nil
}

// markRunStart reads the filesystem's clock from a file just written, then waits for
// its next tick, so that every file that the run writes has a later time.
func (w *Workspace) markRunStart(name string) error {
	w.lastRun = time.Time{}
	for {
		info, err := w.root.Stat(name)
		if err != nil {
			return err
		}
		switch now := changeTime(info); {
		case w.lastRun.IsZero():
			w.lastRun = now
		case !now.Equal(w.lastRun):
			return nil
		default:
			time.Sleep(time.Millisecond)
		}
		if err := w.root.Chtimes(name, time.Time{}, time.Now()); err != nil {
			return err
		}
	}
}
