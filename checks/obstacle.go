package checks

import (
	"regexp"
	"strings"
)

// An obstacle is a reason, other than the code, why a check did not pass here.
type obstacle struct {
	cause, fix string
	// certain is unset when a real failure could print the same words.
	certain bool
}

const (
	fixTool    = "Install it on the Handoff server, on the `PATH` of `handoff serve`; or record a command that does not need it."
	fixNetwork = "Checks have no network. Vendor what the command needs, or record one that works offline."
)

// obstacleSigns are what shells and tools print when the sandbox lacks something.
// The first group, if any, fills the %s of the cause.
var obstacleSigns = []struct {
	sign *regexp.Regexp
	obstacle
}{
	{regexp.MustCompile(`(?m)^\S+: (?:line )?\d+: (?:exec: )?([^\s:/]+): (?:command )?not found$`), obstacle{"%s is not installed", fixTool, false}},
	{regexp.MustCompile(`(?m)^\S*(?:make(?:\[\d+\])?|env): ['‘]?([^\s:/'’]+)['’]?: (?:No such file or directory|[Cc]ommand not found)$`), obstacle{"%s is not installed", fixTool, false}},
	{regexp.MustCompile(`(?m)^\S*python[\d.]*: No module named (\S+)$`), obstacle{"the Python module %s is not installed", fixTool, false}},
	{regexp.MustCompile(`(?m)^go: \S+ requires (go >= \S+)`), obstacle{"it needs %s, which is newer than the installed Go", fixTool, true}},
	{regexp.MustCompile(`module lookup disabled by GOPROXY=off|npm (?:ERR!|error) code ENOTCACHED`), obstacle{"it needs dependencies that are not installed", fixNetwork, true}},
	{regexp.MustCompile(`(?i)could not resolve host|temporary failure in name resolution|network is unreachable|\b(?:ENOTFOUND|EAI_AGAIN|ENETUNREACH)\b|dial (?:tcp|udp).*: lookup `),
		obstacle{"it tried to reach the network", fixNetwork, false}},
}

// exitNotFound is the shell's status for a command that does not exist.
const exitNotFound = 127

// obstacleTo returns what kept a step from passing; its cause is empty if nothing of ours did.
func obstacleTo(r Result) obstacle {
	switch {
	case r.Trouble != "":
		return obstacle{"the sandbox failed with " + code(r.Trouble), "Re-run the check. If this stays, tell whoever runs the Handoff server.", true}
	case r.TimedOut:
		return obstacle{"it hit the time limit", "Raise `sandbox.timeout` in the policy, or record a quicker command.", true}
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
	if !o.certain && t.base != nil && t.base.Passed() && obstacleTo(*t.base).cause == o.cause {
		return obstacle{}
	}
	return o
}
