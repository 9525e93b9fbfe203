package app

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/handoff-gate/handoff/app/internal/reconcile"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/app/internal/web"
	"github.com/handoff-gate/handoff/internal/fingerprint"
	"github.com/handoff-gate/handoff/internal/page"
)

func (s *Server) routes(stopping <-chan struct{}) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.Handle("GET /readyz", &readiness{
		db: s.db, dir: s.dir, slot: s.slot, onSQLite: s.settings.DatabaseURL == "", stopping: stopping,
	})
	mux.Handle("GET /metrics", s.metrics)
	if s.isWorker {
		return mux
	}
	mux.Handle("POST /webhook", s.webhooks)
	mux.Handle("POST "+fingerprint.Path, fingerprint.Handler(s.settings))
	mux.HandleFunc("GET "+reconcile.PublicKeyPath, s.servePublicKey)
	mux.HandleFunc("GET "+reconcile.ReceiptsPath+"{id}", s.serveReceipt)
	s.auth.Routes(mux)
	web.Routes(mux, web.Options{DB: s.db, GitHub: s.github, Auth: s.auth, Log: s.log, Stopping: stopping})
	return page.Site{Routes: mux, Log: s.log, Base: s.settings.PublicPath(), Account: s.auth.Account}
}

// serveReceipt needs no sign-in: only those who can read the gate see the address.
func (s *Server) serveReceipt(w http.ResponseWriter, r *http.Request) {
	id := r.PathValue("id")
	if !utf8.ValidString(id) || strings.ContainsRune(id, 0) {
		id = "" // PostgreSQL would refuse it
	}
	envelope, err := s.db.Receipts.Get(r.Context(), id)
	switch {
	case errors.Is(err, store.ErrNotFound):
		page.Problem(w, http.StatusNotFound, "There is no such receipt",
			"Check that the link is whole. A receipt is deleted when its repository leaves the App.")
	case err != nil:
		s.log.Error("could not read a receipt", "error", err)
		page.Problem(w, http.StatusServiceUnavailable, "The receipt could not be read",
			"The database did not answer. Try again in a moment.")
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
