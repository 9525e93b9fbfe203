package transcript

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Candidate is a transcript of work in some folder.
type Candidate struct {
	Agent, Path string
	Updated     time.Time // of its last record
	modified    time.Time
}

// Caller names the agent that runs this program, or is empty if that is unknown.
func Caller() string {
	set := func(name string) bool { return os.Getenv(name) != "" }
	switch {
	// CODEX_HOME and CLAUDE_CONFIG_DIR prove nothing: people set them in their own shells.
	case slices.ContainsFunc([]string{"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_CI", "CODEX_MANAGED_BY_NPM"}, set):
		return Codex
	case set("CLAUDECODE"), set("CLAUDE_CODE_ENTRYPOINT"):
		return Claude
	}
	return ""
}

// Find lists the transcripts of work in dir or elsewhere in its repository, newest first.
// It passes over subagents' files, and files that it cannot read.
func Find(dir string) ([]Candidate, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	here := project(dir)
	var found []Candidate
	for _, root := range roots() {
		err := filepath.WalkDir(resolved(root), func(path string, entry fs.DirEntry, err error) error {
			switch {
			case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
			case err != nil:
				return err
			case entry.IsDir() && entry.Name() == "subagents":
				return fs.SkipDir
			case isTranscriptName(path):
				if c, ok := candidate(path, here); ok {
					found = append(found, c)
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(found, func(a, b Candidate) int {
		return cmp.Or(b.Updated.Compare(a.Updated), b.modified.Compare(a.modified), strings.Compare(b.Path, a.Path))
	})
	return found, nil
}

func roots() (dirs []string) {
	home, _ := os.UserHomeDir()
	for _, root := range [][3]string{{"CLAUDE_CONFIG_DIR", ".claude", "projects"}, {"CODEX_HOME", ".codex", "sessions"}} {
		if moved := os.Getenv(root[0]); moved != "" {
			dirs = append(dirs, filepath.Join(moved, root[2]))
		} else if home != "" {
			dirs = append(dirs, filepath.Join(home, root[1], root[2]))
		}
	}
	return dirs
}

func isTranscriptName(name string) bool {
	return strings.HasSuffix(name, ".jsonl") || strings.HasSuffix(name, ".jsonl.zst")
}

func candidate(path, here string) (Candidate, bool) {
	agent, first, err := identify(context.Background(), path)
	cwd := first.Get("cwd").Str
	if err != nil || !filepath.IsAbs(cwd) || project(cwd) != here || first.Get("source.subagent").Exists() ||
		first.Get("isSidechain").Bool() && strings.HasPrefix(filepath.Base(path), "agent-") {
		return Candidate{}, false
	}
	info, err := os.Stat(path)
	if err != nil {
		return Candidate{}, false
	}
	return Candidate{agent, path, cmp.Or(lastTime(path, info.Size()), info.ModTime()), info.ModTime()}, true
}

// project is the top of the working tree that holds dir, or else dir.
func project(dir string) string {
	dir = resolved(dir)
	for top := dir; top != filepath.Dir(top); top = filepath.Dir(top) {
		if _, err := os.Stat(filepath.Join(top, ".git")); err == nil {
			return top
		}
	}
	return dir
}

// resolved follows the links in as much of path as still exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}

// lastTime is zero if the end of the file tells no time. Unlike the file's own time, it survives a copy.
func lastTime(path string, size int64) (last time.Time) {
	note := func(record gjson.Result) bool {
		if stamp, err := time.Parse(time.RFC3339, record.Get("timestamp").Str); err == nil {
			last = stamp
		}
		return true
	}
	const end = 256 << 10
	if strings.HasSuffix(path, ".zst") {
		_, _ = eachRecord(context.Background(), path, note)
	} else if file, err := os.Open(path); err == nil {
		defer file.Close()
		_, _ = readRecords(context.Background(), io.NewSectionReader(file, max(size-end, 0), end), note)
	}
	return last
}
