package app

import "github.com/handoff-gate/handoff/internal/sandbox/limit"

// reportLimits says how checks are held to their limits: in the log, and in the data folder for `handoff doctor`.
func (s *Server) reportLimits() {
	if s.settings.Runners == 0 {
		return
	}
	mode := limit.Delegate()
	if mode.Problem == "" {
		s.log.Info("checks are limited by cgroups", "memory", mode.Memory, "processes", mode.Processes)
	} else {
		s.log.Warn("checks lack cgroups, so their limits are less exact",
			"memory", mode.Memory, "processes", mode.Processes, "cause", mode.Problem)
	}
	if err := mode.Save(s.settings.DataDir); err != nil {
		s.log.Warn("could not note how checks are limited", "error", err)
	}
}
