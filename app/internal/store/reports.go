package store

import (
	"context"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/command"
)

// A Report is a verdict on a pull request or a merge group, with all that its page shows.
type Report struct {
	// Title, Author and URL are the pull request's.
	Title   string         `json:"title"`
	Author  string         `json:"author"`
	URL     string         `json:"url"`
	Verdict checks.Verdict `json:"verdict"`
	// Approvable lists the ids of the findings that a maintainer's approval would lift.
	Approvable []string `json:"approvable,omitempty"`
	// Approvers are the policy's. With none, anyone who has write access approves.
	Approvers []string `json:"approvers,omitempty"`
	// Unenforced is set if no rule requires the gate from this App.
	Unenforced bool `json:"unenforced,omitempty"`
	// Receipt is an id. It is empty while the verdict has no outcome.
	Receipt   string    `json:"receipt,omitempty"`
	UpdatedAt time.Time `json:"updated_at"`

	// Grants are all the approvals, overrides and permits so far. The first release stored none.
	Grants []command.Grant `json:"grants,omitempty"`
	// Merge is nil before the merge, and in a report of the first release.
	Merge *Merge `json:"merge,omitempty"`
	// Cancelled is set if a push or the closing came before the outcome. CutLogs are what had been printed by then.
	Cancelled bool       `json:"cancelled,omitempty"`
	CutLogs   []LogPiece `json:"cut_logs,omitempty"`
	// Position is its place among the past reports. It is 0 for the latest.
	Position int64 `json:"-"`
}

// A Merge says who merged a pull request, and when.
type Merge struct {
	By string    `json:"by"`
	At time.Time `json:"at"`
}

// Reports holds the latest report on each pull request.
type Reports struct{ conn }

// Save replaces a pull request's report.
func (t Reports) Save(ctx context.Context, key Key, report Report) error {
	return t.exec(ctx, "save the report",
		`INSERT INTO reports (`+keyColumns+`, report) VALUES ($1, $2, $3, $4)
		ON CONFLICT (`+keyColumns+`) DO UPDATE SET report = $4`, key.args(asJSON{report})...)
}

// Get returns a pull request's report, or ErrNotFound.
func (t Reports) Get(ctx context.Context, key Key) (Report, error) {
	return get(ctx, t.conn, "read the report", jsonColumn[Report], `SELECT report FROM reports WHERE `+thisPull,
		key.args()...)
}
