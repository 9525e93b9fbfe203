package store

import (
	"context"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
)

// A Schedule is the state of a pull request's reconcile job.
type Schedule struct {
	// Requests counts all the requests for a reconcile so far.
	Requests int64
	// Job is the one that serves them, or 0 if there is none.
	Job int64
	// Failures counts the reconciles that have failed in a row.
	Failures int
	// NotBefore is when the job may start, in Unix milliseconds.
	NotBefore int64
	// RequestedAt is when the running job was queued. It is not stored.
	RequestedAt time.Time
}

// Wait is how long the job still has to wait.
func (s Schedule) Wait() time.Duration { return time.Until(time.UnixMilli(s.NotBefore)) }

// IsPostponed reports whether the job waits for the pace of writes, which may take up to an hour.
func (s Schedule) IsPostponed() bool { return s.Failures == 0 && s.Wait() > LongestBurstWait }

// LongestBurstWait is the longest that a job waits for the end of a burst of requests.
const LongestBurstWait = 3 * time.Second

// Schedules holds the schedule of each pull request.
type Schedules struct{ conn }

const (
	scheduleColumns = `wakes, job, failures, rests_until`
	clearSchedule   = `UPDATE pulls SET job = 0, failures = 0, rests_until = 0 WHERE `
	// Counting the jobs of one installation stops at backlogLimit.
	backlogLimit = `64`
)

func scheduleFields(s *Schedule) []any { return []any{&s.Requests, &s.Job, &s.Failures, &s.NotBefore} }

// AddRequests counts requests for a reconcile, and returns the schedule. If it is
// given the repository's names, it creates a missing record. Otherwise it returns ErrNotFound.
func (t Schedules) AddRequests(
	ctx context.Context, key Key, count int, repo github.Repo, delivery string,
) (Schedule, error) {
	const step = "count a request for a reconcile"
	const counted = `wakes = pulls.wakes + $4, delivery = CASE WHEN $5 = '' THEN pulls.delivery ELSE $5 END`
	if repo.ID == 0 {
		return get(ctx, t.conn, step, scheduleFields,
			`UPDATE pulls SET `+counted+` WHERE `+thisPull+` RETURNING `+scheduleColumns, key.args(count, delivery)...)
	}
	return get(ctx, t.conn, step, scheduleFields,
		`INSERT INTO pulls (`+keyColumns+`, wakes, delivery, owner, name) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (`+keyColumns+`) DO UPDATE SET owner = $6, name = $7, `+counted+` RETURNING `+scheduleColumns,
		key.args(count, delivery, repo.Owner, repo.Name)...)
}

// SetJob records the job that serves the requests, and when it may start.
func (t Schedules) SetJob(ctx context.Context, key Key, job int64, notBefore time.Time) error {
	return t.exec(ctx, "record the reconcile job",
		`UPDATE pulls SET job = $4, rests_until = $5 WHERE `+thisPull, key.args(job, notBefore.UnixMilli())...)
}

// AddFailure counts a failed reconcile, and records when the next try may start.
func (t Schedules) AddFailure(ctx context.Context, key Key, notBefore time.Time) error {
	return t.exec(ctx, "count a failed reconcile",
		`UPDATE pulls SET failures = failures + 1, rests_until = $4 WHERE `+thisPull, key.args(notBefore.UnixMilli())...)
}

// Finish records that the job has ended, and returns the count of all requests so far.
func (t Schedules) Finish(ctx context.Context, key Key) (requests int64, err error) {
	return get(ctx, t.conn, "end the reconcile job", column[int64], clearSchedule+thisPull+` RETURNING wakes`,
		key.args()...)
}

// ClearAll forgets every job, and returns the pull requests that were open or finishing, or had one.
func (t Schedules) ClearAll(ctx context.Context) ([]Key, error) {
	return list(ctx, t.conn, "clear the reconcile jobs", keyFields,
		clearSchedule+isJudged+` OR `+isQueued+` RETURNING `+keyColumns)
}

// Backlog counts an installation's reconcile jobs, up to 64.
func (t Schedules) Backlog(ctx context.Context, installation int64) (int, error) {
	return get(ctx, t.conn, "count the reconcile jobs", column[int],
		`SELECT count(*) FROM (SELECT 1 FROM pulls WHERE installation = $1 AND `+isQueued+` LIMIT `+backlogLimit+`) AS jobs`,
		installation)
}
