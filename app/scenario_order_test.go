package app

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

// A historyStep is one thing that happens on a pull request while its webhooks are held.
type historyStep struct {
	Verb    string
	Handoff string // what is posted, or edited in
	Target  int    // which standing handoff is edited or deleted
}

func arbitraryHistory() *rapid.Generator[[]historyStep] {
	verbs := rapid.SampledFrom([]string{"post", "edit", "delete", "edit by another", "push", "chat"})
	handoffs := rapid.SampledFrom([]string{
		"from: builder",
		"from: planner\nauthority: {forbidden: [\"edit:feature.txt\"]}",
		"from: builder\nblockers: [{id: keys, blocker: Which keys?}]",
		"from: reviewer\nresolved: [keys]",
		"from: planner\nnext: {forbidden: [change_ci]}",
		"from: builder\nstatus: in_progress",
		"from: builder\nauthority: {allowed: [\"edit:feature.txt\"]}",
	})
	steps := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) historyStep {
		return historyStep{verbs.Draw(t, "verb"), handoffs.Draw(t, "handoff"), rapid.IntRange(0, 3).Draw(t, "target")}
	}), 4, 7)
	return rapid.Custom(func(t *rapid.T) []historyStep {
		return append([]historyStep{{Verb: "post", Handoff: handoffs.Draw(t, "first")}}, steps.Draw(t, "steps")...)
	})
}

func TestDeliveryOrderDoesNotChangeTheVerdict(t *testing.T) {
	for seed := range 8 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			compareOrders(t, seed)
		})
	}
}

func compareOrders(t *testing.T, seed int) {
	server := startScenarioServer(t, startScenarioHub(t), "")
	history := arbitraryHistory().Example(seed)
	inOrder := server.judgeHistory(history, func([]fakehub.Delivery) {})
	disordered := server.judgeHistory(history, func(held []fakehub.Delivery) {
		slices.Reverse(held) // rapid's permutations lean towards the order that they are given
		copy(held, rapid.Permutation(held).Example(seed))
	})
	if inOrder != disordered {
		t.Errorf("%s in order, but %s out of order, after %+v", inOrder, disordered, history)
	}
}

// judgeHistory plays a history in a new installation, lets the server finish with each webhook
// before it gets the next, and returns the gate's conclusion and the findings' codes.
func (s *scenarioServer) judgeHistory(history []historyStep, reorder func([]fakehub.Delivery)) string {
	ctx, cancel := context.WithTimeout(context.Background(), scenarioPatience)
	defer cancel()
	s.hub.HoldWebhooks()
	pull := s.playHistory(history)
	held := s.hub.DropWebhooks()
	reorder(held)
	s.hub.ReleaseWebhooks()
	for _, d := range held {
		s.hub.Redeliver(d)
		s.must(s.settle(ctx))
	}
	gate, _ := pull.Gate()
	if gate.Conclusion == "" {
		s.t.Fatalf("the gate did not conclude after %+v", history)
	}
	var codes []string
	for _, c := range slices.DeleteFunc(pull.Comments(), func(c fakehub.Comment) bool { return !isReport(c) }) {
		for _, match := range reportedFinding.FindAllStringSubmatch(c.Body, -1) {
			codes = append(codes, match[1])
		}
	}
	slices.Sort(codes)
	return fmt.Sprint(gate.Conclusion, slices.Compact(codes))
}

func (s *scenarioServer) playHistory(history []historyStep) *fakehub.Pull {
	agent, developer := s.hub.User(scenarioAgent), s.hub.User("developer")
	repo, err := s.hub.Install("acme").AddRepo("shop")
	s.must(err)
	repo.SetRole(developer, "write")
	push := func(branch, path, content string) {
		_, err := repo.Push(fakehub.Commit{Branch: branch, Author: agent, Write: map[string]string{path: content}})
		s.must(err)
	}
	script, err := os.ReadFile("testdata/fixtures/base/test.sh")
	s.must(err)
	push("main", "test.sh", string(script))
	push("main", "total.txt", "42\n")
	push("fix", "feature.txt", "A new feature.\n")
	pull, err := repo.OpenPull(fakehub.NewPull{Author: agent, Branch: "fix"})
	s.must(err)

	var standing []int64
	for i, step := range history {
		body := fmt.Sprintf("```yaml handoff\nbrief: Step %d.\nverification: [{name: unit, run: sh test.sh, result: passed}]\n%s\n```", i, step.Handoff)
		target := step.Target % max(len(standing), 1)
		switch {
		case step.Verb == "push":
			push("fix", ".github/workflows/test.yml", fmt.Sprintf("name: step %d\n", i))
		case step.Verb == "chat":
			pull.AddComment(developer, "Thanks, I will have a look.")
		case step.Verb == "post", len(standing) == 0:
			standing = append(standing, pull.AddComment(agent, body))
		case step.Verb == "edit":
			s.must(pull.EditComment(agent, standing[target], body))
		case step.Verb == "edit by another":
			s.must(pull.EditComment(developer, standing[target], body))
		case step.Verb == "delete":
			s.must(pull.DeleteComment(agent, standing[target]))
			standing = slices.Delete(standing, target, target+1)
		}
	}
	return pull
}

func (s *scenarioServer) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
