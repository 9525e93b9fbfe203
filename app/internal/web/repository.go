package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/receipt"
)

// The figures rest on the latest verdictsCounted verdicts, of which verdictsListed are shown.
const (
	verdictsCounted = 500
	verdictsListed  = 30
)

// A verdict is a stored receipt, read.
type verdict struct {
	receipt.Receipt
	Subject store.Subject
}

func (s *site) verdicts(ctx context.Context, repo store.Repository, limit int) ([]verdict, error) {
	stored, err := s.DB.Receipts.Recent(ctx, repo, limit)
	if err != nil {
		return nil, err
	}
	all := make([]verdict, len(stored))
	for i, one := range stored {
		all[i].Subject = one.Subject
		if all[i].Receipt, err = receipt.Read(one.Envelope); err != nil {
			return nil, fmt.Errorf("read a verdict on %s: %w", one.Subject, err)
		}
	}
	return all, nil
}

func (v verdict) ReportOnly() bool { return v.Policy.Mode == "report" }

func (v verdict) Status() status { return statusOf(v.Outcome, v.ReportOnly()) }

// Summary says what the work was, in its author's words.
func (v verdict) Summary() string {
	switch {
	case v.Subject.IsMergeGroup():
		return "Merge group"
	case v.Handoff != nil && v.Handoff.Said != nil:
		return cmp.Or(v.Handoff.Said.Brief, v.Handoff.Said.Objective, v.Branch)
	}
	return v.Branch
}

// Agent is the account that posted the handoff: unlike its `from`, that cannot be made up.
func (v verdict) Agent() string {
	if v.Handoff != nil {
		return v.Handoff.Sender.Login
	}
	return v.Author
}

func (v verdict) Blocking() []receipt.Finding {
	return slices.DeleteFunc(slices.Clone(v.Findings), func(f receipt.Finding) bool {
		return f.Level == checks.LevelNotice || f.LiftedBy != ""
	})
}

type repositoryView struct {
	visit
	Recent []verdict
	Agents []record
	// Total sums the agents' records.
	Total record
	// Pulls counts pull requests, and Stopped those among them that some verdict did not pass.
	Pulls, Stopped int
	ReportOnly     bool
	// Causes says why they were stopped, the commonest first.
	Causes []cause
}

// A cause is a finding's code, and the pull requests that it stood against.
type cause struct {
	Code  string
	Pulls []int
}

func (s *site) serveRepository(w http.ResponseWriter, r *http.Request, v visit) error {
	all, err := s.verdicts(r.Context(), v.stored, verdictsCounted)
	if err != nil {
		return err
	}
	view := summarise(all)
	view.visit = v
	s.repository.Write(w, http.StatusOK, view)
	return nil
}

// summarise takes verdicts newest first.
func summarise(all []verdict) (view repositoryView) {
	view.ReportOnly = len(all) > 0 && all[0].ReportOnly()
	view.Agents, view.Total = records(all)
	// An approval or a recheck replaces the verdict on a commit.
	view.Recent = firstOfEach(all, func(v verdict) any { return [2]any{v.Subject, v.Commit} })
	view.Recent = view.Recent[:min(len(view.Recent), verdictsListed)]

	stopped := map[int]bool{}
	causes := map[string][]int{}
	for _, v := range all {
		// What was blocked and what only would have been are not added up.
		if v.Subject.IsMergeGroup() || v.ReportOnly() != view.ReportOnly {
			continue
		}
		stopped[v.PullRequest] = stopped[v.PullRequest] || v.Outcome != checks.Pass
		for _, f := range v.Blocking() {
			if !slices.Contains(causes[f.Code], v.PullRequest) {
				causes[f.Code] = append(causes[f.Code], v.PullRequest)
			}
		}
	}
	for _, was := range stopped {
		view.Pulls++
		if was {
			view.Stopped++
		}
	}
	for code, pulls := range causes {
		view.Causes = append(view.Causes, cause{code, pulls})
	}
	slices.SortFunc(view.Causes, func(a, b cause) int {
		return cmp.Or(len(b.Pulls)-len(a.Pulls), cmp.Compare(a.Code, b.Code))
	})
	return view
}

func firstOfEach(all []verdict, key func(verdict) any) (kept []verdict) {
	seen := map[any]bool{}
	for _, v := range all {
		if k := key(v); !seen[k] {
			seen[k] = true
			kept = append(kept, v)
		}
	}
	return kept
}
