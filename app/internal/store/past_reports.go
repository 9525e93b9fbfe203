package store

import (
	"context"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/report"
)

// verdictsPerCommit bounds what rewording a handoff, or pressing Re-run, can make the App store.
const verdictsPerCommit = 10

// PastReports holds the reports that later ones have replaced.
type PastReports struct{ conn }

// A PastVerdict is a line in the list of a pull request's earlier verdicts.
type PastVerdict struct {
	Position   int64     `json:"-"`
	Commit     string    `json:"-"`
	Result     Result    `json:"result"`
	ReportOnly bool      `json:"report_only,omitempty"`
	At         time.Time `json:"at"`
	// Title is empty if it had no outcome.
	Title string `json:"title,omitempty"`
}

// KeepReplaced keeps the latest report, if the one that is about to replace it is another verdict.
func (t PastReports) KeepReplaced(ctx context.Context, key Key, next Report) error {
	last, err := Reports(t).Get(ctx, key)
	if err != nil || !last.isEndedBy(next) {
		return IgnoreNotFound(err)
	}
	last.Cancelled = last.Verdict.Outcome == checks.Running
	summary := PastVerdict{Result: last.Result(Open), ReportOnly: last.Verdict.ReportOnly, At: last.UpdatedAt}
	if !last.Cancelled {
		summary.Title = report.Title(last.Verdict)
	}
	position, err := get(ctx, t.conn, "count the past reports", column[int64],
		`SELECT coalesce(max(position), 0) + 1 FROM past_reports WHERE `+thisPull, key.args()...)
	if err != nil {
		return err
	}
	commit := last.Verdict.Commit
	err = t.exec(ctx, "keep a past report",
		`INSERT INTO past_reports (`+keyColumns+`, position, head, logs_since, summary, report)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		key.args(position, commit, time.Now().Unix(), asJSON{summary}, asJSON{last})...)
	if err != nil {
		return err
	}
	return t.exec(ctx, "delete a commit's oldest reports",
		`DELETE FROM past_reports WHERE `+thisPull+` AND head = $4 AND position NOT IN
		(SELECT position FROM past_reports WHERE `+thisPull+` AND head = $4 ORDER BY position DESC LIMIT $5)`,
		key.args(commit, verdictsPerCommit)...)
}

// isEndedBy tells another verdict from more news of this one, such as a result, a probe or a new title.
func (r Report) isEndedBy(next Report) bool {
	switch {
	case r.Verdict.Commit != next.Verdict.Commit:
		return true
	case r.Verdict.Outcome == checks.Running:
		return r.Cancelled && !next.Cancelled
	}
	return r.Verdict.Outcome != next.Verdict.Outcome || !slices.Equal(r.blockingIDs(), next.blockingIDs())
}

func (r Report) blockingIDs() (ids []string) {
	for _, f := range r.Verdict.Findings {
		if f.Blocks() {
			ids = append(ids, f.ID)
		}
	}
	return ids
}

// List returns a pull request's past verdicts, newest first.
func (t PastReports) List(ctx context.Context, key Key) ([]PastVerdict, error) {
	fields := func(v *PastVerdict) []any { return []any{&v.Position, &v.Commit, asJSON{v}} }
	return list(ctx, t.conn, "list the past reports", fields,
		`SELECT position, head, summary FROM past_reports WHERE `+thisPull+` ORDER BY position DESC`, key.args()...)
}

// Get returns the report on a commit that has this position or, for 0, the last one. It may return ErrNotFound.
func (t PastReports) Get(ctx context.Context, key Key, commit string, position int64) (Report, error) {
	fields := func(r *Report) []any { return []any{&r.Position, asJSON{r}} }
	return get(ctx, t.conn, "read a past report", fields,
		`SELECT position, report FROM past_reports WHERE `+thisPull+` AND head = $4 AND $5 IN (position, 0)
		ORDER BY position DESC LIMIT 1`, key.args(commit, position)...)
}

// DeleteLogs drops the logs of the reports that were replaced before a time, oldest first. It spares those on an
// open pull request's head. If enough is above zero, it stops when it has freed that many bytes.
func (t PastReports) DeleteLogs(ctx context.Context, before time.Time, enough int64) (freed int64, err error) {
	type row struct {
		key    Key
		report Report
	}
	fields := func(r *row) []any { return append(keyFields(&r.key), &r.report.Position, asJSON{&r.report}) }
	for enough <= 0 || freed < enough {
		oldest, err := get(ctx, t.conn, "find the oldest past report", fields,
			`SELECT `+keyColumns+`, position, report FROM past_reports r WHERE logs_since > 0 AND logs_since < $1
			AND NOT EXISTS (SELECT 1 FROM pulls p WHERE p.installation = r.installation AND p.repository = r.repository
				AND p.number = r.number AND p.head = r.head)
			ORDER BY logs_since, position LIMIT 1`, before.Unix())
		if err != nil {
			return freed, IgnoreNotFound(err)
		}
		bytes := oldest.report.dropLogs()
		err = t.exec(ctx, "drop the logs of a past report",
			`UPDATE past_reports SET logs_since = 0, report = $5 WHERE `+thisPull+` AND position = $4`,
			oldest.key.args(oldest.report.Position, asJSON{oldest.report})...)
		if err != nil {
			return freed, err
		}
		freed += bytes
	}
	return freed, nil
}
