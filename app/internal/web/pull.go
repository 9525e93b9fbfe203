package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/page"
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

	// State is empty until the pull request has been read. Head is the commit that is being judged, if any.
	State  store.PullState
	Head   string
	Chosen choice
	// Unknown is set if the address names a commit or a verdict that the pull request never had.
	Unknown bool
	Past    []store.PastVerdict
}

func (v visit) key(r *http.Request) (store.Key, bool) {
	if commit := r.PathValue("commit"); commit != "" {
		return store.Key{Repository: v.stored, Subject: store.MergeGroup(commit)}, true
	}
	// The first release gave a merge group's page a negative number. PullRequest reads that too.
	number, err := strconv.Atoi(r.PathValue("number"))
	return store.Key{Repository: v.stored, Subject: store.PullRequest(number)}, err == nil && number != 0
}

// reportVersion changes whenever the pull request's report, its head or its state does.
func (s *site) reportVersion(ctx context.Context, key store.Key) (string, error) {
	pull, err := s.DB.Pulls.Get(ctx, key)
	return versionOf(pull), store.IgnoreNotFound(err)
}

func versionOf(pull *store.Pull) string {
	return digest.Of(pull.ReportHash, pull.Head(), pull.PullState())
}

func (s *site) servePull(w http.ResponseWriter, r *http.Request, v visit) (err error) {
	key, ok := v.key(r)
	if !ok {
		page.NotFound(w)
		return nil
	}
	view := pullView{visit: v, Subject: key.Subject}
	found, err := s.loadPull(r, key, &view)
	if err != nil {
		return err
	}
	if !found {
		view.Unknown = true
		s.pull.Write(w, http.StatusNotFound, view)
		return nil
	}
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

// Address is that of the latest verdict's page.
func (p pullView) Address() string { return p.Path() + "/" + p.Subject.Path() }

func (p pullView) result() store.Result { return p.Result(p.state()) }

func (p pullView) state() store.PullState { return cmp.Or(p.State, store.Open) }

// StateBadge is nil for a merge group, which is neither merged nor closed as a pull request is.
func (p pullView) StateBadge() *status {
	if p.State == "" || p.Subject.IsMergeGroup() {
		return nil
	}
	return new(stateStatus(p.State))
}

// HasEnded reports whether it was closed or merged, or has left the merge queue.
func (p pullView) HasEnded() bool { return p.state() != store.Open }

// HeadMovedOn reports whether this is the latest verdict, and there is none on the head yet.
func (p pullView) HeadMovedOn() bool {
	return p.Position == 0 && p.Head != "" && p.Head != p.Verdict.Commit
}

func (p pullView) Running() bool { return p.result() == store.Running }

func (p pullView) Status() status { return resultStatus(p.result(), p.state(), p.Verdict.ReportOnly) }

func (p pullView) Headline() string {
	switch {
	case p.result() != store.Cancelled:
		return report.Title(p.Verdict)
	case p.Subject.IsMergeGroup():
		return "It left the merge queue before there was a verdict"
	case p.Position == 0 && p.State == store.Closed:
		return "The pull request was closed before there was a verdict"
	}
	return "The check of this commit was stopped before there was a verdict"
}

// Warns reports whether the page says that the gate is not required. Only the present matters for that.
func (p pullView) Warns() bool {
	return p.Unenforced && !p.Verdict.ReportOnly && p.Position == 0 && !p.HasEnded()
}

// ReceiptPredates is true where the first release changed a verdict after the merge, and signed nothing new.
func (p pullView) ReceiptPredates() bool { return p.Verdict.Merged && p.Merge == nil }

// Next says what to do, with commands between backticks.
func (p pullView) Next() (steps []string) {
	v := p.Verdict
	switch {
	case p.Position != 0, p.HasEnded() && p.Subject.IsMergeGroup():
		return nil
	case p.State == store.Closed:
		return []string{"Nothing. If the pull request is reopened, it is judged again."}
	case p.Cancelled:
		return nil
	case v.Exempt:
		return []string{"Nothing. No agent took part and there is no handoff, so the policy does not apply."}
	case v.WaitsFor != "":
		return []string{"Nothing yet. The checks start by themselves when there is something to check."}
	case p.Running():
		return []string{"Wait for the checks. Their output appears below as they run."}
	case v.Outcome == checks.Pass && p.HasEnded():
		return nil
	case v.Outcome == checks.Pass:
		return []string{"Nothing here stands in the way of a merge. Review the change as you would any other."}
	case v.Merged || p.HasEnded():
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

// FindingStatus asks for nothing once it is too late.
func (p pullView) FindingStatus(f checks.Finding) status {
	switch {
	case f.Lifted != nil && f.Lifted.Override != "":
		return status{"notice", "Overridden"}
	case f.Lifted != nil:
		return status{"pass", "Approved"}
	case f.Level == checks.LevelFail && p.HasEnded():
		return status{"fail", "Not fixed"}
	case f.Level == checks.LevelReview && p.HasEnded():
		return status{"review", "Not approved"}
	case f.Level == checks.LevelFail:
		return status{"fail", "Must be fixed"}
	case f.Level == checks.LevelReview:
		return status{"review", "Needs review"}
	}
	return status{"notice", "Notice"}
}
