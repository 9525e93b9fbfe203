package doctor

import "github.com/handoff-gate/handoff/internal/sandbox/limit"

// checkLimits prefers what the server found at its start, because this process is in another cgroup.
func (e *checkup) checkLimits() {
	whose := "at its last start, the server limited "
	mode, err := limit.SavedMode(e.Settings.DataDir)
	if err != nil {
		whose = "no server has noted its mode in the data folder; one started from here would limit "
		mode = limit.Delegate()
	}
	if mode.Problem == "" {
		e.pass("limits", whose+mode.String())
		return
	}
	e.warn("limits", whose+mode.String()+", which is less exact than cgroups: "+mode.Problem,
		"Run the server in a systemd unit with Delegate=yes, as the .deb does.")
}
