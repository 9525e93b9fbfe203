package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/gather"
)

// shortestCommit is how many digits of a commit an address must give.
const shortestCommit = 7

// pastVersion is the version of a page that shows a past verdict. No later report makes it out of date.
const pastVersion = "past"

// A choice is the verdict that an address asks for. The zero choice is the latest.
type choice struct {
	// Commit is in full.
	Commit string
	// Position picks one of several past verdicts on the commit. With 0, it is the last one there.
	Position int64
}

// choiceOf returns ErrNotFound for an address that names no commit of this pull request.
func choiceOf(r *http.Request, pull *store.Pull) (choice, error) {
	query := r.URL.Query()
	if !query.Has("commit") && !query.Has("verdict") {
		return choice{}, nil
	}
	named := strings.ToLower(query.Get("commit"))
	fitting := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(pull.Heads))), func(head string) bool {
		return !strings.HasPrefix(head, named)
	})
	position, err := strconv.ParseUint(cmp.Or(query.Get("verdict"), "0"), 10, 31)
	if err != nil || len(named) < shortestCommit || len(fitting) != 1 {
		return choice{}, store.ErrNotFound
	}
	return choice{Commit: fitting[0], Position: int64(position)}, nil
}

// Query asks another route for the same verdict. It is empty, or starts with a question mark.
func (c choice) Query() string {
	switch {
	case c.Commit == "":
		return ""
	case c.Position == 0:
		return "?commit=" + c.Commit
	}
	return fmt.Sprintf("?commit=%s&verdict=%d", c.Commit, c.Position)
}

// loadReport returns the chosen report of a pull request, or ErrNotFound.
func (s *site) loadReport(ctx context.Context, key store.Key, pull *store.Pull, chosen choice) (store.Report, error) {
	report, err := s.DB.Reports.Get(ctx, key)
	isOtherCommit := chosen.Commit != "" && chosen.Commit != report.Verdict.Commit
	if err == nil && (isOtherCommit || chosen.Position != 0) {
		report, err = s.DB.PastReports.Get(ctx, key, chosen.Commit, chosen.Position)
	}
	if err != nil {
		return store.Report{}, err
	}
	if report.Position != 0 || pull.Head() != report.Verdict.Commit || report.Cancelled {
		markEnded(&report)
	}
	return report, nil
}

// markEnded keeps a report that nothing works on any more from saying that something still runs.
func markEnded(report *store.Report) {
	verdict := &report.Verdict
	if verdict.Probes != nil && verdict.Probes.Running {
		verdict.Probes = nil
	}
	report.Cancelled = verdict.Outcome == checks.Running
	for i, check := range verdict.Checks {
		if check.Observed == "" && report.Cancelled {
			verdict.Checks[i].Observed = checks.Cancelled
		}
	}
}

// A pastVerdict is a row in the list of earlier verdicts.
type pastVerdict struct {
	store.PastVerdict
	Status  status
	Address string
	IsShown bool
}

// Earlier lists the verdicts before the latest, newest first.
func (p pullView) Earlier() (rows []pastVerdict) {
	for _, past := range p.Past {
		rows = append(rows, pastVerdict{
			PastVerdict: past,
			Status:      resultStatus(past.Result, p.State, past.ReportOnly),
			Address:     p.Address() + choice{past.Commit, past.Position}.Query(),
			IsShown:     past.Position == p.Position,
		})
	}
	return rows
}

// addOlderWords finds what the handoffs said for which the report had no room.
func (s *site) addOlderWords(ctx context.Context, key store.Key, chain []checks.Link) error {
	lacksWords := func(link checks.Link) bool { return link.Said == nil && link.Status != "" }
	if !slices.ContainsFunc(chain, lacksWords) {
		return nil
	}
	revisions, err := s.DB.Revisions.Of(key).Revisions(ctx)
	if err != nil {
		return err
	}
	slices.Reverse(revisions) // of two edits in one second, the later one stood
	for i, link := range chain {
		found := slices.IndexFunc(revisions, func(r gather.Revision) bool {
			return r.Handoff != nil && r.URL == link.URL && r.At == link.At && r.Sender.Login == link.Sender
		})
		if lacksWords(link) && found >= 0 {
			chain[i].Said = revisions[found].Handoff
		}
	}
	return nil
}

// loadPull fills a view. It reports false if the address names a verdict that the pull request never had.
func (s *site) loadPull(r *http.Request, key store.Key, view *pullView) (found bool, err error) {
	ctx := r.Context()
	// The record is read first. A report that is saved in between then causes a reload, and is not missed.
	pull, err := s.DB.Pulls.Get(ctx, key)
	if store.IgnoreNotFound(err) != nil {
		return false, err
	}
	view.Version = versionOf(pull)
	view.Head = pull.Head()
	if len(pull.Heads) > 0 {
		view.State = pull.PullState()
	}
	if view.Past, err = s.DB.PastReports.List(ctx, key); err != nil {
		return false, err
	}
	if view.Chosen, err = choiceOf(r, pull); err != nil {
		return false, store.IgnoreNotFound(err)
	}
	view.Report, err = s.loadReport(ctx, key, pull, view.Chosen)
	if errors.Is(err, store.ErrNotFound) {
		return view.Chosen.Position == 0, nil
	}
	if err != nil {
		return false, err
	}
	view.Judged = true
	if view.Position != 0 && (view.Chosen.Position != 0 || view.Chosen.Commit != view.Head) {
		view.Version = pastVersion
	}
	return true, s.addOlderWords(ctx, key, view.Verdict.Chain)
}
