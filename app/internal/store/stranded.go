package store

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// strandedAfter is far longer than River takes to start a job, or to record its end.
const strandedAfter = 2 * time.Second

// atWork knows which jobs this process is really working on.
type atWork struct {
	river.MiddlewareDefaults
	jobs sync.Map
}

func (a *atWork) Work(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
	if _, twice := a.jobs.LoadOrStore(job.ID, true); twice {
		return river.JobSnooze(firstRetry)
	}
	defer a.jobs.Delete(job.ID)
	return work(ctx)
}

// RequeueStranded takes up, until ctx ends, this process's jobs whose end could not be stored,
// as on a full disk. River would leave them marked as running for days.
func (s *Store) RequeueStranded(ctx context.Context) {
	mine, args := `state = 'running'`, []any{}
	if !s.onSQLite() {
		mine, args = mine+` AND attempted_by[array_length(attempted_by, 1)] = $1`, []any{s.session.name}
	}
	type attempt struct {
		job int64
		at  string
	}
	var suspects []attempt
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(strandedAfter):
		}
		// After an error, the next round tries again.
		idle, _ := collect(ctx, s.db, func(a *attempt) []any { return []any{&a.job, &a.at} }, `SELECT id, CAST(attempted_at AS TEXT) FROM river_job WHERE `+mine, args...)
		idle = slices.DeleteFunc(idle, func(a attempt) bool {
			_, working := s.atWork.jobs.Load(a.job)
			return working
		})
		for _, a := range idle {
			if slices.Contains(suspects, a) {
				_, _ = s.db.ExecContext(ctx, `UPDATE river_job SET state = 'available' WHERE id = $1 AND state = 'running' AND CAST(attempted_at AS TEXT) = $2`, a.job, a.at)
			}
		}
		suspects = idle
	}
}
