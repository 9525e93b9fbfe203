package app

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/receipt"
)

const (
	receiptsPath  = "/receipts/"
	publicKeyPath = receiptsPath + "key.pem"
)

func (r *reconciliation) receiptOf(verdict checks.Verdict) receipt.Receipt {
	described := receipt.New(verdict, r.facts, r.policy, r.record.SawPolicy)
	described.Repository = r.live.Repo.String()
	return described
}

// attest signs and stores a verdict, unless the latest receipt says the same, and returns the gate's text.
func (r *reconciliation) attest(ctx context.Context, verdict checks.Verdict) (text string, err error) {
	record, described := r.record, r.receiptOf(verdict)
	var envelope []byte
	if says := digest.Of(described); says == record.Attested {
		envelope, err = r.store.Receipt(ctx, record.Receipt)
	} else {
		described.DecidedAt = time.Now().UTC()
		if envelope, err = r.receiptKey.Sign(ctx, described); err != nil {
			return "", err
		}
		if record.Receipt, err = r.store.AddReceipt(ctx, record.Key, verdict.Exempt, described.DecidedAt, envelope); err != nil {
			return "", err
		}
		r.log.Info("verdict", "outcome", verdict.Outcome, "commit", verdict.Commit, "findings", len(verdict.Findings))
		r.metrics.countVerdict(verdict)
		record.Attested = says
		err = r.store.Save(ctx, record)
	}
	return receipt.GateText(envelope, r.link(receiptsPath+record.Receipt), r.link(publicKeyPath)), err
}

// link is the public address of a path on this server, or empty if it has none.
func (s *Server) link(path string) string {
	if s.settings.PublicURL == "" {
		return ""
	}
	return strings.TrimRight(s.settings.PublicURL, "/") + path
}

// serveReceipt asks for no sign-in: the address is shown only to those who can read the gate.
func (s *Server) serveReceipt(w http.ResponseWriter, r *http.Request) {
	envelope, err := s.store.Receipt(r.Context(), strings.ToValidUTF8(strings.ReplaceAll(r.PathValue("id"), "\x00", "?"), "?"))
	switch {
	case errors.Is(err, store.ErrNotFound):
		http.Error(w, "there is no such receipt", http.StatusNotFound)
	case err != nil:
		s.log.Error("receipt not read", "error", err)
		http.Error(w, "the receipt could not be read", http.StatusServiceUnavailable)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Disposition", `attachment; filename="receipt.json"`)
		w.Header().Set("Cache-Control", "private")
		_, _ = w.Write(envelope)
	}
}

func (s *Server) servePublicKey(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/x-pem-file")
	_, _ = w.Write(s.receiptKey.Public().PEM())
}
