package app

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"time"

	"github.com/handoff-gate/handoff/app/internal/datadir"
	"github.com/handoff-gate/handoff/internal/testbed"
)

func (s *scenario) tidy(args []string) {
	var flags flag.FlagSet
	settings := s.server.settings
	days := flags.Int("days", 0, "")
	flags.Int64Var(&settings.DiskBudget, "budget", settings.DiskBudget, "")
	s.parse(&flags, args, 0, 0)
	s.ts.Check(s.server.db.Expire(context.Background(), time.Now().AddDate(0, 0, *days), settings.Retention))
	janitor := datadir.Janitor{Settings: settings, DB: s.server.db, Runner: s.server.runner, Metrics: s.server.metrics, Log: s.server.Server.log}
	s.ts.Check(janitor.Clean(context.Background()))
}

func (s *scenario) kept([]string) {
	s.printf("")
	for _, folder := range s.server.janitor.Folders() {
		s.printf("%s\n", folder.Kind)
	}
}

func (s *scenario) metrics([]string) { s.printf("%s%s", s.get("/metrics"), s.get("/readyz")) }

func (s *scenario) backup([]string) {
	s.ts.Check(Backup(context.Background(), s.server.settings, s.ts.MkAbs("backup")))
}

func (s *scenario) restore([]string) {
	s.server.stop()
	settings := &s.server.settings
	settings.DataDir = filepath.Join(settings.DataDir, "restored")
	if postgres := s.ts.Value("postgres").(*testbed.Postgres); postgres != nil {
		url, err := postgres.NewDatabase(context.Background())
		s.ts.Check(err)
		settings.DatabaseURL = url
	}
	s.ts.Check(os.Chmod(filepath.Dir(settings.DataDir), 0o711))
	s.ts.Check(Restore(context.Background(), *settings, s.ts.MkAbs("backup")))
	s.server.start()
}
