package reconcile

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/app/internal/listing"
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

// A report holds the words of only the latest handoffs. Its page finds the others among the revisions.
const (
	saidBytesKept     = 32 << 10
	handoffsWithPaths = 20
	changedPathsShown = 500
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
		described.Merged = verdict.Merged // the hash leaves it out, since a merge alone makes no new verdict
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

// reportOf describes a verdict for the pull request's page.
func (e *evaluation) reportOf(verdict checks.Verdict, unenforced bool) store.Report {
	report := store.Report{
		Title:      secret.Redact(e.live.Title),
		Author:     e.live.Description.Author.Login,
		URL:        e.live.Description.URL,
		Verdict:    forPage(verdict),
		Approvers:  e.evidence.Policy.Approvers,
		Unenforced: unenforced,
	}
	if verdict.Outcome != checks.Running {
		report.Receipt = e.pull.ReceiptID
	}
	if verdict.Merged {
		report.Merge = &store.Merge{By: e.live.MergedBy.Login, At: e.live.MergedAt.UTC()}
	}
	e.pull.NoteTitles(verdict)
	report.Grants = e.pull.Grants(e.requests, e.evidence, verdict)
	for _, f := range verdict.Findings {
		if f.Approvable() {
			report.Approvable = append(report.Approvable, f.ID)
		}
	}
	return report
}

// storeReport stores the latest report, unless the page has it already. The verdict that it replaces is kept.
func (j *job) storeReport(ctx context.Context, report store.Report) error {
	hash := digest.Of(report)
	if hash == j.pull.ReportHash {
		return nil
	}
	report.UpdatedAt = time.Now().UTC()
	hasEnded := report.Verdict.Outcome != checks.Running || report.Cancelled
	err := j.DB.Transact(ctx, func(tx *store.Tx) error {
		if err := tx.PastReports.KeepReplaced(ctx, j.pull.Key, report); err != nil {
			return err
		}
		if err := tx.Reports.Save(ctx, j.pull.Key, report); err != nil || !hasEnded {
			return err
		}
		return tx.LiveLogs.Delete(ctx, j.pull.Key) // the report has the logs now
	})
	if err != nil {
		return err
	}
	j.pull.ReportHash = hash
	if err := j.save(ctx); err != nil {
		return err
	}
	j.updateLists(ctx)
	return nil
}

// updateLists must not hold back a verdict. After a failure, the next reconcile tries again.
func (j *job) updateLists(ctx context.Context) {
	if err := listing.Update(ctx, j.DB, j.pull); err != nil && ctx.Err() == nil {
		j.log.Error("could not update the lists", "error", err)
	}
}

// forPage leaves out what a page does not show.
func forPage(verdict checks.Verdict) checks.Verdict {
	verdict.Pending = make([]checks.Run, len(verdict.Pending)) // only their number is shown
	verdict.Background = nil
	verdict.Suites = nil
	verdict.Chain = slices.Clone(verdict.Chain)
	saidBytes := 0
	for i := range slices.Backward(verdict.Chain) {
		link := &verdict.Chain[i]
		link.Changed = link.Changed[:min(len(link.Changed), changedPathsShown)]
		if i < len(verdict.Chain)-handoffsWithPaths {
			link.Changed = nil
		}
		if saidBytes <= saidBytesKept {
			said, _ := json.Marshal(link.Said) // plain data cannot fail
			saidBytes += len(said)
		}
		if saidBytes > saidBytesKept {
			link.Said = nil
		}
	}
	return verdict
}
