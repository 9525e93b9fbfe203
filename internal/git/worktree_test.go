package git

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func patchOf(t *testing.T, diff func(context.Context, func(*bufio.Reader) error) error) string {
	t.Helper()
	var patch strings.Builder
	if err := diff(t.Context(), func(in *bufio.Reader) error { _, err := io.Copy(&patch, in); return err }); err != nil {
		t.Fatal(err)
	}
	return patch.String()
}

func TestStatusChangesAndRunsNothing(t *testing.T) {
	r := newRepo(t, `for f in both moved touched; do echo $f > $f; done; echo '* filter=f diff=d' > .gitattributes; save one
		echo staged >> both; git add both; echo unstaged >> both; git mv moved zmoved; touch -t 200101010000 touched
		mkdir new; touch new/b 'new/é a'
		for key in filter.f.clean filter.f.process diff.d.textconv diff.d.command diff.external core.fsmonitor; do git config $key 'touch ran; cat'; done
		git config filter.f.required true; git config status.showUntrackedFiles no; git config diff.noprefix true; git config color.ui always`)
	const files = `find . -type f -exec cksum {} + | sort`
	before := sh(t, r.Root(), files)
	got := must(r.Status(t.Context()))
	want := Status{"main", must(r.Resolve(t.Context(), "one")), []string{"both", "moved", "zmoved"}, []string{"both"}, []string{"new/b", "new/é a"}}
	if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(got.Dirty(), want.Staged) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if patch := patchOf(t, r.StagedDiff); !strings.Contains(patch, "+++ b/both\n") || !strings.Contains(patch, "\n+staged\n") {
		t.Errorf("staged:\n%s", patch)
	}
	if patch := patchOf(t, r.UnstagedDiff); !strings.HasSuffix(patch, "\n staged\n+unstaged\n") || strings.Contains(patch, "touched") {
		t.Errorf("unstaged:\n%s", patch)
	}
	if after := sh(t, r.Root(), files); after != before {
		t.Errorf("the repository changed:\n%s\n\n%s", before, after)
	}
}

func TestStatusBeforeFirstCommit(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, ".gitconfig"))
	sh(t, home, `mkdir -p .config/git; echo '*.swp' > .config/git/ignore; echo '*.bak' > mine`)
	r := newRepo(t, `echo first > a; git add a; touch b.swp b.bak`)
	if got := must(r.Status(t.Context())); !reflect.DeepEqual(got, Status{Branch: "main", Staged: []string{"a"}, Untracked: []string{"b.bak"}}) {
		t.Errorf("with the default ignore file: %+v", got)
	}
	if err := os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[core]\nexcludesFile = ~/mine\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := must(r.Status(t.Context())).Untracked; !reflect.DeepEqual(got, []string{"b.swp"}) {
		t.Errorf("with core.excludesFile: %v", got)
	}
	if patch := patchOf(t, r.StagedDiff); !strings.HasSuffix(patch, "+first\n") {
		t.Errorf("staged:\n%s", patch)
	}
}

func TestStatusInConflict(t *testing.T) {
	r := newRepo(t, `echo 0 > a; save zero; echo 1 > a; save one; git checkout -q zero; echo 2 > a; save two; git merge one || true`)
	if got := must(r.Status(t.Context())); got.Branch != "" || len(got.Staged) != 0 || !reflect.DeepEqual(got.Unstaged, []string{"a"}) {
		t.Errorf("got %+v", got)
	}
	if patch := patchOf(t, r.UnstagedDiff); !strings.Contains(patch, "+<<<<<<<") {
		t.Errorf("unstaged:\n%s", patch)
	}
}
