package app

import "context"

func (s *Server) waitIdle(ctx context.Context) error { return s.store.WaitIdle(ctx) }
