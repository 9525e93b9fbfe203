package store

import (
	"context"
	"database/sql"

	"github.com/handoff-gate/handoff/checks"
)

// Finished is what a run produced.
type Finished struct {
	Results []checks.Result
	// Toolchains identifies the environment, since a pass is reused only in the same one.
	Toolchains string
}

// Results returns the pull request's finished runs at a head and, unless it was
// rechecked there, the passes of other pull requests at that commit.
func (s *Store) Results(ctx context.Context, pull *Pull, head, toolchains string) (map[string][]checks.Result, error) {
	type row struct {
		key     string
		results []checks.Result
	}
	// Its own rows come last, and so win.
	rows, err := collect(ctx, s.db, func(r *row) []any { return []any{&r.key, asJSON{&r.results}} },
		`SELECT run_key, results FROM runs WHERE installation = $1 AND repository = $2 AND head = $4 AND results IS NOT NULL
		AND (number = $3 OR (passed AND toolchains = $5 AND $6)) ORDER BY number = $3`, pull.args(head, toolchains, pull.Rechecked != head)...)
	results := make(map[string][]checks.Result, len(rows))
	for _, r := range rows {
		results[r.key] = r.results
	}
	return results, err
}

// ForgetRuns drops all of a pull request's runs, finished or not.
func (s *Store) ForgetRuns(ctx context.Context, key Key) error {
	if err := s.WantRuns(ctx, key, "", nil); err != nil {
		return err
	}
	_, err := s.db.ExecContext(ctx, `DELETE FROM runs WHERE `+thisPull, key.args()...)
	return err
}

// KeepOnlyPasses drops the finished runs that may not be reused: failures, and passes with other toolchains.
func (s *Store) KeepOnlyPasses(ctx context.Context, key Key, toolchains string) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM runs WHERE `+thisPull+` AND results IS NOT NULL AND NOT (passed AND toolchains = $4)`, key.args(toolchains)...)
	return err
}

// WantRuns makes the wanted runs the only ones under way: it queues the new and cancels the rest.
func (s *Store) WantRuns(ctx context.Context, key Key, head string, wanted []checks.Run) error {
	type row struct {
		key, head string
		job       int64
		finished  bool
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		rows, err := collect(ctx, tx, func(r *row) []any { return []any{&r.key, &r.head, &r.job, &r.finished} },
			`SELECT run_key, head, job, results IS NOT NULL FROM runs WHERE `+thisPull, key.args()...)
		if err != nil {
			return err
		}
		missing := map[string]checks.Run{}
		for _, run := range wanted {
			missing[run.Key()] = run
		}
		for _, r := range rows {
			_, isWanted := missing[r.key]
			if isWanted && r.head == head || r.finished && !isWanted {
				delete(missing, r.key)
			} else if err := s.dropRun(ctx, tx, key, r.key, r.job, r.finished); err != nil {
				return err
			}
		}
		for runKey, run := range missing {
			job, err := s.enqueue(ctx, tx, runArgs{key}, runQueue, `runs WHERE installation = $1 AND results IS NULL`, key.Installation)
			if err != nil {
				return err
			}
			if _, err := tx.ExecContext(ctx, `INSERT INTO runs (installation, repository, number, run_key, head, job, run) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
				key.args(runKey, head, job, asJSON{run})...); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Store) dropRun(ctx context.Context, tx *sql.Tx, key Key, runKey string, job int64, finished bool) error {
	if !finished {
		if err := s.cancelJob(ctx, tx, job); err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, `DELETE FROM runs WHERE `+thisPull+` AND run_key = $4`, key.args(runKey)...)
	return err
}
