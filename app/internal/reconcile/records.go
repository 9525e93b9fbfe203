package reconcile

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/receipt"
	"github.com/handoff-gate/handoff/internal/secret"
)

// The paths under which the server gives out receipts, and the key that verifies them.
const (
	ReceiptsPath  = "/receipts/"
	PublicKeyPath = ReceiptsPath + "key.pem"
)

// A page shows the words of only the latest handoffs, and only so many changed paths for each.
const (
	handoffsShownInFull = 20
	changedPathsShown   = 500
)

// link is the public address of a path on this server. It is empty if the server has none.
func (r *Reconciler) link(path string) string {
	if r.Settings.PublicURL == "" {
		return ""
	}
	return strings.TrimRight(r.Settings.PublicURL, "/") + path
}

func (e *evaluation) receiptOf(verdict checks.Verdict) receipt.Receipt {
	described := receipt.New(verdict, e.evidence.Facts, e.evidence.Policy, e.pull.PolicyHash)
	described.Repository = e.live.Repo.String()
	return described
}

// storeReceipt signs and stores a receipt, unless the latest one says the same. It returns the text for the gate.
func (e *evaluation) storeReceipt(
	ctx context.Context, verdict checks.Verdict, described receipt.Receipt,
) (string, error) {
	pull := e.pull
	if hash := digest.Of(described); hash != pull.ReceiptHash {
		described.DecidedAt = time.Now().UTC()
		envelope, err := e.ReceiptKey.Sign(ctx, described)
		if err != nil {
			return "", err
		}
		var id string
		err = e.DB.TransactDurably(ctx, func(tx *store.Tx) (err error) {
			id, err = tx.Receipts.Add(ctx, pull.Key, verdict.Exempt, described.DecidedAt, envelope)
			return err
		})
		if err != nil {
			return "", err
		}
		e.log.Info("verdict", "outcome", verdict.Outcome, "commit", verdict.Commit, "findings", len(verdict.Findings))
		e.Metrics.CountVerdict(verdict)
		pull.ReceiptID = id
		pull.ReceiptHash = hash
		if err := e.save(ctx); err != nil {
			return "", err
		}
	}
	envelope, err := e.DB.Receipts.Get(ctx, pull.ReceiptID)
	return receipt.GateText(envelope, e.link(ReceiptsPath+pull.ReceiptID), e.link(PublicKeyPath)), err
}

// storeReport stores a verdict for the pull request's page, unless the page has it already.
func (e *evaluation) storeReport(ctx context.Context, verdict checks.Verdict, unenforced bool) error {
	report := store.Report{
		Title:      secret.Redact(e.live.Title),
		Author:     e.live.Description.Author.Login,
		URL:        e.live.Description.URL,
		Verdict:    forPage(verdict),
		Unenforced: unenforced,
	}
	concluded := verdict.Outcome != checks.Running
	if concluded {
		report.Receipt = e.pull.ReceiptID
	}
	for _, f := range verdict.Findings {
		if f.Approvable() {
			report.Approvable = append(report.Approvable, f.ID)
		}
	}
	hash := digest.Of(report)
	if hash == e.pull.ReportHash {
		return nil
	}
	report.UpdatedAt = time.Now().UTC()
	err := e.DB.Transact(ctx, func(tx *store.Tx) error {
		if err := tx.Reports.Save(ctx, e.pull.Key, report); err != nil || !concluded {
			return err
		}
		return tx.LiveLogs.Delete(ctx, e.pull.Key) // the report has the logs now
	})
	if err != nil {
		return err
	}
	e.pull.ReportHash = hash
	return e.save(ctx)
}

// forPage leaves out what a page does not show.
func forPage(verdict checks.Verdict) checks.Verdict {
	verdict.Pending = make([]checks.Run, len(verdict.Pending)) // only their number is shown
	verdict.Background = nil
	verdict.Suites = nil
	verdict.Chain = slices.Clone(verdict.Chain)
	for i := range verdict.Chain {
		link := &verdict.Chain[i]
		link.Changed = link.Changed[:min(len(link.Changed), changedPathsShown)]
		if i < len(verdict.Chain)-handoffsShownInFull {
			link.Said = nil
			link.Changed = nil
		}
	}
	return verdict
}
