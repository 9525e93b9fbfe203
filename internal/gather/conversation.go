package gather

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/memo"
)

// A conversation past either of these is long. Only its changes are asked for.
const (
	shortConversation      = 100
	shortConversationBytes = 256 << 10
)

// Conversations keeps pull requests' comments from one gathering to the next. The zero value keeps nothing.
type Conversations struct {
	cache *memo.Memo[conversationKey, conversation]
}

// NewConversations returns an empty cache.
func NewConversations() Conversations {
	return Conversations{memo.New[conversationKey, conversation](64 << 20)}
}

type conversationKey struct {
	repository int64
	number     int
}

// A conversation is a pull request's comments as they were last listed.
type conversation struct {
	// comments come oldest first. Those that could not count have no body.
	comments []github.Comment
	// changesSince is the time from which GitHub must be asked for changes.
	changesSince time.Time
	// counts says whether a comment could count, for those about which GitHub was asked.
	counts map[github.Mark]bool
	// approvers is a hash of the policy's approvers at that time.
	approvers string
}

func (c conversation) isLong() bool {
	hasLostBody := slices.ContainsFunc(c.comments, github.Comment.LacksBody)
	return len(c.comments) > shortConversation || c.bodyBytes() > shortConversationBytes || hasLostBody
}

func (c conversation) bodyBytes() (total int) {
	for _, comment := range c.comments {
		total += len(comment.Body)
	}
	return total
}

func (p *Pull) conversationKey() conversationKey {
	return conversationKey{p.Live.Repo.ID, p.Live.Number}
}

func (p *Pull) keepConversation(c conversation) {
	const commentBytes = 400
	p.Conversations.cache.Put(p.conversationKey(), c, c.bodyBytes()+commentBytes*len(c.comments))
}

// listConversation returns the comments as they are now. It does not change what is cached.
func (p *Pull) listConversation(ctx context.Context) (conversation, error) {
	c, _ := p.Conversations.cache.Get(p.conversationKey())
	if !c.isLong() || p.News.ThreadRewritten {
		return p.listChanges(ctx, c, time.Time{})
	}
	c, err := p.listChanges(ctx, c, c.changesSince)
	if err != nil || len(c.comments) == p.Live.Comments {
		return c, err
	}
	return p.listChanges(ctx, c, time.Time{}) // only the count shows that one was deleted
}

// listChanges adds the comments that were written or edited since a time. With the zero time it replaces them all.
func (p *Pull) listChanges(ctx context.Context, c conversation, since time.Time) (conversation, error) {
	changed, listedAt, err := p.Client.CommentsSince(ctx, p.Live.Number, since)
	if err != nil {
		return c, err
	}
	if !since.IsZero() {
		changed = append(changed, c.comments...)
		// Of two with the same id, the changed one comes first and is kept.
		slices.SortStableFunc(changed, func(a, b github.Comment) int { return cmp.Compare(a.ID, b.ID) })
		changed = slices.CompactFunc(changed, func(a, b github.Comment) bool { return a.ID == b.ID })
	}
	c.comments = changed
	c.changesSince = nextSince(changed, listedAt)
	return c, nil
}

// nextSince is just after the newest change, unless that is so recent that another may still get the same time.
func nextSince(comments []github.Comment, listedAt time.Time) time.Time {
	const margin = 2 * time.Second
	var newest time.Time
	for _, comment := range comments {
		if comment.UpdatedAt.After(newest) {
			newest = comment.UpdatedAt
		}
	}
	if listedAt.IsZero() {
		return newest.Add(-margin)
	}
	return slices.MinFunc([]time.Time{newest.Add(time.Second), listedAt.Add(-margin)}, time.Time.Compare)
}
