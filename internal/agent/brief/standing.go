package brief

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/agent/remote"
	"github.com/handoff-gate/handoff/internal/receipt"
)

// A Standing is what a pull request's thread asks of the next handoff.
type Standing struct {
	// Open are the blockers that are not resolved, each with its id.
	Open []comments.Blocker
	// Gates are the commands that must pass.
	Gates []string
	// Handoffs are the valid ones on the thread, newest first.
	Handoffs []*comments.Handoff
	// Last is nil if there is no valid handoff.
	Last *LastHandoff
}

// LastHandoff says where the latest valid handoff stands in the history.
type LastHandoff struct {
	Sender string
	// Commit is empty if neither the handoff nor the App names one. PostedAt is then set, if it is known.
	Commit   string
	PostedAt time.Time
}

// ReadStanding reads a pull request's thread. app is as for Read.
func ReadStanding(ctx context.Context, pull *remote.Pull, app string) (*Standing, error) {
	s, err := readState(ctx, pull, app)
	if err != nil {
		return nil, fmt.Errorf("read the thread of %s: %w", pull.Name(), err)
	}
	standing := &Standing{Gates: s.gates, Handoffs: s.earlier, Last: s.lastHandoff()}
	if s.url != "" && s.problem == nil {
		standing.Handoffs = slices.Concat([]*comments.Handoff{&s.said}, s.earlier)
	}
	for _, finding := range s.blockers {
		standing.Open = append(standing.Open, blockerOf(finding, standing.Handoffs))
	}
	return standing, nil
}

// Data marks a text from the thread as somebody else's, on one line and without secrets.
func Data(text string) string { return data(text) }

// blockerOf reads a finding, which is all that remains of a blocker whose handoff was deleted.
// The finding quotes the id and the text. A handoff that is still there has the text unshortened.
func blockerOf(finding receipt.Finding, handoffs []*comments.Handoff) comments.Blocker {
	parts := strings.Split(finding.Message, "`")
	if len(parts) < 4 {
		return comments.Blocker{Blocker: finding.Message}
	}
	b := comments.Blocker{ID: parts[1], Blocker: parts[3], NeedsHuman: strings.Contains(finding.Fix, "needs a person")}
	start := strings.TrimSuffix(b.Blocker, "…")
	for _, h := range handoffs {
		for _, raised := range h.Blockers {
			quoted := strings.ReplaceAll(strings.Join(strings.Fields(raised.Blocker), " "), "`", "'")
			isShortened := start != b.Blocker && strings.HasPrefix(quoted, start)
			if quoted == b.Blocker || isShortened {
				b.Blocker = raised.Blocker
				return b
			}
		}
	}
	return b
}

func (s *state) lastHandoff() *LastHandoff {
	var link *receipt.Link
	for i, l := range s.chain {
		// A rewritten description is the latest handoff, though it may be the first link.
		foundLatest := link != nil && link.URL == s.url
		if l.Status != "" && !l.Deleted && !foundLatest {
			link = &s.chain[i]
		}
	}
	if link == nil {
		return nil
	}
	last := &LastHandoff{Sender: link.Sender, Commit: link.Commit}
	if link.URL == s.url && s.said.Commit != "" {
		last.Commit = s.said.Commit
	}
	if last.Commit != "" {
		return last
	}
	for _, comment := range append(slices.Clone(s.conversation), s.pull.Description) {
		if comment.URL == link.URL {
			last.PostedAt = comment.CreatedAt
		}
	}
	return last
}
