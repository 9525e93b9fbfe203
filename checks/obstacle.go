package checks

import (
	"strings"
)

// An obstacle is a reason, other than the code, why a check did not pass here.
type obstacle struct {
	cause, fix string
	// certain is unset when a real failure could print the same words.
	certain bool
}

const (
	fixTool      = "Install it on the Handoff server, on the `PATH` of `handoff serve`; or record a command that does not need it."
	fixNetwork   = "Checks reach only the hosts under `sandbox.network` in the policy. List the host there, fetch what is needed in `sandbox.setup`, or record a command that works offline."
	fixSubmodule = "Push the commit that the submodule pins. Its repository must be on this GitHub host; a private one must be in the App's installation, and a submodule of the default branch already. Otherwise ask a maintainer to check by hand and approve."
	fixSetup     = "Re-run the check if a registry was down. Otherwise correct the manifest, or give the commands that install the dependencies as `sandbox.setup` in the policy. A private host must be in the server's `HANDOFF_SETUP_HOSTS`."
)

// limitFix names the setting behind a limit.
func limitFix(limit string) string {
	switch limit {
	case "processes":
		return "Start fewer processes, or ask whoever runs the Handoff server to raise `HANDOFF_MAX_PROCESSES`."
	case "disk":
		return "Write less, or ask whoever runs the Handoff server to raise `HANDOFF_MAX_DISK`."
	}
	return "Raise `sandbox.memory` in the policy, or record a command that needs less."
}

// lacksDependency reports whether a step's own output, before setup's log, shows that something is missing.
func (r Result) lacksDependency() bool {
	r.Output, _, _ = strings.Cut(r.Output, "\nhandoff: before this check, ")
	r.Setup = ""
	return missingDependency.MatchString(r.Output) || obstacleTo(r).cause != ""
}

// exitNotFound is the shell's status for a command that does not exist.
const exitNotFound = 127

// obstacleTo returns what kept a step from passing; its cause is empty if nothing of ours did.
func obstacleTo(r Result) obstacle {
	switch {
	case r.Trouble != "":
		return obstacle{"the sandbox failed with " + code(r.Trouble), "Re-run the check. If this stays, tell whoever runs the Handoff server.", true}
	case r.NoImage != "":
		return obstacle{"its image could not be used: " + code(r.NoImage), "Set `sandbox.image` in the policy to a public image that has bash.", true}
	case r.Unready != "":
		return obstacle{"a service did not start: " + code(r.Unready), "Correct `sandbox.services` in the policy, or install the service on the Handoff server.", true}
	case r.TimedOut:
		return obstacle{"it hit the time limit", "Raise `sandbox.timeout` in the policy, or record a quicker command.", true}
	case r.Limit != "" && !r.Passed():
		return obstacle{"it hit the limit on " + r.Limit, limitFix(r.Limit), true}
	case len(r.NoSubmodules) > 0:
		return obstacle{"a submodule is missing: " + listed(r.NoSubmodules), fixSubmodule, true}
	case r.Setup != "":
		return obstacle{"setup failed: " + code(r.Setup), fixSetup, r.Unmet == "" || r.lacksDependency()}
	case len(r.Refused) > 0:
		return obstacle{"it was refused a connection to " + code(r.Refused[0]), fixNetwork, false}
	}
	for _, s := range obstacleSigns {
		if m := s.sign.FindStringSubmatch(r.ending()); m != nil {
			o := s.obstacle
			if len(m) > 1 {
				o.cause = strings.Replace(o.cause, "%s", code(m[1]), 1)
			}
			o.certain = o.certain || r.ExitCode == exitNotFound
			return o
		}
	}
	return obstacle{}
}

// obstacle discounts a sign that the base prints too while passing: there it is only noise in the log.
func (t *trial) obstacle() obstacle {
	o := obstacleTo(*t.head)
	if !o.certain && t.head.Setup != "" && t.base != nil && t.base.Passed() && t.base.Unmet == t.head.Unmet {
		return obstacle{} // the base lacks just the same, and passes
	}
	if !o.certain && t.base != nil && t.base.Passed() && obstacleTo(*t.base).cause == o.cause {
		return obstacle{}
	}
	return o
}
