package store

import (
	"context"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/checks"
)

// Runs holds the runs that verdicts have asked for, with the results of those that have finished.
type Runs struct{ conn }

// A cancelled run has no row. So it does not start, and its late result changes nothing.
const awaitedRun = thisPull + ` AND job = $4 AND results IS NULL`

// A RunStatus says where one run stands.
type RunStatus struct {
	// RunKey is checks.Run.Key.
	RunKey   string
	Head     string
	Job      int64
	Finished bool
}

// An AwaitedRun has no results yet.
type AwaitedRun struct {
	Run checks.Run
	// Failures counts the times that it could not start.
	Failures int
}

// RunOutput is what a run produced.
type RunOutput struct {
	Results []checks.Result
	// Toolchains identifies the environment. A pass is reused only in the same one.
	Toolchains string
}

// Passed reports whether every step passed.
func (o RunOutput) Passed() bool {
	return !slices.ContainsFunc(o.Results, func(r checks.Result) bool { return !r.Passed() })
}

// List returns the status of each of a pull request's runs.
func (t Runs) List(ctx context.Context, key Key) ([]RunStatus, error) {
	fields := func(r *RunStatus) []any { return []any{&r.RunKey, &r.Head, &r.Job, &r.Finished} }
	return list(ctx, t.conn, "list the runs", fields,
		`SELECT run_key, head, job, results IS NOT NULL FROM runs WHERE `+thisPull+` ORDER BY job`, key.args()...)
}

// Add stores a run that a job is to carry out for a head.
func (t Runs) Add(ctx context.Context, key Key, head string, job int64, run checks.Run) error {
	return t.exec(ctx, "store a run",
		`INSERT INTO runs (`+keyColumns+`, run_key, head, job, run) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		key.args(run.Key(), head, job, asJSON{run})...)
}

// Awaited returns a job's run, or ErrNotFound if it is finished or no longer wanted.
func (t Runs) Awaited(ctx context.Context, key Key, job int64) (AwaitedRun, error) {
	fields := func(r *AwaitedRun) []any { return []any{asJSON{&r.Run}, &r.Failures} }
	return get(ctx, t.conn, "read a run", fields, `SELECT run, failures FROM runs WHERE `+awaitedRun, key.args(job)...)
}

// AddFailure counts a time that a job's run could not start.
func (t Runs) AddFailure(ctx context.Context, key Key, job int64) error {
	return t.exec(ctx, "count a failed start", `UPDATE runs SET failures = failures + 1 WHERE `+awaitedRun,
		key.args(job)...)
}

// Finish stores what a job's run produced.
func (t Runs) Finish(ctx context.Context, key Key, job int64, output RunOutput) error {
	return t.exec(ctx, "store a run's results",
		`UPDATE runs SET results = $5, passed = $6, toolchains = $7, finished_at = $8 WHERE `+awaitedRun,
		key.args(job, asJSON{output.Results}, output.Passed(), output.Toolchains, time.Now().Unix())...)
}

// Results returns a pull request's finished runs at a head, by checks.Run.Key.
// Unless it was rechecked there, they include the passes of other pull requests with that commit and base branch.
func (t Runs) Results(ctx context.Context, pull *Pull, head, toolchains string) (map[string][]checks.Result, error) {
	type row struct {
		key     string
		results []checks.Result
	}
	fields := func(r *row) []any { return []any{&r.key, asJSON{&r.results}} }
	// Its own rows come last, and so replace the others.
	rows, err := list(ctx, t.conn, "read the results", fields,
		`SELECT run_key, results FROM runs WHERE `+thisRepository+` AND head = $4 AND results IS NOT NULL
		AND (number = $3 OR (passed AND toolchains = $5 AND $6 AND number IN (
			SELECT number FROM pulls WHERE `+thisRepository+` AND base_branch = $7)))
		ORDER BY number = $3`,
		pull.args(head, toolchains, pull.RecheckedHead != head, pull.BaseBranch)...)
	results := make(map[string][]checks.Result, len(rows))
	for _, r := range rows {
		results[r.key] = r.results
	}
	return results, err
}

// Delete deletes one run, finished or not.
func (t Runs) Delete(ctx context.Context, key Key, runKey string) error {
	return t.exec(ctx, "delete a run", `DELETE FROM runs WHERE `+thisPull+` AND run_key = $4`, key.args(runKey)...)
}

// KeepOnlyPasses deletes the finished runs that may not be reused: failures, and passes with other toolchains.
func (t Runs) KeepOnlyPasses(ctx context.Context, key Key, toolchains string) error {
	return t.exec(ctx, "delete failed runs",
		`DELETE FROM runs WHERE `+thisPull+` AND results IS NOT NULL AND NOT (passed AND toolchains = $4)`,
		key.args(toolchains)...)
}

// DeleteAwaited deletes the unfinished runs of a repository or an installation, and returns their jobs.
func (t Runs) DeleteAwaited(ctx context.Context, scope Repository) (jobs []int64, err error) {
	return list(ctx, t.conn, "delete unfinished runs", column[int64],
		`DELETE FROM runs WHERE `+inScope+` AND results IS NULL RETURNING job`, scope.args()...)
}

// Backlog counts an installation's unfinished runs, up to 64. Probes do not count, so that they delay no gate.
func (t Runs) Backlog(ctx context.Context, installation int64) (int, error) {
	return get(ctx, t.conn, "count unfinished runs", column[int],
		`SELECT count(*) FROM (SELECT 1 FROM runs WHERE installation = $1 AND results IS NULL AND run_key NOT LIKE $2
		LIMIT `+backlogLimit+`) AS jobs`,
		installation, checks.ProbeKeyPrefix+"%")
}
