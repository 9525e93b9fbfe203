package reconcile

import (
	"context"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
)

// cutLogBytes is how much of the end of each unfinished log is kept.
const cutLogBytes = 32 << 10

// cancelWork ends the runs on the head. A report that has no outcome yet is marked as cancelled.
func (j *job) cancelWork(ctx context.Context) error {
	report, err := j.DB.Reports.Get(ctx, j.pull.Key)
	if err == nil && report.Verdict.Outcome == checks.Running && !report.Cancelled {
		err = j.cancelReport(ctx, report)
	}
	if store.IgnoreNotFound(err) != nil {
		return err
	}
	return j.Queue.CancelRuns(ctx, j.pull.Key)
}

func (j *job) cancelReport(ctx context.Context, report store.Report) error {
	pieces, err := j.DB.LiveLogs.After(ctx, j.pull.Key, nil)
	if err != nil {
		return err
	}
	isInReport := func(log store.LogPiece) bool {
		return log.Purpose == "" && slices.ContainsFunc(report.Verdict.Checks, func(c checks.Check) bool {
			return c.Result != nil && c.Run == log.Script && c.Dir == log.Dir
		})
	}
	report.Cancelled = true
	report.CutLogs = slices.DeleteFunc(joinLogs(pieces), isInReport)
	return j.storeReport(ctx, report)
}

// joinLogs gives one piece for each step, with the end of its output.
func joinLogs(pieces []store.LogPiece) (logs []store.LogPiece) {
	for _, piece := range pieces {
		last := len(logs) - 1
		if last < 0 || logs[last].Job != piece.Job || logs[last].Step != piece.Step {
			logs = append(logs, piece)
			continue
		}
		text := logs[last].Text + piece.Text
		if len(text) > cutLogBytes {
			text = "…" + strings.ToValidUTF8(text[len(text)-cutLogBytes:], "")
		}
		logs[last].Text = text
	}
	return logs
}
