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
}

// CheckRuns returns a commit's check runs by name.
func (s *Store) CheckRuns(ctx context.Context, repo Repository, commit string) (map[string]CheckRun, error) {
	runs, err := collect(ctx, s.db, func(r *CheckRun) []any { return []any{&r.Name, &r.ID, &r.Conclusion, &r.Digest} },
		`SELECT name, id, conclusion, digest FROM check_runs WHERE installation = $1 AND repository = $2 AND head = $3`, repo.Installation, repo.ID, commit)
	byName := make(map[string]CheckRun, len(runs))
	for _, run := range runs {
		byName[run.Name] = run
	}
	return byName, err
}

// SaveCheckRun records a check run that GitHub has accepted.
func (s *Store) SaveCheckRun(ctx context.Context, repo Repository, commit string, run CheckRun, covers Covers) error {
	if covers.Number != 0 {
		if _, err := s.db.ExecContext(ctx, `INSERT INTO buttons (installation, repository, check_run, covers) VALUES ($1, $2, $3, $4)
			ON CONFLICT (installation, repository, check_run) DO UPDATE SET covers = $4`, repo.Installation, repo.ID, run.ID, asJSON{covers}); err != nil {
			return err
		}
	}
	_, err := s.db.ExecContext(ctx, `INSERT INTO check_runs (installation, repository, head, name, id, conclusion, digest) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (installation, repository, head, name) DO UPDATE SET id = $5, conclusion = $6, digest = $7`,
		repo.Installation, repo.ID, commit, run.Name, run.ID, run.Conclusion, run.Digest)
	return err
}

// commitLocks are shared by commits with the same first byte, which only makes one wait for another.
type commitLocks [256]sync.Mutex

// LockCommit keeps the reconciles of pull requests that share a commit from writing its check runs at once.
func (s *Store) LockCommit(commit string) (unlock func()) {
	first, _ := strconv.ParseUint(commit[:min(len(commit), 2)], 16, 8)
	s.locks[first].Lock()
	return s.locks[first].Unlock
}
