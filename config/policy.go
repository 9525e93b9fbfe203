// Package config holds a repository's policy and the server's settings.
package config

import "time"

// PolicyPath is where a repository keeps its policy, on the default branch.
const PolicyPath = ".github/handoff.yml"

// PolicyPaths lists the names that a policy may have. The first one that exists applies.
func PolicyPaths() []string { return []string{PolicyPath, ".github/handoff.yaml"} }

// OwnerRepository holds the policy for those of its owner's repositories that have none.
const OwnerRepository = ".github"

// Policy is what a repository asks of agents' pull requests.
type Policy struct {
	// Mode is "enforce" or "report".
	Mode string
	// RequireHandoff is "agents", "all" or "never".
	RequireHandoff string
	// Agents are logins, added to the known bots.
	Agents []string
	// Approvers are logins or org/team names; empty means write access.
	Approvers []string
	// SelfApproval is "button", "never" or "always".
	SelfApproval string
	// Checks always run, in the order written.
	Checks []Check
	// CI maps a command pattern to the check run that stands in for rerunning it.
	CI map[string]string
	// Notify maps a handoff's receiver to the mention or label that wakes it.
	Notify        map[string]string
	Forbidden     []string
	NeedsApproval []string
	// Findings maps a finding's code to "fail", "review", "notice" or "off".
	Findings map[string]string
	Sandbox  Sandbox
}

// A Check is a named command that the policy requires.
type Check struct {
	Name string
	Run  string
}

// Sandbox is the environment in which checks run.
type Sandbox struct {
	// Image is an OCI image to use as the root; empty means the host's toolchains.
	Image string
	// Setup is nil to detect the commands from the manifests, and empty for none.
	Setup    []string
	Services []Service
	Env      map[string]string
	// Network lists the hosts that checks may reach.
	Network []string
	Timeout time.Duration
	// Memory is in bytes.
	Memory  int64
	Retries int
}

// A Service runs beside the checks. It has a Name ("postgres" or "redis"), or a command to Run.
type Service struct {
	Name  string
	Run   string
	Ready string
}

// DefaultPolicy applies to a repository that has no policy.
func DefaultPolicy() Policy {
	return Policy{
		Mode:           "enforce",
		RequireHandoff: "agents",
		SelfApproval:   "button",
		NeedsApproval:  []string{"change_ci", "change_permissions", "change_agent_instructions", "change_policy"},
		Sandbox:        Sandbox{Timeout: 10 * time.Minute, Memory: 4 << 30, Retries: 1},
	}
}
