package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/git"
)

// A store is the folder, outside a checkout, in which its hooks remember things.
type store string

const (
	threadsFolder  = "threads"
	sessionsFolder = "sessions"
	draftsFolder   = "drafts"
	// keptFor is how long a file stays after it was last written.
	keptFor = 30 * 24 * time.Hour
)

func storeOf(repo *git.Repo) store {
	home, _ := os.UserHomeDir()
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		// A user with no home folder still has the repository's own.
		state = filepath.Dir(repo.ObjectsDir())
		if home != "" {
			state = filepath.Join(home, ".local", "state")
		}
	}
	return store(filepath.Join(state, "handoff", filepath.Base(repo.Root())+"-"+shortDigest(repo.Root())))
}

func shortDigest(values ...any) string { return digest.Of(values...)[:12] }

func threadFile(branch string) string {
	return filepath.Join(threadsFolder, shortDigest(branch)+".json")
}

func draftFile(branch string) string {
	return filepath.Join(draftsFolder, filepath.Base(cmp.Or(branch, "HEAD"))+"-"+shortDigest(branch)+".md")
}

func (s store) path(name string) string { return filepath.Join(string(s), name) }

func (s store) has(name string) bool {
	_, err := os.Stat(s.path(name))
	return err == nil
}

// load gives the zero value for a file that is missing or damaged. All that is kept as JSON can be made again.
func load[T any](s store, name string) (value T) {
	data, err := os.ReadFile(s.path(name))
	if err != nil || json.Unmarshal(data, &value) != nil {
		return *new(T)
	}
	return value
}

func (s store) save(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.write(name, data)
}

// write replaces a file in one step, since a hook can be killed at any time.
func (s store) write(name string, data []byte) error {
	path := s.path(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temporary := fmt.Sprintf("%s.%d.tmp", path, os.Getpid())
	if err := os.WriteFile(temporary, data, 0o600); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

func (s store) remove(name string) error {
	if err := os.Remove(s.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// removeOld does what it can.
func (s store) removeOld() {
	_ = filepath.WalkDir(string(s), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil && !entry.IsDir() && time.Since(info.ModTime()) > keptFor {
			_ = os.Remove(path)
		}
		return nil
	})
}
