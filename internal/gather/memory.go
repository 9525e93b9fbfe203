package gather

import (
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
)

// Memory is what one gathering leaves for the next, apart from the revisions. It is stored as JSON.
type Memory struct {
	// Agent stays set once the pull request has been seen to be an agent's.
	Agent bool `json:"agent,omitempty"`
	// Heads are all the heads seen, oldest first.
	Heads []string `json:"heads,omitempty"`
	// HeadSeenAt is when the head was first seen or last rechecked, in Unix seconds.
	HeadSeenAt int64  `json:"head_seen_at,omitempty"`
	Origin     Origin `json:"origin,omitzero"`
	// Fork is the name of the fork, which may be deleted after the merge.
	Fork string `json:"fork,omitempty"`
	// Trusted is set if the origin was trusted at the last gathering.
	Trusted bool `json:"trusted,omitempty"`
	PolicyMemory
	ThreadMemory
	GitMemory
	EventMemory
	AmendmentMemory
}

// PolicyMemory is the policy that was last read.
type PolicyMemory struct {
	// Policy still applies after the merge, which may change the repository's.
	Policy       *config.Policy `json:"policy,omitempty"`
	PolicySource PolicySource   `json:"policy_from,omitempty"`
	PolicyPath   string         `json:"policy_path,omitempty"`
	PolicyHash   string         `json:"saw_policy,omitempty"`
	// BrokenPolicy and Caps are what was wrong with it.
	BrokenPolicy *checks.BrokenPolicy `json:"broken_policy,omitempty"`
	Caps         []config.Cap         `json:"caps,omitempty"`
}

// ThreadMemory describes the conversation as it was last read.
type ThreadMemory struct {
	// ThreadReadAt is the head at that time.
	ThreadReadAt string `json:"thread_read_at,omitempty"`
	// The sweep compares Draft, PullHash and CommentsHash with what GitHub shows.
	Draft        bool          `json:"draft,omitempty"`
	PullHash     string        `json:"saw_pull,omitempty"`
	CommentsHash string        `json:"saw_comments,omitempty"`
	Edits        []checks.Edit `json:"edits,omitempty"`
	// ThreadIsFull is set once it has more revisions than are judged. No later text can count.
	ThreadIsFull bool `json:"thread_full,omitempty"`
}

// GitMemory saves fetching and scanning again.
type GitMemory struct {
	// LostHeads are the heads that GitHub no longer has.
	LostHeads []string `json:"lost_heads,omitempty"`
	// BaseTip is the base branch's commit. BaseTipFor is a hash of the head and the base for which it was fetched.
	BaseTip    string `json:"base_tip,omitempty"`
	BaseTipFor string `json:"base_tip_for,omitempty"`
	// BaseTipOf is a hash of that head and the base branch's name alone. The first release did not store it.
	BaseTipOf string `json:"base_tip_of,omitempty"`
	// Scanned is the range of commits in which Secrets were found.
	Scanned string          `json:"scanned,omitempty"`
	Secrets []checks.Secret `json:"secrets,omitempty"`
}

// EventMemory keeps the actions that GitHub may stop showing, such as a deleted release.
type EventMemory struct {
	Events []checks.Event `json:"events,omitempty"`
	// Retargeted is when the base branch was last seen to change, in Unix seconds.
	Retargeted int64 `json:"retargeted,omitempty"`
}

// Track notes the pull request's present head, and where its code comes from.
func (m *Memory) Track(pull github.Pull) {
	isNew := len(m.Heads) == 0 || m.Heads[len(m.Heads)-1] != pull.Head
	if isNew && pull.Head != "" {
		m.Heads = append(m.Heads, pull.Head)
		m.HeadSeenAt = time.Now().Unix()
	}
	m.Origin = OriginOf(pull)
	if pull.Fork != nil && pull.Fork.ID != 0 {
		m.Fork = pull.Fork.String()
	}
}

// A NewsLevel says how much may have changed since the last gathering. Less news needs fewer requests.
type NewsLevel int

// The levels, from most to least.
const (
	// MajorNews is an event that may change the verdict, or a difference that the sweep has found.
	MajorNews NewsLevel = iota
	// MinorNews is any other webhook, such as a new comment.
	MinorNews
	// NoNews means that no webhook has come. Usually a run has ended.
	NoNews
)

// News is what webhooks have said since the last gathering.
type News struct {
	Level NewsLevel
	// BranchMoved is set if the base branch or the default branch may have moved.
	BranchMoved bool
	// ThreadRewritten is set if a comment that matters was edited or deleted. All comments are then listed again.
	ThreadRewritten bool
	// Revisions were in the webhooks' texts.
	Revisions []Revision
	Edits     []checks.Edit
	Pushes    []Push
}
