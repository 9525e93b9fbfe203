package store

import (
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
)

// State is the part of a Pull that no query looks into.
type State struct {
	CloneURL string `json:"clone_url,omitempty"`
	Agent    bool   `json:"agent,omitempty"`
	// Heads are all the heads seen, oldest first.
	Heads []string `json:"heads,omitempty"`
	// LostHeads are those that GitHub no longer has.
	LostHeads []string `json:"lost_heads,omitempty"`
	// GitFailures counts the reads of git in a row that have failed.
	GitFailures int `json:"git_failures,omitempty"`
	// HeadSeenAt is when Head was first seen or last rechecked, in Unix seconds.
	HeadSeenAt int64 `json:"head_seen_at,omitempty"`
	// ThreadReadAt is the head when the comments were last read.
	ThreadReadAt string `json:"thread_read_at,omitempty"`
	// BaseTip is the base branch's commit, as fetched when the pull request stood at BaseTipFor.
	BaseTip    string `json:"base_tip,omitempty"`
	BaseTipFor string `json:"base_tip_for,omitempty"`
	// Scanned is the range of commits in which Secrets were found.
	Scanned string          `json:"scanned,omitempty"`
	Secrets []checks.Secret `json:"secrets,omitempty"`
	// SawPull, SawComments and SawPolicy stand for what was last read from GitHub, for the sweep to compare.
	SawPull     string `json:"saw_pull,omitempty"`
	SawComments string `json:"saw_comments,omitempty"`
	SawPolicy   string `json:"saw_policy,omitempty"`
	// Inputs is a digest of what Gate was decided from.
	Inputs string `json:"inputs,omitempty"`
	// Latest identifies the latest handoff, so that a new one gets fresh runs of what failed.
	Latest string `json:"latest,omitempty"`
	// Rechecked is the head at which a recheck ruled out reuse, and RecheckWake the note that asked.
	Rechecked   string `json:"rechecked,omitempty"`
	RecheckWake int64  `json:"recheck_wake,omitempty"`
	// Warmed is the head that was set up before it had a check.
	Warmed string `json:"warmed,omitempty"`
	// Gate is this pull request's own verdict on Head. Others may share that commit.
	Gate *Gate `json:"gate,omitempty"`
	// HeldAt is the time of the event that last put Gate in progress, in Unix milliseconds.
	HeldAt int64 `json:"held_at,omitempty"`
	// Expired is set once the results of a merged pull request have been dropped.
	Expired bool `json:"expired,omitempty"`
	// GroupsBehind is set from a change of Gate until the merge groups have been woken for it.
	GroupsBehind bool `json:"groups_behind,omitempty"`
	// Receipt is the id of the latest one, and Attested a digest of what it says, apart from the time.
	Receipt  string `json:"receipt,omitempty"`
	Attested string `json:"attested,omitempty"`
	// Reported is a digest of the stored Report.
	Reported string `json:"reported,omitempty"`
	// CheckNames are the reruns that it has put on Head.
	CheckNames []string `json:"check_names,omitempty"`
	// Exempt and Suites are from the verdict, for merge groups.
	Exempt bool               `json:"exempt,omitempty"`
	Suites [][]comments.Check `json:"suites,omitempty"`
	// Policy is the one that it was last judged under; merging it may change the repository's.
	Policy *config.Policy `json:"policy,omitempty"`
	// PolicyFrom says whose it was.
	PolicyFrom PolicySource       `json:"policy_from,omitempty"`
	Merged     bool               `json:"merged,omitempty"`
	Group      *github.MergeGroup `json:"group,omitempty"`

	Events []checks.Event `json:"events,omitempty"`
	// Retargeted is when the base branch was last seen to change, in Unix seconds.
	Retargeted int64         `json:"retargeted,omitempty"`
	Edits      []checks.Edit `json:"edits,omitempty"`

	Presses []Press `json:"presses,omitempty"`
	// EditedCommands are comments edited too soon for their times to show it.
	EditedCommands []int64 `json:"edited_commands,omitempty"`
	// Answers holds what became of each comment with commands, and of each press.
	Answers map[string]Answer `json:"answers,omitempty"`
	// Notified identifies the handoffs whose receivers have been woken.
	Notified []string `json:"notified,omitempty"`
}

// A PolicySource is where a policy was found.
type PolicySource string

// The places, in the order in which they are tried.
const (
	OwnPolicy     PolicySource = "repository"
	OwnersPolicy  PolicySource = "owner"
	DefaultPolicy PolicySource = "defaults"
)

// A Gate is the check run for a verdict.
type Gate struct {
	github.CheckRun
	Covers Covers `json:"covers,omitzero"`
}

// Covers is what a gate showed, and so all that its buttons can act on.
type Covers struct {
	Number int    `json:"number"`
	Commit string `json:"commit"`
	// Approvable and Blocking are findings' ids, and Commands those of a permit.
	Approvable []string `json:"approvable,omitempty"`
	Blocking   []string `json:"blocking,omitempty"`
	Commands   []string `json:"commands,omitempty"`
}

// A Press is a person's press of a gate's button.
type Press struct {
	// Wake is that of the note that brought it.
	Wake   int64          `json:"wake,omitempty"`
	Button string         `json:"button"`
	By     github.Account `json:"by"`
	Covers Covers         `json:"covers"`
}

// An Answer is the final word on a comment's commands, or on a press.
type Answer struct {
	Counted   bool              `json:"counted,omitempty"`
	Approvals []checks.Approval `json:"approvals,omitempty"`
	Permits   []checks.Permit   `json:"permits,omitempty"`
	Recheck   bool              `json:"recheck,omitempty"`
	Reply     string            `json:"reply,omitempty"`
	// Given is set once the reaction or reply is on GitHub.
	Given bool `json:"given,omitempty"`
}
