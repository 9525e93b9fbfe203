package command

import (
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
)

// commitsKept bounds the commits that are remembered for one finding.
const commitsKept = 20

// A ReviewLog is what is remembered of ordinary reviews, for the policy's `review_approves`.
//
// A review covers the findings that the gate showed when we first saw that review. So the reviews
// must be read before each gate that shows such a finding, and no two clocks need to agree.
type ReviewLog struct {
	// Shown maps the id of each such finding on the latest gate to the commits on which it has been shown.
	Shown map[string][]string `json:"shown,omitempty"`
	// Standing are the approving reviews that have not been taken back.
	Standing []StandingReview `json:"standing,omitempty"`
	// TakenBack are those that covered a finding, and no longer stand.
	TakenBack []StandingReview `json:"taken_back,omitempty"`
	// Hash covers the reviews as they were last read, for the sweep. It is empty while they cannot matter.
	Hash string `json:"hash,omitempty"`
}

// A StandingReview is an approving review, and the ids of the findings that it covers.
type StandingReview struct {
	ID       int64          `json:"id"`
	By       github.Account `json:"by"`
	Findings []string       `json:"findings,omitempty"`
	// At is in Unix seconds, and Commit is the one that was reviewed.
	At     int64  `json:"at,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// ReviewsMatter reports whether a review could change the verdict.
func ReviewsMatter(verdict checks.Verdict) bool {
	return slices.ContainsFunc(verdict.Findings, func(f checks.Finding) bool { return f.ReviewLifts })
}

// HashReviews is the form in which the sweep compares reviews.
func HashReviews(reviews []github.Review) string {
	return digest.Of(append([]github.Review{}, reviews...)) // nil and empty must hash alike
}

// Update takes in the reviews that GitHub now lists. It asks about a reviewer's role once for each review.
func (l *ReviewLog) Update(
	reviews []github.Review, verdict checks.Verdict, mayApprove func(login string) (bool, error),
) error {
	return l.UpdateWith(reviews, func(review github.Review) []string { return l.shownFor(review, verdict) }, mayApprove)
}

// UpdateWith is Update for a caller that has no record of the gates. seenBy gives the findings that a review covers.
func (l *ReviewLog) UpdateWith(
	reviews []github.Review, seenBy func(github.Review) []string, mayApprove func(login string) (bool, error),
) error {
	var standing []StandingReview
	for _, review := range notTakenBack(reviews) {
		if i := slices.IndexFunc(l.Standing, func(s StandingReview) bool { return s.ID == review.ID }); i >= 0 {
			standing = append(standing, l.Standing[i])
			continue
		}
		seen := StandingReview{ID: review.ID, By: review.By, At: review.At.Unix(), Commit: review.Commit}
		if shown := seenBy(review); len(shown) > 0 && !review.By.IsBot() && review.By.ID != 0 {
			permitted, err := mayApprove(review.By.Login)
			if err != nil {
				return err
			}
			if permitted {
				seen.Findings = shown
			}
		}
		standing = append(standing, seen)
	}
	for _, earlier := range l.Standing {
		stands := slices.ContainsFunc(standing, func(s StandingReview) bool { return s.ID == earlier.ID })
		if !stands && len(earlier.Findings) > 0 {
			l.TakenBack = append(l.TakenBack, earlier)
		}
	}
	l.Standing = standing
	l.Hash = HashReviews(reviews)
	return nil
}

// notTakenBack returns the approvals that no dismissal or request for changes of the same reviewer's follows.
func notTakenBack(reviews []github.Review) (approvals []github.Review) {
	for _, review := range reviews {
		if review.State == github.Approved {
			approvals = append(approvals, review)
			continue
		}
		bySamePerson := func(earlier github.Review) bool { return earlier.By.ID == review.By.ID }
		approvals = slices.DeleteFunc(approvals, bySamePerson)
	}
	return approvals
}

// shownFor returns the findings that had been shown for the content that was reviewed.
func (l *ReviewLog) shownFor(review github.Review, verdict checks.Verdict) (ids []string) {
	for id, commits := range l.Shown {
		// An id stands for its content, so it may have been shown before a clean rebase.
		isOnReviewedHead := review.Commit == verdict.Commit && findingByID(verdict, id) != nil
		if isOnReviewedHead || slices.Contains(commits, review.Commit) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// NoteGate remembers what a gate has shown. It is not for one whose checks are still running.
func (l *ReviewLog) NoteGate(verdict checks.Verdict, scope Scope) {
	shown := map[string][]string{}
	for _, f := range verdict.Findings {
		// A gate may lack the room to show every finding.
		if !f.ReviewLifts || (f.Blocks() && !slices.Contains(scope.Approvable, f.ID)) {
			continue
		}
		commits := l.Shown[f.ID]
		if !slices.Contains(commits, verdict.Commit) {
			commits = append(commits, verdict.Commit)
		}
		shown[f.ID] = commits[max(0, len(commits)-commitsKept):]
	}
	l.Shown = shown
	if !ReviewsMatter(verdict) {
		l.Hash = ""
	}
}

// approvals treats a review like a comment, since an agent with a person's token can submit either.
func (l *ReviewLog) approvals(evidence *gather.Evidence) (approvals []checks.Approval) {
	for _, review := range l.Standing {
		if len(review.Findings) > 0 && !review.isSelfApproval(evidence) {
			approvals = append(approvals, review.approval())
		}
	}
	return approvals
}

func (s StandingReview) isSelfApproval(evidence *gather.Evidence) bool {
	return evidence.Policy.SelfApproval != "always" && evidence.ActsAsAgent(s.By)
}

func (s StandingReview) approval() checks.Approval {
	return checks.Approval{By: s.By.Login, Findings: s.Findings, Review: true}
}
