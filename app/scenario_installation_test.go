package app

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

func (s *scenario) installation(args []string) {
	in, by := s.repo.Installation, s.hub.User("admin")
	switch verb := s.arguments(args, 1, 1)[0]; verb {
	case "suspend", "unsuspend":
		in.Suspend(by, verb == "suspend")
	case "deselect":
		s.repo.Deselect(by)
	case "delete":
		in.Uninstall(by)
	case "unpin":
		s.repo.Unpin()
	case "pin":
		s.repo.Protect(fakehub.Protection{Rulesets: []int64{fakehub.AppID}})
	default:
		s.ts.Fatalf("installation cannot %q", verb)
	}
}

// holders prints the files of the data folder whose path or content has the text.
func (s *scenario) holders(args []string) {
	text, data := []byte(s.arguments(args, 1, 1)[0]), os.DirFS(s.server.settings.DataDir)
	s.printf("")
	if url := s.server.settings.DatabaseURL; url != "" {
		dump, err := exec.Command("pg_dump", "--data-only", url).Output()
		if s.ts.Check(err); bytes.Contains(dump, text) {
			s.printf("handoff.db on PostgreSQL\n")
		}
	}
	s.ts.Check(fs.WalkDir(data, ".", func(path string, entry fs.DirEntry, err error) error {
		var content []byte
		if err == nil && entry.Type().IsRegular() {
			if content, err = fs.ReadFile(data, path); bytes.Contains(append(content, path...), text) {
				s.printf("%s\n", path)
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // a run under way removed it
		}
		return err
	}))
}
