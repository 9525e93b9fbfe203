package gather

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/github"
)

const (
	strict  = "```yaml handoff\nbrief: Rules.\nauthority: {forbidden: [merge]}\n```\n"
	relaxed = "```yaml handoff\nbrief: No rules.\n```\n"
)

func commentAt(second int64, body string) github.Comment {
	return github.Comment{ID: 1, Body: body, UpdatedAt: time.Unix(second, 0)}
}

func readThreadAt(t *testing.T, history *MemoryHistory, head string, unchanged bool, text github.Comment) []checks.Revision {
	t.Helper()
	thread, err := Thread{
		History:    history,
		Head:       head,
		MayHandOff: func(context.Context, checks.Account) (bool, error) { return true, nil },
		Unchanged:  func(int64) bool { return unchanged },
	}.Read(t.Context(), []github.Comment{text}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return thread
}

func TestARevisionKeepsItsHead(t *testing.T) {
	olderReader := func(r *Revision) {
		r.Reading = "another reading"
		r.Handoff = &comments.Handoff{Brief: "misread"}
	}
	firstRelease := func(r *Revision) { r.Texts = nil }
	both := func(r *Revision) {
		olderReader(r)
		firstRelease(r)
	}
	for name, c := range map[string]struct {
		stored    func(*Revision)
		now       github.Comment
		unchanged bool
		isNew     bool
	}{
		"the reader has changed":               {stored: olderReader, now: commentAt(20, strict)},
		"the text around it was edited":        {stored: func(*Revision) {}, now: commentAt(20, "Hello.\n\n"+strict)},
		"the first release stored it":          {stored: firstRelease, now: commentAt(20, strict)},
		"both, and its time is the same":       {stored: both, now: commentAt(10, strict)},
		"both, and the conversation is too":    {stored: both, now: commentAt(20, strict), unchanged: true},
		"it was edited in the same second":     {stored: func(*Revision) {}, now: commentAt(10, relaxed), isNew: true},
		"it was edited after an upgrade":       {stored: olderReader, now: commentAt(20, relaxed), isNew: true},
		"it was edited while the App was down": {stored: firstRelease, now: commentAt(20, relaxed), isNew: true},
	} {
		t.Run(name, func(t *testing.T) {
			history := &MemoryHistory{}
			readThreadAt(t, history, "old", false, commentAt(10, strict))
			c.stored(&(*history)[0])
			thread := readThreadAt(t, history, "new", c.unchanged, c.now)
			first := thread[0]
			if c.isNew {
				if len(thread) != 2 || !first.Withdrawn || thread[1].Withdrawn || thread[1].Head != "new" {
					t.Fatalf("the edit made no new revision: %+v", thread)
				}
				return
			}
			if len(thread) != 1 || first.Withdrawn || first.Head != "old" || len(first.Handoff.Authority.Forbidden) != 1 {
				t.Fatalf("the thread is %+v", thread)
			}
			// From now on, its text identifies it.
			olderReader(&(*history)[0])
			if thread := readThreadAt(t, history, "newer", false, commentAt(30, c.now.Body)); len(thread) != 1 {
				t.Errorf("after another upgrade, the thread is %+v", thread)
			}
		})
	}
}

func TestRememberedHashesShowWhatIsUnchanged(t *testing.T) {
	then := github.Pull{Head: "old", Description: github.Comment{Body: strict}}
	first := github.Comment{ID: 1, Body: "one"}
	second := github.Comment{ID: 2, Body: "two"}
	p := &Pull{Live: then, Memory: &Memory{ThreadMemory: ThreadMemory{
		ThreadReadAt: "old",
		PullHash:     digest.Of(then.Mark()),
		CommentsHash: commentsHash([]github.Comment{first}),
	}}}
	p.Live.Head = "new"
	now := []github.Comment{first, second}
	if !p.unchanged(now, 0) || !p.unchanged(now, 1) || p.unchanged(now, 2) {
		t.Error("a push or a new comment hides what is unchanged")
	}
	p.Live.Description.Body = relaxed
	now[0].Body = "edited"
	if p.unchanged(now, 0) || p.unchanged(now, 1) {
		t.Error("an edited text counts as unchanged")
	}
}

func TestAnUpgradeLosesNoRule(t *testing.T) {
	asReleased := func(texts ...github.Comment) *MemoryHistory {
		history := &MemoryHistory{}
		for _, text := range texts {
			readThreadAt(t, history, "old", false, text)
		}
		for i := range *history {
			(*history)[i].Texts = nil
			(*history)[i].Reading += " by an older reader"
		}
		return history
	}
	forbids := func(r checks.Revision) bool { return len(r.Handoff.Authority.Forbidden) > 0 }

	// The rule was added and taken out again, so the newest stored revision is not the text that is there.
	history := asReleased(commentAt(10, relaxed), commentAt(20, strict))
	thread := readThreadAt(t, history, "new", true, commentAt(30, relaxed))
	if latest := checks.Latest(thread); !slices.ContainsFunc(thread, forbids) || forbids(*latest) || latest.Head != "old" {
		t.Errorf("after an undone edit, the thread is %+v", thread)
	}

	// One edit's webhook was lost. The next gives the text before it the time at which the comment was created.
	before, _ := Reader{}.Read(commentAt(10, relaxed))
	anyone := func(context.Context, checks.Account) (bool, error) { return true, nil }
	reader := Thread{History: asReleased(commentAt(10, strict)), MayHandOff: anyone}
	thread, err := reader.Read(t.Context(), []github.Comment{commentAt(30, "No handoff.")}, []Revision{before})
	if err != nil || !slices.ContainsFunc(thread, forbids) {
		t.Errorf("after a lost edit, the thread is %+v (%v)", thread, err)
	}
}
