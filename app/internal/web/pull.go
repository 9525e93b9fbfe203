package web

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/report"
)

type pullView struct {
	visit
	store.Report
	Subject store.Subject
	// Version is the report's, and Judged is false until there is one.
	Version string
	Judged  bool
	Live    []*liveLog
}

func (v visit) key(r *http.Request) (store.Key, bool) {
	if commit := r.PathValue("commit"); commit != "" {
		return store.Key{Repository: v.stored, Subject: store.MergeGroup(commit)}, true
	}
	// The first release gave a merge group's page a negative number. PullRequest reads that too.
	number, err := strconv.Atoi(r.PathValue("number"))
	return store.Key{Repository: v.stored, Subject: store.PullRequest(number)}, err == nil && number != 0
}

// reportVersion changes whenever the pull request's report does. It is empty if there is none.
func (s *site) reportVersion(ctx context.Context, key store.Key) (string, error) {
	pull, err := s.DB.Pulls.Get(ctx, key)
	return pull.ReportHash, store.IgnoreNotFound(err)
}

func (s *site) servePull(w http.ResponseWriter, r *http.Request, v visit) (err error) {
	key, ok := v.key(r)
	if !ok {
		notFound(w)
		return nil
	}
	view := pullView{visit: v, Subject: key.Subject}
	// The version is read first. A report that is saved in between then causes a reload, and is not missed.
	if view.Version, err = s.reportVersion(r.Context(), key); err != nil {
		return err
	}
	view.Report, err = s.DB.Reports.Get(r.Context(), key)
	if store.IgnoreNotFound(err) != nil {
		return err
	}
	view.Judged = err == nil
	if view.Running() {
		pieces, err := s.DB.LiveLogs.After(r.Context(), key, nil)
		if err != nil {
			return err
		}
		view.Live = joinPieces(pieces)
	}
	s.pull.Write(w, http.StatusOK, view)
	return nil
}

// A status is a few words, and the class that colours them.
type status struct{ Tone, Label string }

func statusOf(outcome checks.Outcome, reportOnly bool) status {
	switch {
	case outcome == checks.Pass:
		return status{"pass", "Passed"}
	case outcome == checks.Running:
		return status{"running", "Running"}
	case reportOnly:
		return status{string(outcome), "Would block"}
	case outcome == checks.NeedsReview:
		return status{"review", "Needs review"}
	}
	return status{"fail", "Blocked"}
}

func (p pullView) Running() bool {
	return p.Verdict.Outcome == checks.Running && p.Verdict.WaitsFor == ""
}

func (p pullView) Status() status {
	switch v := p.Verdict; {
	case v.Exempt:
		return status{"notice", "Exempt"}
	case v.WaitsFor != "":
		return status{"running", "Waiting"}
	case v.Merged && v.Outcome != checks.Pass:
		return status{string(v.Outcome), "Already merged"}
	}
	return statusOf(p.Verdict.Outcome, p.Verdict.ReportOnly)
}

func (p pullView) Headline() string { return report.Title(p.Verdict) }

// Next says what to do, with commands between backticks.
func (p pullView) Next() (steps []string) {
	v := p.Verdict
	switch {
	case v.Exempt:
		return []string{"Nothing. No agent took part and there is no handoff, so the policy does not apply."}
	case v.WaitsFor != "":
		return []string{"Nothing yet. The checks start by themselves when there is something to check."}
	case p.Running():
		return []string{"Wait for the checks. Their output appears below as they run."}
	case v.Outcome == checks.Pass:
		return []string{"Nothing here stands in the way of a merge. Review the change as you would any other."}
	case v.Merged:
		return []string{"It is too late to block this. Read the findings, and revert the change if you do not accept them."}
	case v.Group:
		return []string{"Bring the pull request up to date with its base, deal with the findings, and queue it again."}
	}
	const mostFixes = 3
	for _, f := range v.Findings {
		if f.Blocks() && len(steps) < mostFixes && !slices.Contains(steps, f.Fix) {
			steps = append(steps, f.Fix)
		}
	}
	switch {
	case v.ReportOnly:
		steps = append(steps, "The policy has `mode: report`, so the merge is not blocked.")
	case len(p.Approvable) > 0 && !v.AwaitsPermit:
		approve := "`/handoff approve " + strings.Join(p.Approvable, " ") + "`"
		steps = append(steps, "To accept what needs review, a maintainer comments "+approve)
	}
	return steps
}

// Lifted lists the findings that an approval or an override lets through.
func (p pullView) Lifted() []checks.Finding {
	return slices.DeleteFunc(slices.Clone(p.Verdict.Findings), func(f checks.Finding) bool { return f.Lifted == nil })
}

// HasLogs reports whether any check has ended with a log.
func (p pullView) HasLogs() bool {
	return slices.ContainsFunc(p.Verdict.Checks, func(c checks.Check) bool { return c.Result != nil })
}

// A source is where some rules came from.
type source struct {
	Name  string
	Rules []checks.Rule
}

func (p pullView) Authority() (sources []source) {
	for _, rule := range p.Verdict.Rules {
		i := slices.IndexFunc(sources, func(s source) bool { return s.Name == rule.Source })
		if i < 0 {
			i = len(sources)
			sources = append(sources, source{Name: rule.Source})
		}
		sources[i].Rules = append(sources[i].Rules, rule)
	}
	return sources
}

func findingStatus(f checks.Finding) status {
	switch {
	case f.Lifted != nil && f.Lifted.Override != "":
		return status{"notice", "Overridden"}
	case f.Lifted != nil:
		return status{"pass", "Approved"}
	case f.Level == checks.LevelFail:
		return status{"fail", "Must be fixed"}
	case f.Level == checks.LevelReview:
		return status{"review", "Needs review"}
	}
	return status{"notice", "Notice"}
}
