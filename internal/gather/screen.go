package gather

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/github"
)

const (
	// ShortText is the most bytes that are read without knowing who wrote them. That costs less than asking GitHub.
	ShortText = 1 << 10
	// fewAccounts is how many are asked about again at each push or handoff, since roles can change.
	fewAccounts = 3
)

// MayCount reports whether a comment's author may hand off or, if it names a command, may approve.
func (a *Access) MayCount(ctx context.Context, e *Evidence, comment github.Comment) (bool, error) {
	mayHandOff, err := a.MayHandOff(ctx, e.Policy, e.Facts.Pull.Author, Account(comment.Author))
	isUnknown := slices.Contains(a.Hidden, comment.Author.Login)
	if err != nil || mayHandOff || isUnknown {
		return mayHandOff || isUnknown, err
	}
	if len(e.Policy.Approvers) == 0 || !strings.Contains(strings.ToLower(comment.Body), "/handoff") {
		return false, nil
	}
	return a.MayApprove(ctx, e.Policy, comment.Author.Login)
}

// A screen keeps the comments that cannot count from being parsed, and GitHub from being asked about them again.
type screen struct {
	*Pull
	evidence *Evidence
	ownLogin string
	// hasRevision holds the places at which a handoff has counted. It goes on counting whatever becomes of its sender.
	hasRevision map[int64]bool
}

// readConversation returns the comments. Those that cannot count have no body.
func (p *Pull) readConversation(
	ctx context.Context, e *Evidence, ownLogin string, known []Revision,
) ([]github.Comment, error) {
	s := screen{Pull: p, evidence: e, ownLogin: ownLogin, hasRevision: map[int64]bool{}}
	for _, revision := range known {
		s.hasRevision[revision.Place] = true
	}
	c, err := p.listConversation(ctx)
	if err != nil {
		return nil, err
	}
	c, isComplete, err := s.apply(ctx, c)
	if err == nil && !isComplete {
		if c, err = p.listChanges(ctx, c, time.Time{}); err == nil {
			c, _, err = s.apply(ctx, c)
		}
	}
	if err != nil {
		return nil, err
	}
	p.keepConversation(c)
	return c.comments, nil
}

// apply drops the bodies that cannot count. It reports false if one that it dropped earlier counts now.
func (s screen) apply(ctx context.Context, c conversation) (_ conversation, isComplete bool, err error) {
	isComplete = true
	var doubtful []*github.Comment
	accounts := map[int64]bool{}
	for i := range c.comments {
		comment := &c.comments[i]
		if s.isDoubtful(*comment) {
			doubtful = append(doubtful, comment)
			accounts[comment.Author.ID] = true
		} else if comment.LacksBody() {
			isComplete = false
		}
	}
	approvers := digest.Of(s.evidence.Policy.Approvers)
	if approvers != c.approvers && slices.ContainsFunc(c.comments, github.Comment.LacksBody) {
		isComplete = false // one of them may hold a new approver's command
	}
	earlier := c.counts
	if approvers != c.approvers || (len(accounts) <= fewAccounts && s.News.Level == MajorNews) {
		earlier = nil
	}
	c.counts = make(map[github.Mark]bool, len(doubtful))
	c.approvers = approvers
	for _, comment := range doubtful {
		mark := comment.Mark()
		counts, known := earlier[mark]
		if !known {
			if counts, err = s.Access.MayCount(ctx, s.evidence, *comment); err != nil {
				return c, false, err
			}
		}
		c.counts[mark] = counts
		if !counts {
			*comment = comment.WithoutBody()
		} else if comment.LacksBody() {
			isComplete = false
		}
	}
	if !isComplete {
		c.counts = nil
	}
	return c, isComplete, nil
}

// isDoubtful reports whether only GitHub can tell if a comment is worth reading.
func (s screen) isDoubtful(comment github.Comment) bool {
	author := Account(comment.Author)
	switch {
	case s.hasRevision[comment.ID], author.Login == s.ownLogin:
		return false
	case author.ID == s.evidence.Facts.Pull.Author.ID, checks.IsAgentAccount(s.evidence.Policy, author):
		return false
	case comment.LacksBody(), len(comment.Body) > ShortText:
		return true
	}
	_, hasHandoff := s.Reader.Read(comment)
	return hasHandoff
}
