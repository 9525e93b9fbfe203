package command

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/gather"
)

// A Grant is an approval, an override or a permit that was once given, as it stands with one verdict.
// It is stored as JSON.
type Grant struct {
	// Command is Approve, Override or Run.
	Command string `json:"command"`
	By      string `json:"by"`
	// Via is "comment", "button" or "review".
	Via string `json:"via"`
	// At is in Unix seconds. It and Commit may be unknown for one that the first release took.
	At       int64            `json:"at,omitempty"`
	Commit   string           `json:"commit,omitempty"`
	Reason   string           `json:"reason,omitempty"`
	Findings []GrantedFinding `json:"findings,omitempty"`
	// Lapsed says why none of it counts any more. It is empty while some of it does.
	Lapsed string `json:"lapsed,omitempty"`
}

// A GrantedFinding is a finding that a grant covers. Its title is empty if the App never saw both together.
type GrantedFinding struct {
	ID    string `json:"id"`
	Title string `json:"title,omitempty"`
	// Lifted is set if the grant lets it through in this verdict.
	Lifted bool `json:"lifted,omitempty"`
}

// Why a grant has lapsed.
const (
	commentDeleted  = "its comment was deleted"
	commentEdited   = "its comment was edited"
	reviewTakenBack = "the review was dismissed or replaced"
	selfApproved    = "its giver has since taken part in the work"
	otherCommit     = "it was for that commit only"
	commandsAdded   = "a command was recorded after it"
	findingsChanged = "what it covered has changed since"
)

// NoteTitles remembers the titles of the findings that a grant covers, or that a late review may turn out to cover.
func (l *Log) NoteTitles(verdict checks.Verdict) {
	covered := slices.Collect(maps.Keys(l.Reviews.Shown))
	for _, answer := range l.Answers {
		for _, approval := range answer.Approvals {
			covered = append(covered, approval.Findings...)
		}
	}
	for _, review := range slices.Concat(l.Reviews.Standing, l.Reviews.TakenBack) {
		covered = append(covered, review.Findings...)
	}
	titles := map[string]string{}
	for _, id := range covered {
		if title, known := l.Titles[id]; known {
			titles[id] = title
		}
	}
	for _, f := range verdict.Findings {
		if f.Level != checks.LevelNotice && (f.ReviewLifts || slices.Contains(covered, f.ID)) {
			titles[f.ID] = f.Title
		}
	}
	l.Titles = titles
}

// Grants lists all that was ever granted, oldest first.
func (l *Log) Grants(requests []Request, evidence *gather.Evidence, verdict checks.Verdict) (grants []Grant) {
	for _, key := range slices.Sorted(maps.Keys(l.Answers)) {
		answer := l.Answers[key]
		given := Grant{Via: "comment", At: answer.At, Commit: answer.Commit, Lapsed: commentDeleted}
		if strings.HasPrefix(key, buttonKey) {
			given.Via = "button"
		}
		var request Request
		if i := slices.IndexFunc(requests, func(r Request) bool { return r.Key == key }); i >= 0 {
			request = requests[i]
			given.At = cmp.Or(given.At, request.at)
			given.Lapsed = ""
		}
		if request.edited {
			given.Lapsed = commentEdited
		}
		for _, permit := range answer.Permits {
			grants = append(grants, given.ofPermit(permit, verdict))
		}
		if given.Lapsed == "" && checkSelfApproval(request, evidence) != nil {
			given.Lapsed = selfApproved
		}
		for _, approval := range answer.Approvals {
			grants = append(grants, given.ofApproval(approval, l.Titles, verdict))
		}
	}
	grants = append(grants, l.reviewGrants(evidence, verdict)...)
	slices.SortStableFunc(grants, func(a, b Grant) int { return cmp.Compare(a.At, b.At) })
	return grants
}

func (l *Log) reviewGrants(evidence *gather.Evidence, verdict checks.Verdict) (grants []Grant) {
	for i, review := range slices.Concat(l.Reviews.TakenBack, l.Reviews.Standing) {
		given := Grant{Via: "review", At: review.At, Commit: review.Commit}
		switch {
		case len(review.Findings) == 0:
			continue
		case i < len(l.Reviews.TakenBack):
			given.Lapsed = reviewTakenBack
		case review.isSelfApproval(evidence):
			given.Lapsed = selfApproved
		}
		grants = append(grants, given.ofApproval(review.approval(), l.Titles, verdict))
	}
	return grants
}

func (g Grant) ofPermit(permit checks.Permit, verdict checks.Verdict) Grant {
	g.Command = Run
	g.By = permit.By
	g.Commit = permit.Commit
	switch {
	case g.Lapsed != "":
	case permit.Commit != verdict.Commit:
		g.Lapsed = otherCommit
	case verdict.AwaitsPermit:
		g.Lapsed = commandsAdded
	}
	return g
}

func (g Grant) ofApproval(approval checks.Approval, titles map[string]string, verdict checks.Verdict) Grant {
	g.Command = Approve
	g.By = approval.By
	g.Reason = approval.Reason
	if approval.Override != "" {
		g.Command = Override
		g.Commit = approval.Override
		if g.Lapsed == "" && approval.Override != verdict.Commit {
			g.Lapsed = otherCommit
		}
	}
	liftsAny := false
	for _, id := range approval.Findings {
		f := findingByID(verdict, id)
		isLifted := g.Lapsed == "" && f != nil && f.Lifted != nil
		liftsAny = liftsAny || isLifted
		// An override also lists the notices, which have no title here.
		if titles[id] != "" || g.Command == Approve {
			g.Findings = append(g.Findings, GrantedFinding{ID: id, Title: titles[id], Lifted: isLifted})
		}
	}
	// An approval that the first release took may lift a finding under the id that it had then.
	liftsUnderFormerID := slices.ContainsFunc(verdict.Findings, func(f checks.Finding) bool {
		return f.Lifted != nil && f.Lifted.By == g.By && slices.Equal(f.Lifted.Findings, approval.Findings)
	})
	// The running checks may bring the same finding back.
	if !liftsAny && !liftsUnderFormerID && verdict.Outcome != checks.Running {
		g.Lapsed = cmp.Or(g.Lapsed, findingsChanged)
	}
	return g
}
