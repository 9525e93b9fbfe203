package store

import (
	"context"
	"strconv"
	"sync"
)

// A CheckRun is the newest check run of one name that the App has put on a commit.
type CheckRun struct {
	Name string
	ID   int64
	// Conclusion is empty while it is in progress.
	Conclusion string
	// Digest covers what it shows, so that nothing unchanged is written again.
	Digest string
	// Attempt is set from just before a write until its answer is stored. Until then, only GitHub knows what it shows.
	Attempt *Attempt
}

// An Attempt is a write to a check run.
type Attempt struct {
	Conclusion string `json:"conclusion,omitempty"`
	Title      string `json:"title,omitempty"`
	Digest     string `json:"digest,omitempty"`
	Covers     Covers `json:"covers,omitzero"`
}

// CheckRuns returns a commit's check runs by name.
func (s *Store) CheckRuns(ctx context.Context, repo Repository, commit string) (map[string]CheckRun, error) {
	runs, err := collect(ctx, s.db, func(r *CheckRun) []any { return []any{&r.Name, &r.ID, &r.Conclusion, &r.Digest, asJSON{&r.Attempt}} },
		`SELECT name, id, conclusion, digest, attempt FROM check_runs WHERE installation = $1 AND repository = $2 AND head = $3`, repo.Installation, repo.ID, commit)
	byName := make(map[string]CheckRun, len(runs))
	for _, run := range runs {
		byName[run.Name] = run
	}
	return byName, err
}

// SaveCheckRun records what we know of a check run, and what its buttons cover if it has any.
func (s *Store) SaveCheckRun(ctx context.Context, repo Repository, commit string, run CheckRun, covers Covers) error {
	if covers.Number != 0 {
		if _, err := s.db.ExecContext(ctx, `INSERT INTO buttons (installation, repository, check_run, covers) VALUES ($1, $2, $3, $4)
			ON CONFLICT (installation, repository, check_run) DO UPDATE SET covers = $4`, repo.Installation, repo.ID, run.ID, asJSON{covers}); err != nil {
			return err
		}
	}
	_, err := s.db.ExecContext(ctx, `INSERT INTO check_runs (installation, repository, head, name, id, conclusion, digest, attempt) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (installation, repository, head, name) DO UPDATE SET id = $5, conclusion = $6, digest = $7, attempt = $8`,
		repo.Installation, repo.ID, commit, run.Name, run.ID, run.Conclusion, run.Digest, asJSON{run.Attempt})
	return err
}

// commitLocks are shared by commits with the same first byte, which only makes one wait for another.
type commitLocks [256]sync.Mutex

// LockCommit keeps the reconciles of pull requests that share a commit from writing its check runs at once.
func (s *Store) LockCommit(ctx context.Context, commit string) (unlock func(), err error) {
	first, _ := strconv.ParseUint(commit[:min(len(commit), 2)], 16, 8)
	here := &s.locks[first]
	here.Lock()
	if s.onSQLite() {
		return here.Unlock, nil
	}
	elsewhere, err := s.session.lock(ctx, "commit "+commit)
	if err != nil {
		here.Unlock()
		return nil, err
	}
	return func() {
		elsewhere()
		here.Unlock()
	}, nil
}
