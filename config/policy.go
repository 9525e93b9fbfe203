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
	Mode string `json:"Mode"`
	// RequireHandoff is "agents", "all" or "never".
	RequireHandoff string `json:"RequireHandoff"`
	// InsistsOnHandoff is set if the file itself has require_handoff. No other evidence then replaces a handoff.
	InsistsOnHandoff bool `json:"InsistsOnHandoff,omitempty"`
	// Agents are logins, added to the known bots.
	Agents []string `json:"Agents"`
	// Approvers are logins or org/team names; empty means write access.
	Approvers []string `json:"Approvers"`
	// SelfApproval is "button", "never" or "always".
	SelfApproval string `json:"SelfApproval"`
	// Checks run in the order written. If it is nil, the repository's own checks are found and run.
	Checks []Check `json:"Checks"`
	// CheckPaths limits a check, by its name, to the pull requests that change a path which one of the globs covers.
	CheckPaths map[string][]string `json:"CheckPaths,omitempty"`
	// CI maps a command pattern to the check run that stands in for rerunning it.
	CI map[string]string `json:"CI"`
	// Notify maps a handoff's receiver to the comment or label that tells it of a verdict.
	Notify        map[string]string `json:"Notify"`
	Forbidden     []string          `json:"Forbidden"`
	NeedsApproval []string          `json:"NeedsApproval"`
	// Findings maps a finding's code to "fail", "review", "notice" or "off".
	Findings map[string]string `json:"Findings"`
	Sandbox  Sandbox           `json:"Sandbox"`
	// ManualClaims is the level of a claim about a check by hand: "review" or "notice". Empty stands for "review".
	ManualClaims string `json:"ManualClaims,omitempty"`
	// ReviewApproves lists the codes of the findings that an approver's GitHub review lifts.
	ReviewApproves []string `json:"ReviewApproves,omitempty"`
	// DeployEnvironments are those in which a deployment counts as one. Empty stands for the production ones.
	DeployEnvironments []string `json:"DeployEnvironments,omitempty"`
	Probes             Probes   `json:"Probes,omitzero"`
	// OnBlock maps an agent to the comment or label that sends a blocked commit back to it. The key "*" is for any.
	OnBlock map[string]string `json:"OnBlock,omitempty"`
}

// Probes find out, after the gate, whether the tests prove the change.
type Probes struct {
	// Budget is nil for the default, which depends on how long the tests take. Zero turns the probes off.
	Budget *time.Duration `json:"Budget,omitempty"`
}

// A Check is a named command that the policy requires.
type Check struct {
	Name string `json:"Name"`
	Run  string `json:"Run"`
	// Dir is the folder that it runs in. It is empty for the root.
	Dir string `json:"Dir,omitempty"`
}

// Sandbox is the environment in which checks run. Its JSON is part of every run's key, so it must not change.
type Sandbox struct {
	// Image is an OCI image to use as the root; empty means the host's toolchains.
	Image string `json:"Image"`
	// Setup is nil to detect the commands from the manifests, and empty for none.
	Setup    []string          `json:"Setup"`
	Services []Service         `json:"Services"`
	Env      map[string]string `json:"Env"`
	// Network lists the hosts that checks may reach.
	Network []string      `json:"Network"`
	Timeout time.Duration `json:"Timeout"`
	// Memory is in bytes.
	Memory  int64 `json:"Memory"`
	Retries int   `json:"Retries"`
}

// A Service runs beside the checks. It has a Name ("postgres" or "redis"), or a command to Run.
type Service struct {
	Name  string `json:"Name"`
	Run   string `json:"Run"`
	Ready string `json:"Ready"`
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
