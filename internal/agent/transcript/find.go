package transcript

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// Candidate is a transcript of work in some folder.
type Candidate struct {
	Agent, Path string
	Updated     time.Time // of its last record
	modified    time.Time
}

// These variables are set by each agent in the commands that it runs.
// CODEX_HOME and CLAUDE_CONFIG_DIR are not among them: people set those in their own shells.
var (
	claudeVariables = []string{"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT"}
	codexVariables  = []string{
		"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED",
		"CODEX_CI", "CODEX_MANAGED_BY_NPM",
	}
)

// CallingAgent names the agent that runs this program, or is empty if that is unknown.
func CallingAgent() string {
	isSet := func(name string) bool { return os.Getenv(name) != "" }
	switch {
	case slices.ContainsFunc(codexVariables, isSet):
		return Codex
	case slices.ContainsFunc(claudeVariables, isSet):
		return Claude
	}
	return ""
}

// IsCaller reports whether s is the session that runs this program, which is always in the middle of a turn.
// command is the name of the subcommand or MCP tool that is running.
func (s Session) IsCaller(command string) bool {
	for _, name := range []string{"CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID"} {
		if id := os.Getenv(name); len(id) >= 32 && strings.Contains(filepath.Base(s.Path), id) {
			return true
		}
	}
	// It is a tool's name, a tool that Codex calls from a script, or a shell command.
	const forms = `^(?:\S*handoff\S*)?%s\b|tools\.\S*handoff\S*%[1]s\b|(?:^|[\s/;&(])handoff %[1]s\b`
	call := regexp.MustCompile(fmt.Sprintf(forms, command))
	return s.State == Unfinished && s.AwaitsResult && call.MatchString(s.LastStep.Text)
}

// Find lists the transcripts of work in dir or elsewhere in its repository, newest first.
// It skips subagents' files, and files that it cannot read.
func Find(dir string) ([]Candidate, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	here := projectRoot(dir)
	var found []Candidate
	for _, root := range transcriptFolders() {
		err := filepath.WalkDir(git.ResolveLinks(root), func(path string, entry fs.DirEntry, err error) error {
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
			return nil, fmt.Errorf("look for transcripts in %s: %w", root, err)
		}
	}
	slices.SortFunc(found, func(a, b Candidate) int {
		return cmp.Or(b.Updated.Compare(a.Updated), b.modified.Compare(a.modified), strings.Compare(b.Path, a.Path))
	})
	return found, nil
}

func transcriptFolders() (dirs []string) {
	home, _ := os.UserHomeDir()
	add := func(variable, inHome, subfolder string) {
		if moved := os.Getenv(variable); moved != "" {
			dirs = append(dirs, filepath.Join(moved, subfolder))
		} else if home != "" {
			dirs = append(dirs, filepath.Join(home, inHome, subfolder))
		}
	}
	add("CLAUDE_CONFIG_DIR", ".claude", "projects")
	add("CODEX_HOME", ".codex", "sessions")
	return dirs
}

func isTranscriptName(name string) bool {
	return strings.HasSuffix(name, ".jsonl") || strings.HasSuffix(name, ".jsonl.zst")
}

func candidate(path, here string) (Candidate, bool) {
	agent, first, err := identify(context.Background(), path)
	cwd := first.Get("cwd").Str
	isCodexSubagent := first.Get("source.subagent").Exists()
	isClaudeSubagent := first.Get("isSidechain").Bool() && strings.HasPrefix(filepath.Base(path), "agent-")
	if err != nil || isCodexSubagent || isClaudeSubagent || !filepath.IsAbs(cwd) || projectRoot(cwd) != here {
		return Candidate{}, false
	}
	info, err := os.Stat(path)
	if err != nil {
		return Candidate{}, false
	}
	return Candidate{agent, path, cmp.Or(lastTimestamp(path, info.Size()), info.ModTime()), info.ModTime()}, true
}

// projectRoot is the top of the working tree that holds dir, or else dir.
func projectRoot(dir string) string {
	dir = git.ResolveLinks(dir)
	return cmp.Or(git.RootOf(dir), dir)
}

// lastTimestamp is zero if the end of the file has none. Unlike the file's own time, it survives a copy.
func lastTimestamp(path string, size int64) (last time.Time) {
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
