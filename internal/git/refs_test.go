package git

import "testing"

func TestBaseBranch(t *testing.T) {
	r := newRepo(t, `save one; save two; git branch release/1; git update-ref refs/remotes/upstream/next/2 HEAD`)
	for base, want := range map[string]string{
		"release/1": "release/1", "refs/heads/release/1": "release/1", "upstream/next/2": "next/2",
		"HEAD~1": "main", "one": "main", must(r.Resolve(t.Context(), "one")): "main",
	} {
		if got := r.BaseBranch(t.Context(), base); got != want {
			t.Errorf("%s: got %q, want %q", base, got, want)
		}
	}
}
