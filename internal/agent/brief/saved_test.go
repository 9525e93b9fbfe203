package brief

import (
	"slices"
	"testing"

	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/receipt"
)

func TestASavedHandoffIsComparedWithTheCheckout(t *testing.T) {
	f := newFixture(t)
	f.repo.Publish()
	f.git("clone", "--branch=fix", f.hub.URL+"/acme/shop.git", ".")
	requests := len(f.hub.Requests())
	read := func(yaml string) Brief {
		return must(ReadSaved(t.Context(), gather.Text{Name: "plan.md", Body: block(yaml)}, f.options.Dir))
	}
	here := "repository: acme/shop\nbranch: fix\ncommit: '" + f.pull.Head()[:8] + "'\n"
	b := read(here + "brief: Planned.\nnext: {action: Build it, forbidden: [deploy]}")
	f.expect(b.Text, "Drift", "None:")
	want := []receipt.Rule{
		{Kind: "forbidden", Action: "force_push", Source: "the policy"},
		{Kind: "forbidden", Action: "deploy", Source: "`next` of the handoff in `plan.md`"},
	}
	forbidden := slices.DeleteFunc(b.Rules, func(r receipt.Rule) bool { return r.Kind != "forbidden" })
	if !slices.Equal(forbidden, want) {
		t.Errorf("the forbidden actions are %v", forbidden)
	}

	// A branch cannot loosen the policy.
	f.git("switch", "-c", "other")
	f.git("rm", ".github/handoff.yml")
	f.git("commit", "-m", "Mine")
	b = read(here + "brief: Planned.")
	f.expect(b.Text, "Authority", "«force_push» (from the policy)")
	f.expect(b.Text, "Drift", "«other», not «fix»", "1 commit ahead of the handoff's commit", "!another repository")
	b = read("brief: Planned.\nrepository: acme/blog\ncommit: abcdef0123\nworktree: {dirty: [left.txt]}")
	f.expect(b.Text, "Drift", "another repository, «acme/shop»", "does not have the handoff's commit, abcdef0", "left.txt")
	if made := len(f.hub.Requests()) - requests; made != 0 {
		t.Errorf("%d requests were made", made)
	}
}
