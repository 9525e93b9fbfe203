package command

import (
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/github"
)

func TestWhatAReviewCovers(t *testing.T) {
	maintainer := github.Account{ID: 1, Login: "maintainer"}
	colleague := github.Account{ID: 2, Login: "colleague"}
	sender := github.Account{ID: 3, Login: "sender"}
	stranger := github.Account{ID: 4, Login: "stranger"}
	bot := github.Account{ID: 5, Login: "helper[bot]"}
	evidence := &gather.Evidence{
		Policy: config.DefaultPolicy(),
		Facts:  checks.Facts{Thread: []checks.Revision{{Sender: gather.Account(sender)}}},
	}
	verdictAt := func(commit string, ids ...string) checks.Verdict {
		verdict := checks.Verdict{Commit: commit}
		for _, id := range ids {
			verdict.Findings = append(verdict.Findings, checks.Finding{ID: id, Level: checks.LevelReview, ReviewLifts: true})
		}
		return verdict
	}
	type review = github.Review
	approval := review{By: maintainer, State: github.Approved, Commit: "old"}
	for name, c := range map[string]struct {
		// before are there when the gate first shows the findings a and b, on the commit "old".
		before, after []review
		want          string
	}{
		"after they were shown":  {after: []review{approval}, want: "a b"},
		"before they were shown": {before: []review{approval}},
		"before and after":       {before: []review{approval}, after: []review{approval}, want: "a b"},
		"of the next head":       {after: []review{{By: maintainer, State: github.Approved, Commit: "new"}}, want: "a"},
		"of an older head":       {after: []review{{By: maintainer, State: github.Approved, Commit: "older"}}},
		"by a handoff's sender":  {after: []review{{By: sender, State: github.Approved, Commit: "old"}}},
		"by a stranger":          {after: []review{{By: stranger, State: github.Approved, Commit: "old"}}},
		"by a bot":               {after: []review{{By: bot, State: github.Approved, Commit: "old"}}},
		"then changes requested": {after: []review{approval, {By: maintainer, State: github.ChangesRequested}}},
		"then one is dismissed":  {after: []review{approval, {By: maintainer, State: github.Dismissed}}},
		"another objects":        {after: []review{approval, {By: colleague, State: github.ChangesRequested}}, want: "a b"},
		"a change of mind":       {after: []review{{By: maintainer, State: github.ChangesRequested}, approval}, want: "a b"},
	} {
		var log ReviewLog
		var listed []review
		read := func(added []review, verdict checks.Verdict) {
			for _, r := range added {
				r.ID = int64(len(listed) + 1)
				listed = append(listed, r)
			}
			mayApprove := func(login string) (bool, error) { return login != stranger.Login, nil }
			if err := log.Update(listed, verdict, mayApprove); err != nil {
				t.Fatal(err)
			}
			log.NoteGate(verdict, Scope{Approvable: []string{"a", "b", "c"}})
		}
		read(c.before, verdictAt("old", "a", "b", "not shown"))
		read(c.after, verdictAt("new", "a", "c"))
		read(nil, verdictAt("new", "a", "c"))
		var covered []string
		for _, approval := range log.approvals(evidence) {
			covered = append(covered, approval.Findings...)
		}
		if got := strings.Join(covered, " "); got != c.want {
			t.Errorf("%s: covers %q", name, got)
		}
	}
}
