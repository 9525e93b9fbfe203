package store

import (
	"context"

	"github.com/segmentio/encoding/json" // every reconcile reads the whole thread, and this is several times faster

	"github.com/handoff-gate/handoff/internal/gather"
)

// Revisions holds every state that a handoff has had. None is removed while its repository is served.
type Revisions struct{ conn }

// Of returns one pull request's history.
func (t Revisions) Of(key Key) gather.History { return history{t.conn, key} }

// Exceed reports whether a pull request has more than this many.
func (t Revisions) Exceed(ctx context.Context, key Key, count int) (bool, error) {
	return get(ctx, t.conn, "count the revisions", column[bool],
		`SELECT EXISTS (SELECT 1 FROM revisions WHERE `+thisPull+` AND position = $4)`, key.args(count)...)
}

type history struct {
	conn
	key Key
}

// Revisions decodes the rows after it has read them all, so that a long thread does not hold up SQLite's connection.
func (h history) Revisions(ctx context.Context) ([]gather.Revision, error) {
	const step = "read the revisions"
	rows, err := list(ctx, h.conn, step, column[[]byte],
		`SELECT revision FROM revisions WHERE `+thisPull+` ORDER BY position`, h.key.args()...)
	if err != nil {
		return nil, err
	}
	revisions := make([]gather.Revision, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal(row, &revisions[i]); err != nil {
			return nil, wrap(step, err)
		}
	}
	return revisions, nil
}

func (h history) SaveRevision(ctx context.Context, position int, revision gather.Revision) error {
	return h.exec(ctx, "save a revision",
		`INSERT INTO revisions (`+keyColumns+`, position, revision) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (`+keyColumns+`, position) DO UPDATE SET revision = $5`, h.key.args(position, asJSON{revision})...)
}
