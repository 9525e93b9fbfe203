package store

import (
	"context"

	"github.com/handoff-gate/handoff/internal/gather"
)

// Revisions holds every state that a handoff has had. None is removed while its repository is served.
type Revisions struct{ conn }

// Of returns one pull request's history.
func (t Revisions) Of(key Key) gather.History { return history{t.conn, key} }

type history struct {
	conn
	key Key
}

func (h history) Revisions(ctx context.Context) ([]gather.Revision, error) {
	return list(ctx, h.conn, "read the revisions", jsonColumn[gather.Revision],
		`SELECT revision FROM revisions WHERE `+thisPull+` ORDER BY position`, h.key.args()...)
}

func (h history) SaveRevision(ctx context.Context, position int, revision gather.Revision) error {
	return h.exec(ctx, "save a revision",
		`INSERT INTO revisions (`+keyColumns+`, position, revision) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (`+keyColumns+`, position) DO UPDATE SET revision = $5`, h.key.args(position, asJSON{revision})...)
}
