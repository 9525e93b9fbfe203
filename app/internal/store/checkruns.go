package store

import (
	"context"
	"strconv"
	"sync"

	"github.com/handoff-gate/handoff/internal/command"
)

// A CheckRun is the newest check run of one name that the App has put on a commit.
type CheckRun struct {
	Name       string
	ID         int64
	Conclusion string
	// Hash covers what it shows, so that nothing unchanged is written again.
	Hash string
	// Attempt is set from just before a write until GitHub's answer is stored.
	// Until then, only GitHub knows what it shows.
	Attempt *Attempt
}

// An Attempt is a write to a check run that may or may not have been made.
type Attempt struct {
	Conclusion string        `json:"conclusion,omitempty"`
	Title      string        `json:"title,omitempty"`
	Hash       string        `json:"digest,omitempty"`
	Scope      command.Scope `json:"covers,omitzero"`
}

// CheckRuns holds what the App has written to check runs, and the scope of their buttons.
type CheckRuns struct{ conn }

// On returns a commit's check runs by name.
func (t CheckRuns) On(ctx context.Context, repo Repository, commit string) (map[string]CheckRun, error) {
	fields := func(r *CheckRun) []any { return []any{&r.Name, &r.ID, &r.Conclusion, &r.Hash, asJSON{&r.Attempt}} }
	runs, err := list(ctx, t.conn, "read the check runs", fields,
		`SELECT name, id, conclusion, digest, attempt FROM check_runs WHERE `+thisRepository+` AND head = $3`,
		repo.args(commit)...)
	byName := make(map[string]CheckRun, len(runs))
	for _, run := range runs {
		byName[run.Name] = run
	}
	return byName, err
}

// Save records a check run. The scope is that of its buttons, and is zero if it has none.
func (t CheckRuns) Save(ctx context.Context, repo Repository, commit string, run CheckRun, scope command.Scope) error {
	if scope.Number != 0 {
		err := t.exec(ctx, "save the scope of a gate's buttons",
			`INSERT INTO buttons (installation, repository, check_run, covers) VALUES ($1, $2, $3, $4)
			ON CONFLICT (installation, repository, check_run) DO UPDATE SET covers = $4`, repo.args(run.ID, asJSON{scope})...)
		if err != nil {
			return err
		}
	}
	return t.exec(ctx, "save a check run",
		`INSERT INTO check_runs (installation, repository, head, name, id, conclusion, digest, attempt)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (installation, repository, head, name) DO UPDATE SET id = $5, conclusion = $6, digest = $7, attempt = $8`,
		repo.args(commit, run.Name, run.ID, run.Conclusion, run.Hash, asJSON{run.Attempt})...)
}

// ButtonScope returns what a check run's buttons act on, or ErrNotFound.
func (t CheckRuns) ButtonScope(ctx context.Context, repo Repository, checkRun int64) (command.Scope, error) {
	return get(ctx, t.conn, "read the scope of a gate's buttons", jsonColumn[command.Scope],
		`SELECT covers FROM buttons WHERE `+thisRepository+` AND check_run = $3`, repo.args(checkRun)...)
}

// Commits with the same first byte share a lock, which only makes one wait for the other.
type commitLocks [256]sync.Mutex

// LockCommit keeps two pull requests that share a commit from writing its check runs at the same time.
func (db *DB) LockCommit(ctx context.Context, commit string) (unlock func(), err error) {
	firstByte, _ := strconv.ParseUint(commit[:min(len(commit), 2)], 16, 8)
	local := &db.locks[firstByte]
	local.Lock()
	if db.isSQLite() {
		return local.Unlock, nil
	}
	unlockShared, err := db.session.lock(ctx, "commit "+commit)
	if err != nil {
		local.Unlock()
		return nil, err
	}
	return func() {
		unlockShared()
		local.Unlock()
	}, nil
}
