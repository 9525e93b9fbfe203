package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/page"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/words"
)

var unsafeInFileName = regexp.MustCompile(`^\W+|[^\w-]+`)

// requestedReport returns the report that a request addresses, or ErrNotFound.
func (s *site) requestedReport(r *http.Request, v visit) (store.Report, error) {
	key, ok := v.key(r)
	if !ok {
		return store.Report{}, store.ErrNotFound
	}
	pull, err := s.DB.Pulls.Get(r.Context(), key)
	if err != nil {
		return store.Report{}, err
	}
	chosen, err := choiceOf(r, pull)
	if err != nil {
		return store.Report{}, err
	}
	return s.loadReport(r.Context(), key, pull, chosen)
}

// serveLog sends the log of one check as a file, with the text that the page shows.
func (s *site) serveLog(w http.ResponseWriter, r *http.Request, v visit) error {
	report, err := s.requestedReport(r, v)
	if errors.Is(err, store.ErrNotFound) {
		page.NotFound(w)
		return nil
	}
	if err != nil {
		return err
	}
	all := report.Verdict.Checks
	i, err := strconv.Atoi(r.PathValue("check"))
	if exists := err == nil && i >= 0 && i < len(all); !exists || all[i].Result == nil {
		page.NotFound(w)
		return nil
	}
	name := fmt.Sprintf("%s-%s-log-%d", v.Repo.Name, words.Short(report.Verdict.Commit), i)
	header := w.Header()
	header.Set("Content-Type", "text/plain; charset=utf-8")
	header.Set("Content-Disposition", `attachment; filename="`+unsafeInFileName.ReplaceAllString(name, "_")+`.txt"`)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	_, _ = io.WriteString(w, plainText(all[i].Result.Output)) // the reader may have gone
	return nil
}
