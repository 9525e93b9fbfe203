package git

import (
	"fmt"
	"testing"
)

func TestAMirrorKeepsFewPacksAndEveryCommit(t *testing.T) {
	ctx := t.Context()
	origin := newRepo(t, `echo a >a; save one`)
	server := serve(t, origin)
	mirror := must(Mirror(ctx, t.TempDir()))
	var commits []string
	for i := range maxPacks + 1 {
		// Each commit replaces the one before it, to which no ref then leads.
		sh(t, origin.Root(), fmt.Sprintf("git reset -q --hard one; echo %d >a; git commit -qam next", i))
		commits = append(commits, must(origin.Resolve(ctx, "HEAD")))
		if err := mirror.Fetch(ctx, server.URL, token, "refs/heads/main"); err != nil {
			t.Fatal(err)
		}
	}
	if count, _ := mirror.packs(); count > 2 {
		t.Errorf("it has %d packs", count)
	}
	for i, commit := range commits {
		if content, err := mirror.ReadFile(ctx, commit, "a", 10); err != nil || string(content) != fmt.Sprintln(i) {
			t.Errorf("commit %d has %q, %v", i, content, err)
		}
	}
}
