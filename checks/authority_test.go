package checks

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
)

var (
	somePaths   = []string{"pay/a.go", "pay/a_test.go", "web/b.js", "go.mod", ".github/workflows/ci.yml"}
	someActions = []string{"edit:pay/**", "edit:web/**", "edit:**", "edit:pay/a_test.go", "delete:**", "change_dependencies", "change_ci", "force_push", "deploy", "run:make load"}
)

// A world is a pull request that grows by pushes, events and handoffs.
type world struct {
	Facts
	clock     int64
	hasOwners bool
}

func (w *world) push(paths []string) {
	w.Patch = slices.Clone(w.Patch)
	w.Pull.Head = fmt.Sprintf("%07d", len(w.Heads))
	for _, path := range paths {
		w.Patch = append(slices.DeleteFunc(w.Patch, func(c Change) bool { return c.Path == path }), Change{Path: path, Digest: path + w.Pull.Head})
	}
	w.Heads = append(w.Heads, w.Pull.Head)
	w.Earlier[w.Pull.Head] = Snapshot{Commit: w.Pull.Head, Ours: true, Patch: w.Patch}
}

func drawRules(t *rapid.T) comments.Rules {
	list := rapid.SliceOfN(rapid.SampledFrom(someActions), 0, 2)
	return comments.Rules{Allowed: list.Draw(t, "allowed"), Forbidden: list.Draw(t, "forbidden"), NeedsApproval: list.Draw(t, "gated")}
}

// changeThread adds, edits or deletes a handoff, as the App would store it.
func (w *world) changeThread(t *rapid.T) {
	w.clock++
	revision := Revision{Place: w.clock, At: w.clock, Head: w.Pull.Head, Follows: w.Pull.Head, Form: comments.FormBlock, Handoff: &comments.Handoff{
		Status: comments.StatusDone, From: rapid.SampledFrom([]string{"planner", "builder", "reviewer"}).Draw(t, "from"),
		Authority: comments.Authority{Rules: drawRules(t)}, Next: comments.Next{Rules: drawRules(t)},
	}}
	// What is pushed after a handoff with no commit is that writer's only until another claims the turn.
	if w.hasOwners || rapid.Bool().Draw(t, "names a commit") {
		revision.Handoff.Commit = rapid.SampledFrom(w.Heads).Draw(t, "commit")
	}
	if w.hasOwners && rapid.Bool().Draw(t, "has owners") {
		revision.Handoff.Authority.Owners = map[string][]string{"builder": {rapid.SampledFrom([]string{"pay/**", "web/**"}).Draw(t, "glob")}}
	}
	if rapid.Bool().Draw(t, "has a blocker") {
		revision.Handoff.Blockers = []comments.Blocker{{Blocker: fmt.Sprint("question ", w.clock), NeedsHuman: true}}
	}
	how := rapid.SampledFrom([]string{"add", "edit", "delete"}).Draw(t, "how")
	w.Thread = slices.Clone(w.Thread)
	if how == "add" || len(w.Thread) == 0 {
		w.Thread = append(w.Thread, revision)
		return
	}
	revision.Place = rapid.SampledFrom(w.Thread).Draw(t, "which").Place
	end := 0
	for i := range w.Thread {
		if w.Thread[i].Place == revision.Place {
			w.Thread[i].Withdrawn, end = true, i+1
		}
	}
	if how == "edit" {
		w.Thread = slices.Insert(w.Thread, end, revision)
	}
}

// restrained lists each change, event and blocker that stands in the way of a merge.
func restrained(policy config.Policy, facts Facts) map[string]bool {
	broken := map[string]bool{}
	for _, path := range append([]string{""}, somePaths...) {
		only := func(patch []Change) []Change { return filter(patch, func(c Change) bool { return c.Path == path }) }
		one := facts
		one.Patch, one.Earlier = only(facts.Patch), map[string]Snapshot{}
		for name, then := range facts.Earlier {
			then.Patch = only(then.Patch)
			one.Earlier[name] = then
		}
		for _, f := range Decide(policy, one).Findings {
			if slices.Contains([]string{"forbidden_action", "needs_approval", "open_blocker"}, f.Code) && f.Blocks() {
				deed, _, _ := strings.Cut(f.Title, ", which")
				broken[fmt.Sprint(path, " ", f.Code, " ", deed)] = true
			}
		}
	}
	return broken
}

func TestNoHandoffWidensWhatIsPermitted(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	rapid.Check(t, func(t *rapid.T) {
		policy := config.DefaultPolicy()
		policy.Forbidden = drawRules(t).Forbidden
		w := world{Facts: Facts{KnownAgent: true, Earlier: map[string]Snapshot{}}, hasOwners: rapid.Bool().Draw(t, "uses owners")}
		w.push(nil)
		for range rapid.IntRange(1, 10).Draw(t, "steps") {
			switch rapid.IntRange(0, 4).Draw(t, "step") {
			case 0, 1:
				w.push(rapid.SliceOfN(rapid.SampledFrom(somePaths), 1, 2).Draw(t, "paths"))
			case 2:
				w.clock++
				w.Events = append(w.Events, Event{Action: rapid.SampledFrom([]string{"force_push", "deploy"}).Draw(t, "event"), At: w.clock})
			default:
				before := restrained(policy, w.Facts)
				w.changeThread(t)
				after := restrained(policy, w.Facts)
				for rule := range before {
					if !after[rule] {
						t.Fatalf("no longer restrained: %s", rule)
					}
				}
			}
		}
	})
}
