package store

import (
	"cmp"
	"log/slog"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/command"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/publish"
)

// A Pull is what the App remembers of a pull request or a merge group. Only its reconcile job changes it.
type Pull struct {
	Key
	Repo       github.Repo
	BaseBranch string
	// WatchUntil is when deployments, releases and other Apps' check runs stop mattering, in Unix seconds.
	WatchUntil int64
	// Delivery is the latest webhook about it, for the log.
	Delivery string
	Schedule Schedule
	State

	// head is set exactly while it is open.
	head string
	// finishingHead is the commit that was merged, from the merge until its verdict is final.
	finishingHead string
}

// IsOpen reports whether it was open at its last reconcile.
func (p *Pull) IsOpen() bool { return p.head != "" }

// IsFinishing reports whether it is merged, and its verdict is not final yet.
func (p *Pull) IsFinishing() bool { return p.finishingHead != "" }

// Head is the commit that is being judged. Only a pull request that is open or finishing has one.
func (p *Pull) Head() string { return cmp.Or(p.head, p.finishingHead) }

// Open marks it as open, at a commit.
func (p *Pull) Open(head string) { p.head = head }

// StartFinishing marks it as merged at a commit, which is still to be judged.
func (p *Pull) StartFinishing(head string) {
	p.head = ""
	p.finishingHead = head
	p.Merged = true
}

// Close marks it as closed, and forgets what it showed on its head.
func (p *Pull) Close() {
	p.head = ""
	p.finishingHead = ""
	p.KeepsCheckRuns = false
	p.Gate = nil
	p.CheckNames = nil
	p.Permitted = false
}

// Logger returns a logger whose lines name the pull request and its latest webhook.
func (p *Pull) Logger(log *slog.Logger) *slog.Logger {
	subject := slog.Int("pull", p.Subject.Number())
	if p.Group != nil {
		subject = slog.String("merge_group", p.Group.Head)
	}
	return log.With("installation", p.Installation, "repository", p.Repo.String(), subject, "delivery", p.Delivery)
}

// State is the part of a Pull that is stored as JSON. Each stage of the pipeline has its own part.
type State struct {
	CloneURL string `json:"clone_url,omitempty"`
	Merged   bool   `json:"merged,omitempty"`
	// Expired is set once the results of a merged pull request have been deleted.
	Expired bool               `json:"expired,omitempty"`
	Group   *github.MergeGroup `json:"group,omitempty"`
	gather.Memory
	command.Log
	Progress
	Published
}

// Progress says how far the evaluation of the head has come.
type Progress struct {
	// LastReadDelivery is the latest webhook after which GitHub was read.
	LastReadDelivery string `json:"read_after,omitempty"`
	// GitFailures counts the reads of git that have failed in a row.
	GitFailures int `json:"git_failures,omitempty"`
	// InputsHash covers what the gate was decided from.
	InputsHash string `json:"inputs,omitempty"`
	// ThreadHash changes with the head or a handoff. Failed runs are then made again.
	ThreadHash string `json:"latest,omitempty"`
	// RecheckedHead is the head at which a recheck ruled out reuse, and RecheckNote the last note that asked for one.
	RecheckedHead string `json:"rechecked,omitempty"`
	RecheckNote   int64  `json:"recheck_wake,omitempty"`
	// WarmedHead is the head that was set up before it had any check.
	WarmedHead string `json:"warmed,omitempty"`
	// AwaitedRuns are the keys of runs that are so many that the next reconcile waits for them all.
	AwaitedRuns []string `json:"awaited_runs,omitempty"`
	// Old is set for one that was open before the App came, until it changes. It gets a gate, but no comment.
	Old bool `json:"old,omitempty"`
	// PostponedAt is the count of requests that the job had served when only paced writes were left, or 0.
	PostponedAt int64 `json:"postponed_at,omitempty"`
}

// Published is what the App last showed.
type Published struct {
	// Gate is this pull request's own verdict on its head. Others may share that commit.
	Gate *publish.Gate `json:"gate,omitempty"`
	// CheckNames are the reruns that it has put on the head.
	CheckNames []string `json:"check_names,omitempty"`
	// KeepsCheckRuns is set while it is finishing, if its gate had concluded before the merge.
	KeepsCheckRuns bool `json:"keeps_check_runs,omitempty"`
	// Unenforced is set if its page says that no rule requires the gate.
	Unenforced bool `json:"unenforced,omitempty"`
	// StartedAt is the time of the event that last put the gate in progress, in Unix milliseconds.
	StartedAt int64 `json:"held_at,omitempty"`
	// GroupsOutdated is set from a change of the gate until the merge groups have been queued for it.
	GroupsOutdated bool `json:"groups_behind,omitempty"`
	// Permitted is set while a maintainer has let an untrusted head run.
	Permitted bool `json:"permitted,omitempty"`
	// Exempt and Suites are from the verdict, for merge groups.
	Exempt bool               `json:"exempt,omitempty"`
	Suites [][]comments.Check `json:"suites,omitempty"`

	// ReceiptID is the latest receipt's. ReceiptHash covers what it says, apart from the time.
	ReceiptID   string `json:"receipt,omitempty"`
	ReceiptHash string `json:"attested,omitempty"`
	// ReportHash covers the stored Report.
	ReportHash string `json:"reported,omitempty"`
	// Notified holds the keys of the notifications that have been sent.
	Notified []string `json:"notified,omitempty"`
	// Rounds are the blocked commits that were sent back to the agent.
	Rounds publish.Rounds `json:"rounds,omitzero"`
}
