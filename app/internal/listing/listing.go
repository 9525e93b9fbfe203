// Package listing derives the lists of pull requests, and the figures about them, from the stored verdicts.
// A figure is the sum of a tag, and a filter chooses by the same tag, so the two always agree.
package listing

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/receipt"
)

// Update brings a pull request's entry up to date with its saved record.
func Update(ctx context.Context, db *store.DB, pull *store.Pull) error {
	if pull.Subject.IsMergeGroup() || pull.ReportHash == "" {
		return nil
	}
	source, err := db.Listings.Source(ctx, pull.Key)
	if store.IgnoreNotFound(err) != nil || source == sourceOf(pull) {
		return err
	}
	return rebuild(ctx, db, pull)
}

// AddMissing lists the pull requests that an earlier version judged, or that came from a backup.
// One that cannot be read is logged, and does not keep a server from starting.
func AddMissing(ctx context.Context, db *store.DB, log *slog.Logger) error {
	keys, err := db.Listings.Missing(ctx)
	if err != nil || len(keys) == 0 {
		return err
	}
	log.Info("adding earlier pull requests to the lists", "count", len(keys))
	for _, key := range keys {
		pull, err := db.Pulls.Get(ctx, key)
		if err == nil {
			err = rebuild(ctx, db, pull)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			log.Error("could not list a pull request", "repository", key.ID, "pull", key.Subject.Number(), "error", err)
		}
	}
	return nil
}

func sourceOf(pull *store.Pull) string {
	return digest.Of(pull.ReportHash, pull.ReceiptID, pull.PullState())
}

// rebuild reads everything under the lock, so that what is written last is also the newest.
func rebuild(ctx context.Context, db *store.DB, pull *store.Pull) error {
	return store.IgnoreNotFound(db.Transact(ctx, func(tx *store.Tx) error {
		if err := tx.Listings.Lock(ctx, pull.Repository, pull.Repo); err != nil {
			return err
		}
		h, err := readHistory(ctx, tx, pull.Key)
		if err != nil {
			return err
		}
		return tx.Listings.Save(ctx, pull.Key, h.entry())
	}))
}

// A history is all that is stored about one pull request's verdicts.
type history struct {
	pull   *store.Pull
	report store.Report
	// receipts come oldest first.
	receipts []receipt.Receipt
}

func readHistory(ctx context.Context, tx *store.Tx, key store.Key) (h history, err error) {
	if h.pull, err = tx.Pulls.Get(ctx, key); err != nil {
		return h, err
	}
	if h.report, err = tx.Reports.Get(ctx, key); err != nil {
		return h, err
	}
	envelopes, err := tx.Receipts.All(ctx, key)
	for _, envelope := range envelopes {
		signed, err := receipt.Read(envelope)
		if err != nil {
			return h, fmt.Errorf("read a verdict on %s: %w", key.Subject, err)
		}
		if !signed.Exempt {
			h.receipts = append(h.receipts, signed)
		}
	}
	return h, err
}
