package app

import (
	"context"
	"time"
)

// waitIdle polls, because a job that is cancelled before it starts ends with no event.
func (s *Server) waitIdle(ctx context.Context) error {
	for ticks := time.Tick(20 * time.Millisecond); ; <-ticks {
		if idle, err := s.db.IsIdle(ctx); idle || err != nil {
			return err
		}
	}
}
