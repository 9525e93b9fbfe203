package store

import (
	"context"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
)

// A Listing is a pull request's row in the lists.
type Listing struct {
	Number int       `json:"number"`
	Title  string    `json:"title"`
	Author string    `json:"author"`
	State  PullState `json:"state"`
	Result Result    `json:"verdict"`
	// Headline is the verdict in one line. Users' text stands between backticks.
	Headline   string `json:"headline"`
	ReportOnly bool   `json:"report_mode"`
	Commit     string `json:"commit"`
	// Findings are the codes of those in the verdict.
	Findings  []string  `json:"findings"`
	UpdatedAt time.Time `json:"updated_at"`
	// WaitingSince is zero unless an approver can let it go on.
	WaitingSince time.Time `json:"waiting_since,omitzero"`
}

// A ListEntry is a Listing with all that it is found by.
type ListEntry struct {
	Listing
	Source string
	Words  string
	// Approvers are the policy's.
	Approvers []string
	// Tags say how many times it counts under each.
	Tags map[Tag]int
}

// Listings holds the lists of pull requests.
type Listings struct{ conn }

// derivedTables are made from the others, so a dump leaves them out.
func derivedTables() []string {
	return []string{"listed_repositories", "listings", "tags", "tag_totals"}
}

// Lock makes the repository known, and holds back others' changes to its lists until the transaction ends.
func (t Listings) Lock(ctx context.Context, repo Repository, names github.Repo) error {
	return t.exec(ctx, "lock a repository's lists",
		`INSERT INTO listed_repositories (installation, repository, owner, name) VALUES ($1, $2, $3, $4)
		ON CONFLICT (installation, repository) DO UPDATE SET owner = $3, name = $4`, repo.args(names.Owner, names.Name)...)
}

// Save replaces a pull request's entry. Call Lock first.
func (t Listings) Save(ctx context.Context, key Key, entry ListEntry) error {
	var waitingSince int64
	if !entry.WaitingSince.IsZero() {
		waitingSince = entry.WaitingSince.UnixMicro()
	}
	err := t.exec(ctx, "save a listing",
		`INSERT INTO listings (`+keyColumns+`, source, words, waiting_since, approvers, listing)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (`+keyColumns+`)
		DO UPDATE SET source = $4, words = $5, waiting_since = $6, approvers = $7, listing = $8`,
		key.args(entry.Source, entry.Words, waitingSince, asJSON{entry.Approvers}, asJSON{entry.Listing})...)
	if err != nil {
		return err
	}
	return t.replaceTags(ctx, key, entry.Tags)
}

// Source returns that of a pull request's entry, or ErrNotFound.
func (t Listings) Source(ctx context.Context, key Key) (string, error) {
	return get(ctx, t.conn, "read a listing", column[string], `SELECT source FROM listings WHERE `+thisPull, key.args()...)
}

// Missing lists the pull requests that have a report and no entry, as after an upgrade or a restore.
func (t Listings) Missing(ctx context.Context) ([]Key, error) {
	return list(ctx, t.conn, "look for unlisted pull requests", keyFields,
		`SELECT `+keyColumns+` FROM reports r WHERE NOT `+isMergeGroup+` AND NOT EXISTS (SELECT 1 FROM listings l
		WHERE l.installation = r.installation AND l.repository = r.repository AND l.number = r.number)`)
}

// A Search chooses pull requests that have all the tags and all the words.
type Search struct {
	// Tags has at least one. The query is quickest if the first is the rarest.
	Tags          []Tag
	Words         []string
	Offset, Limit int
}

// Find lists what a search chooses, the highest number first.
func (t Listings) Find(ctx context.Context, repo Repository, search Search) ([]Listing, error) {
	args := repo.args()
	arg := func(value any) string {
		args = append(args, value)
		return placeholder(len(args))
	}
	is := func(tag Tag) string {
		return thisRepository + ` AND week = ` + arg(tag.Week) + ` AND name = ` + arg(tag.Name)
	}
	chosen := `SELECT number FROM listings candidate WHERE ` + thisRepository
	tags := search.Tags
	if len(search.Words) == 0 {
		chosen = `SELECT number FROM tags candidate WHERE ` + is(tags[0])
		tags = tags[1:]
	}
	for _, word := range search.Words {
		pattern := "%" + strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(word) + "%"
		chosen += ` AND words LIKE ` + arg(pattern) + ` ESCAPE '!'`
	}
	for _, tag := range tags {
		chosen += ` AND EXISTS (SELECT 1 FROM tags WHERE number = candidate.number AND ` + is(tag) + `)`
	}
	chosen += ` ORDER BY number DESC LIMIT ` + arg(search.Limit) + ` OFFSET ` + arg(search.Offset)
	return list(ctx, t.conn, "list the pull requests", jsonColumn[Listing],
		`SELECT listing FROM listings WHERE `+thisRepository+` AND number IN (`+chosen+`) ORDER BY number DESC`, args...)
}

// Repositories lists those with an entry, ordered by name.
func (t Listings) Repositories(ctx context.Context) ([]KnownRepository, error) {
	return list(ctx, t.conn, "list the repositories", knownRepositoryFields,
		`SELECT `+knownRepositoryColumns+` FROM listed_repositories r WHERE NOT EXISTS (`+withdrawalOfR+` AND w.removed)
		ORDER BY owner, name`)
}

const withdrawalOfR = `SELECT 1 FROM withdrawals w
	WHERE w.installation = r.installation AND w.repository IN (0, r.repository)`

// A WaitList is the pull requests of one repository that wait for the same approvers.
type WaitList struct {
	KnownRepository
	Approvers []string
	Count     int
}

// WaitLists lists those in which the App is at work.
func (t Listings) WaitLists(ctx context.Context) ([]WaitList, error) {
	fields := func(b *WaitList) []any {
		return append(knownRepositoryFields(&b.KnownRepository), asJSON{&b.Approvers}, &b.Count)
	}
	return list(ctx, t.conn, "count what waits", fields,
		`SELECT `+knownRepositoryColumns+`, approvers, waiting FROM (
			SELECT installation, repository, approvers, count(*) AS waiting FROM listings WHERE waiting_since > 0
			GROUP BY installation, repository, approvers
		) counted JOIN listed_repositories r USING (installation, repository) WHERE NOT EXISTS (`+withdrawalOfR+`)`)
}

// Oldest lists the pull requests on a wait list that have waited longest.
func (t Listings) Oldest(ctx context.Context, waitList WaitList, limit int) ([]Listing, error) {
	return list(ctx, t.conn, "list what waits", jsonColumn[Listing],
		`SELECT listing FROM listings WHERE `+thisRepository+` AND approvers = $3 AND waiting_since > 0
		ORDER BY waiting_since LIMIT $4`, waitList.args(asJSON{waitList.Approvers}, limit)...)
}
