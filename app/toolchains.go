package app

import (
	"context"
	"time"
)

const announceInterval = time.Minute

// toolchains identifies the environment that a new run would get. A server with no runners goes by its workers.
func (s *Server) toolchains(ctx context.Context) (string, error) {
	if s.runner == nil {
		return s.db.Tasks.LatestToolchains(ctx)
	}
	return s.runner.Toolchains(), nil
}

// announceToolchains tells the servers that have no runners what this process has.
func (s *Server) announceToolchains(ctx context.Context) {
	if err := s.db.Tasks.AnnounceToolchains(ctx, s.runner.Toolchains()); err != nil && ctx.Err() == nil {
		s.log.Warn("could not announce the toolchains", "error", err)
	}
}

// keepAnnouncing notices an upgrade that comes with no restart.
func (s *Server) keepAnnouncing(ctx context.Context) {
	for ticks := time.Tick(announceInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			s.announceToolchains(ctx)
		}
	}
}

func (s *Server) runsForOthers() bool { return s.runner != nil && s.settings.DatabaseURL != "" }
