package store

import (
	"context"
	"fmt"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
)

// Pulls holds the record of each pull request and merge group.
type Pulls struct{ conn }

const (
	isOpen       = `head <> ''`
	isFinishing  = `(finishing_head <> '')`
	isJudged     = isOpen + ` OR ` + isFinishing
	isQueued     = `job <> 0`
	isMergeGroup = `number < 0`
	neverRead    = `state = '{}'`
	notRemoved   = `NOT EXISTS (SELECT 1 FROM withdrawals w
		WHERE w.installation = pulls.installation AND w.repository IN (0, pulls.repository) AND w.removed)`

	pullColumns = keyColumns + `, repository, owner, name, head, base_branch, watch_until, delivery, state, ` +
		`finishing_head, ` + scheduleColumns
	selectPulls = `SELECT ` + pullColumns + ` FROM pulls WHERE `
)

func pullFields(p *Pull) []any {
	fields := append(keyFields(&p.Key), &p.Repo.ID, &p.Repo.Owner, &p.Repo.Name)
	fields = append(fields, &p.head, &p.BaseBranch, &p.WatchUntil, &p.Delivery, asJSON{&p.State}, &p.finishingHead)
	return append(fields, scheduleFields(&p.Schedule)...)
}

// Get returns a record, or ErrNotFound.
func (t Pulls) Get(ctx context.Context, key Key) (*Pull, error) {
	pull, err := get(ctx, t.conn, "read the pull request's record", pullFields, selectPulls+thisPull, key.args()...)
	return &pull, err
}

// Save stores what a reconcile has learned.
func (t Pulls) Save(ctx context.Context, p *Pull) error {
	var closedAt int64
	if !p.IsOpen() {
		closedAt = time.Now().Unix()
	}
	return t.exec(ctx, "save the pull request's record",
		`UPDATE pulls SET head = $4, base_branch = $5, state = $6, watch_until = $7, closed_at = $8, finishing_head = $9
		WHERE `+thisPull+` AND (head <> $4 OR base_branch <> $5 OR state <> $6 OR watch_until <> $7 OR finishing_head <> $9)`,
		p.args(p.head, p.BaseBranch, asJSON{p.State}, p.WatchUntil, closedAt, p.finishingHead)...)
}

// At lists the open pull requests whose head is the commit, the lowest number first.
func (t Pulls) At(ctx context.Context, repo Repository, commit string) ([]Pull, error) {
	// With a plain ORDER BY, SQLite would read all the repository's pull requests in that order.
	return list(ctx, t.conn, "list the pull requests at a commit", pullFields,
		selectPulls+thisRepository+` AND head = $3 ORDER BY +number`, repo.args(commit)...)
}

// An ActivePull is open or finishing, or waits for a reconcile.
type ActivePull struct {
	Pull
	// HasRuns is set if one of its runs has not finished.
	HasRuns bool
}

// Active lists a repository's active pull requests and merge groups.
func (t Pulls) Active(ctx context.Context, repo Repository) ([]ActivePull, error) {
	fields := func(p *ActivePull) []any { return append(pullFields(&p.Pull), &p.HasRuns) }
	return list(ctx, t.conn, "list the open pull requests", fields,
		`SELECT `+pullColumns+`, number IN (SELECT number FROM runs WHERE `+thisRepository+` AND results IS NULL)
		FROM pulls WHERE `+thisRepository+` AND (`+isJudged+` OR `+isQueued+`) ORDER BY number`, repo.args()...)
}

// A Filter selects open pull requests and merge groups. Each field that is set narrows the choice.
type Filter struct {
	// Scope is a repository or a whole installation.
	Scope       Repository
	Head        string
	BaseBranch  string
	MergeGroups bool
	// Watching selects those that watch for events, in place of the open ones. That includes recent merges.
	Watching bool
}

// Find lists the keys that fit a filter.
func (t Pulls) Find(ctx context.Context, f Filter) ([]Key, error) {
	condition := thisRepository
	if f.Scope.IsWholeInstallation() {
		condition = inScope
	}
	args := f.Scope.args()
	add := func(comparison string, value any) {
		args = append(args, value)
		condition += ` AND ` + comparison + placeholder(len(args))
	}
	switch {
	case f.Watching:
		add(`watch_until > `, time.Now().Unix())
	case f.MergeGroups:
		condition += ` AND ` + isOpen + ` AND ` + isMergeGroup
	default:
		condition += ` AND head > ''` // this is isOpen, in a form for which an index skips the closed ones
	}
	if f.Head != "" {
		args = append(args, f.Head)
		condition += fmt.Sprintf(` AND (head = %[1]s OR finishing_head = %[1]s)`, placeholder(len(args)))
	}
	if f.BaseBranch != "" {
		add(`base_branch = `, f.BaseBranch)
	}
	return list(ctx, t.conn, "find pull requests", keyFields, `SELECT `+keyColumns+` FROM pulls WHERE `+condition, args...)
}

// OpenOrUnread lists what needs a reconcile when the App returns to a repository or an installation.
func (t Pulls) OpenOrUnread(ctx context.Context, scope Repository) ([]Key, error) {
	return list(ctx, t.conn, "list the open pull requests", keyFields,
		`SELECT `+keyColumns+` FROM pulls WHERE `+inScope+` AND (`+isJudged+` OR `+neverRead+`)
		ORDER BY repository, number`, scope.args()...)
}

// A KnownRepository is one in which the App has seen a pull request. Its names may be out of date.
type KnownRepository struct {
	Repository
	Repo github.Repo
}

const knownRepositoryColumns = `installation, repository, repository, owner, name`

func knownRepositoryFields(k *KnownRepository) []any {
	return []any{&k.Installation, &k.ID, &k.Repo.ID, &k.Repo.Owner, &k.Repo.Name}
}

// Repositories lists the known repositories, ordered by name.
func (t Pulls) Repositories(ctx context.Context) ([]KnownRepository, error) {
	return list(ctx, t.conn, "list the repositories", knownRepositoryFields,
		`SELECT `+knownRepositoryColumns+` FROM pulls WHERE `+notRemoved+` AND number =
		(SELECT max(number) FROM pulls p WHERE p.installation = pulls.installation AND p.repository = pulls.repository)
		ORDER BY owner, name`)
}

// RepositoryByID finds a repository in its newest installation, or returns ErrNotFound.
func (t Pulls) RepositoryByID(ctx context.Context, id int64) (Repository, error) {
	return get(ctx, t.conn, "find the repository", repositoryFields,
		`SELECT installation, repository FROM pulls WHERE repository = $1 AND `+notRemoved+`
		ORDER BY installation DESC LIMIT 1`, id)
}
