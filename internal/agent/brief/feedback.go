package brief

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/words"
)

const (
	maxReviews = 10
	maxRemarks = 8
	// maxOutside is how many threads, and how many reviews, are shown of those without write access.
	maxOutside = 3
)

// feedback is what people have said about the work.
type feedback struct {
	threads, reviews part
	remarks          []string
	// outside is from those who are known to have no write access. It leaves nothing open.
	outside []string
}

func (s *state) readFeedback(ctx context.Context) (f feedback) {
	var reviews []github.WrittenReview
	var reviewsErr error
	var reading sync.WaitGroup
	reading.Go(func() { reviews, reviewsErr = s.pull.Client.WrittenReviews(ctx, s.pull.Number) })
	threads, note := s.readThreads(ctx)
	reading.Wait()
	reviews = standingReviews(reviews)
	remarks := s.remarks()
	who := s.readPeople(ctx, likeliestMaintainersFirst(reviews, threads, remarks))

	threads, outsideThreads := splitOutside(who, threads, who.leader)
	f.threads = who.threads(threads, note)
	reviews, outsideReviews := splitOutside(who, reviews, textOfReview)
	f.reviews = who.reviews(reviews, s.pull.Head)
	if reviewsErr != nil {
		f.reviews.lines = []string{unread("The reviews", reviewsErr)}
	}
	f.remarks = who.remarks(remarks)
	review := func(r github.WrittenReview) string { return who.review(r, s.pull.Head) }
	f.outside = slices.Concat(
		firstOf(outsideThreads, maxOutside, "review comments", who.thread),
		firstOf(outsideReviews, maxOutside, "reviews", review))
	return f
}

// likeliestMaintainersFirst lists every text, for when there are too many authors to ask about each.
func likeliestMaintainersFirst(
	reviews []github.WrittenReview, threads []openThread, remarks []github.Comment,
) []github.Comment {
	var all []github.Comment
	for _, review := range reviews {
		all = append(all, review.Comment)
	}
	for _, thread := range threads {
		all = append(all, thread.Comments...)
	}
	all = append(all, remarks...)
	members := slices.DeleteFunc(slices.Clone(all), func(c github.Comment) bool { return !isMember(c) })
	return append(members, all...)
}

// splitOutside orders items by their authors, and sets those of strangers apart.
func splitOutside[T any](who people, items []T, textOf func(T) github.Comment) (inside, outside []T) {
	for _, item := range inTurns(who, items, textOf) {
		if who.rank(textOf(item)) == stranger {
			outside = append(outside, item)
		} else {
			inside = append(inside, item)
		}
	}
	return inside, outside
}

func textOfReview(r github.WrittenReview) github.Comment { return r.Comment }

// standingReviews lists reviews newest first. An approval or a dismissal settles what its reviewer said before.
func standingReviews(reviews []github.WrittenReview) (standing []github.WrittenReview) {
	settled := map[int64]bool{}
	for _, r := range slices.Backward(reviews) {
		if settled[r.Author.ID] {
			continue
		}
		settled[r.Author.ID] = r.State == github.Approved || r.State == github.Dismissed
		isOpinion := r.State == github.Approved || r.State == github.ChangesRequested
		hasText := r.State != github.Dismissed && strings.TrimSpace(r.Body) != ""
		if isOpinion || hasText {
			standing = append(standing, r)
		}
	}
	return standing
}

func (p people) reviews(reviews []github.WrittenReview, head string) part {
	var asking []string
	for _, r := range reviews {
		if r.State == github.ChangesRequested && !slices.Contains(asking, r.Author.Login) {
			asking = append(asking, r.Author.Login)
		}
	}
	line := func(r github.WrittenReview) string { return p.review(r, head) }
	return part{
		lines: firstOf(reviews, maxReviews, "on the pull request", line),
		open:  withoutEmpty([]string{after("changes requested by ", list(asking))}),
	}
}

func (p people) review(r github.WrittenReview, head string) string {
	line := p.name(r.Comment)
	switch r.State {
	case github.Approved:
		line += " approved"
	case github.ChangesRequested:
		line += " requested changes"
	default:
		line += " commented"
	}
	if r.Commit != "" && r.Commit != head {
		line += " at the earlier commit " + short(r.Commit)
	}
	return line + after(": ", p.quote(r.Comment))
}

// quote gives those who belong to the repository more room than the others.
func (p people) quote(c github.Comment) string {
	if p.rank(c) <= member {
		return excerpt(c.Body, maxText)
	}
	return excerpt(c.Body, shortText)
}

// remarks are what people wrote in the conversation, newest first, without handoff blocks and slash commands.
func (s *state) remarks() (all []github.Comment) {
	for _, c := range slices.Backward(s.conversation) {
		isCommand := strings.HasPrefix(c.Body, "/handoff") && !strings.Contains(strings.TrimSpace(c.Body), "\n")
		form := s.forms[c.URL]
		// A maintainer's request that names a command reads as a report, whose other words would be lost.
		isHandoff := form != "" && form != comments.FormReport
		if !c.Author.IsBot() && !isCommand && !isHandoff {
			all = append(all, c)
		}
	}
	return all
}

// remarks only counts those of people who are not known to belong here: anyone can write in a conversation.
func (p people) remarks(all []github.Comment) []string {
	shown := slices.DeleteFunc(p.ranked(all), func(c github.Comment) bool { return p.rank(c) > pullAuthor })
	lines := firstOf(shown, maxRemarks, "on the pull request", func(c github.Comment) string {
		return after(p.name(c)+": ", p.quote(c))
	})
	if others := len(all) - len(shown); others > 0 {
		lines = append(lines, fmt.Sprintf("Not shown: %s by people who are not known to have write access.",
			words.Count(others, "comment")))
	}
	return lines
}
