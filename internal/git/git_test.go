package git

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// sh runs a script in dir, with a git that knows nothing of this machine.
func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", `save() { git add -A; git commit -q --allow-empty -m "$1"; git tag "$1"; }`+"\n"+script)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=builder", "GIT_AUTHOR_EMAIL=b@example.com", "GIT_COMMITTER_NAME=builder", "GIT_COMMITTER_EMAIL=b@example.com",
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRepo(t *testing.T, script string) *Repo {
	t.Helper()
	dir := t.TempDir()
	sh(t, dir, "git init -q -b main\n"+script)
	return must(Open(t.Context(), dir))
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func TestHistory(t *testing.T) {
	ctx := t.Context()
	r := newRepo(t, `save one; save two; git commit -q --allow-empty -m three -m body
		git tag other $(git commit-tree -m other HEAD^{tree}); git replace two other`)
	one := must(r.Resolve(ctx, "one"))
	commits := must(r.Commits(ctx, one[:8], "HEAD"))
	if len(commits) != 2 || commits[0].Parents[0] != one || commits[1].Message != "three\n\nbody" || commits[1].AuthorEmail != "b@example.com" {
		t.Errorf("commits: %+v", commits)
	}
	if must(r.MergeBase(ctx, "one", "HEAD")) != one || !must(r.IsAncestor(ctx, "one", "two")) || must(r.IsAncestor(ctx, "two", "one")) {
		t.Error("wrong ancestry")
	}
	_, err := r.MergeBase(ctx, "one", "other")
	wantError(t, err, ErrNotFound)
	for _, rev := range []string{"", "absent", "--all", "^one", "one..two", "HEAD^{tree}", strings.Repeat("1", 40)} {
		_, err := r.Resolve(ctx, rev)
		wantError(t, err, ErrNotFound)
	}
	if heads := r.EarlierHeads(ctx, "main"); len(heads) != 3 || heads[2] != one {
		t.Errorf("earlier heads: %v", heads)
	}
}

func TestOpen(t *testing.T) {
	ctx := t.Context()
	r := newRepo(t, `mkdir sub; echo a >sub/a; save one; git worktree add -q -b side linked
		git remote add a https://me:secret@example.com/a.git?token=x; git remote add b git@example.com:b.git
		if [ $(id -u) = 0 ]; then chown -R 12345 .; fi`)
	linked := must(Open(ctx, filepath.Join(r.Root(), "linked", "sub")))
	if linked.Branch(ctx) != "side" || linked.ObjectsDir() != r.ObjectsDir() || linked.Root() != filepath.Join(r.Root(), "linked") {
		t.Errorf("linked worktree: %+v", linked)
	}
	if urls := r.RemoteURLs(ctx); !slices.Equal(urls, []string{"https://example.com/a.git", "git@example.com:b.git"}) {
		t.Errorf("remotes: %v", urls)
	}
	_, err := Open(ctx, t.TempDir())
	wantError(t, err, ErrNotFound)
}

func TestChangesShowEverything(t *testing.T) {
	r := newRepo(t, `echo a >old; echo m >mode; echo t >type; printf '\0a' >bin; echo '* -diff' >.gitattributes; save one
		mv old new; chmod +x mode; rm type; ln -s new type; printf '\0b' >bin; : >empty; echo 'diff --git a b' >"$(printf 'x\n\377')"
		git add -A; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub; git commit -qm two`)
	changes := must(r.Changes(t.Context(), "one", "HEAD"))
	var got []string
	for _, c := range changes {
		got = append(got, map[bool]string{true: "+"}[c.Added]+map[bool]string{true: "-"}[c.Deleted]+c.Path)
	}
	if want := []string{"bin", "+empty", "mode", "+new", "-old", "+sub", "type", "+x\n\xff"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	sh(t, r.Root(), `for s in diff.ignoreSubmodules=all diff.renames=true diff.external=false diff.noprefix=true diff.submodule=log color.ui=always; do
		git config ${s%=*} ${s#*=}; done`)
	t.Setenv("GIT_OBJECT_DIRECTORY", t.TempDir())
	if !slices.Equal(changes, must(r.Changes(t.Context(), "one", "HEAD"))) {
		t.Error("settings altered the diff")
	}
	if same := must(r.Changes(t.Context(), "one", "one")); len(same) != 0 {
		t.Errorf("a commit differs from itself: %v", same)
	}
}

func TestDigest(t *testing.T) {
	r := newRepo(t, `seq 20 >f; save base; echo x >>f; save head
		(echo top; seq 20) >f; save base2; echo x >>f; save head2
		seq 20 >f; printf x >>f; save unended; seq 20 >f; echo 'x ' >>f; save spaced
		seq 20 >f; echo x >>f; chmod +x f; save mode
		printf '%0100000d1' 0 >f; save long1; printf '%0100000d2' 0 >f; save long2`)
	digest := func(from, to string) string { return must(r.Changes(t.Context(), from, to))[0].Digest }
	seen := map[string]bool{}
	for _, to := range []string{"head", "unended", "spaced", "mode", "long1", "long2"} {
		seen[digest("base", to)] = true
	}
	if len(seen) != 6 || digest("base", "head") != digest("base2", "head2") {
		t.Error("a digest must follow the content and survive a rebase")
	}
}

func TestChangesOverTheLimit(t *testing.T) {
	r := newRepo(t, `seq 5 >edited; echo x >gone; echo x >mode; echo x >swap; seq 9000 >old; save one
		echo 6 >>edited; rm gone swap old; mkdir swap; echo y >swap/in; chmod +x mode; ln -s edited link
		seq 2 9000 >big; save two; echo more >>big; save three`)
	whole := must(r.Changes(t.Context(), "one", "two"))
	r.limits.diff = 4096
	limited := must(r.Changes(t.Context(), "one", "two"))
	if len(limited) != len(whole) {
		t.Fatalf("got %v, want %v", limited, whole)
	}
	for i, change := range limited {
		if change.Path == "big" || change.Path == "old" {
			change.Digest = whole[i].Digest
		}
		if change != whole[i] {
			t.Errorf("got %v, want %v", change, whole[i])
		}
	}
	if later := must(r.Changes(t.Context(), "one", "three")); later[0].Digest == limited[0].Digest {
		t.Error("a large file's digest must follow its content")
	}
}

func TestReadFileAndLimits(t *testing.T) {
	ctx := t.Context()
	r := newRepo(t, `save one; mkdir d; echo hi >'d/[a]'; seq 50000 >big; save two`)
	if got := must(r.ReadFile(ctx, "two", "d/[a]", 3)); string(got) != "hi\n" {
		t.Errorf("got %q", got)
	}
	for _, path := range []string{"d", "d/*", "../x", "", ".", "absent"} {
		_, err := r.ReadFile(ctx, "two", path, 9)
		wantError(t, err, ErrNotFound)
	}
	if _, err := r.ReadFile(ctx, strings.Repeat("1", 40), "big", 9); err == nil || errors.Is(err, ErrNotFound) {
		t.Errorf("an unreadable commit is not an absent file: %v", err)
	}
	if files := must(r.Files(ctx, "two")); !slices.Equal(files, []string{"big", "d/[a]"}) {
		t.Errorf("files: %v", files)
	}
	_, err := r.ReadFile(ctx, "two", "big", 9)
	wantError(t, err, ErrLimit)
	r.limits.diff, r.limits.checkout = 1024, 1024
	_, err = r.diffChanges(ctx, "one", "two")
	wantError(t, err, ErrLimit)
	wantError(t, r.Checkout(ctx, "two", Graft{}, t.TempDir(), r.ObjectsDir()), ErrLimit)
	r.limits.entries = 2
	_, err = r.Files(ctx, "two")
	wantError(t, err, ErrLimit)
	_, err = r.Changes(ctx, "one", "two")
	wantError(t, err, ErrLimit)
}

func TestCheckout(t *testing.T) {
	origin := newRepo(t, `save zero; echo old >code; echo old >test; echo f >d; echo '$Id$' >id; echo '* export-ignore ident' >.gitattributes; save one
		echo new >code; echo new >test; echo new >extra; rm d; mkdir d; echo in >d/in; ln -s code link; save two
		git clone -q --depth 2 "file://$PWD" shallow`)
	r := must(Open(t.Context(), filepath.Join(origin.Root(), "shallow")))
	defer syscall.Umask(syscall.Umask(0o077))
	for want, graft := range map[string]Graft{
		"code d extra id link test new new $Id: 2 two": {},
		"code d id link test new old $Id: 3 two":       {From: "one", Paths: []string{"test", "extra", "d"}},
	} {
		dir := filepath.Join(t.TempDir(), "copy")
		if err := r.Checkout(t.Context(), "two", graft, dir, r.ObjectsDir()); err != nil {
			t.Fatal(err)
		}
		got := sh(t, dir, `find . ! -perm -004; ls; cat code test; cut -c1-4 id; git rev-list --count HEAD; git describe --tags --abbrev=0; git status --porcelain; git remote`)
		if got = strings.Join(strings.Fields(got), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	dir := t.TempDir()
	if err := r.Checkout(t.Context(), "two", Graft{}, dir, "/objects"); err != nil || sh(t, dir, "cat .git/"+alternates) != "/objects" {
		t.Errorf("the copy does not borrow from /objects: %v", err)
	}
}

func TestCheckoutRefusesUnsafeTrees(t *testing.T) {
	r := newRepo(t, `echo x >config; save one`)
	for _, tree := range []string{`$dir\t.git`, `$dir\t.GIT`, `$dir\t..`, `$link\ta\n$dir\ta`} {
		commit := sh(t, r.Root(), `dir="040000 tree $(git rev-parse one^{tree})" link="120000 blob $(git rev-parse one:config)"
			git commit-tree -m bad $(printf "`+tree+`\n" | git mktree)`)
		if err := r.Checkout(t.Context(), commit, Graft{}, t.TempDir(), r.ObjectsDir()); err == nil || !strings.Contains(err.Error(), "unsafe path") {
			t.Errorf("%s: %v", tree, err)
		}
	}
}

func TestCheckoutAppliesAttributes(t *testing.T) {
	r := newRepo(t, `printf '*.rc working-tree-encoding=UTF-16LE\n*.bat eol=crlf\nid ident export-subst\n' >.gitattributes
		printf 'a\0' >a.rc; echo b >b.bat; echo '$Format:%H$' >id; seq 99 >>id; save one`)
	dir := t.TempDir()
	wantError(t, r.Checkout(t.Context(), "one", Graft{}, dir, r.ObjectsDir()), nil)
	if got := sh(t, dir, "cat a.rc b.bat; head -1 id; git status --porcelain"); got != "a\x00b\r\n$Format:%H$" {
		t.Errorf("got %q", got)
	}
	r.limits.checkout = 1024 // the files fit, but not all that ident may add
	wantError(t, r.Checkout(t.Context(), "one", Graft{}, t.TempDir(), r.ObjectsDir()), ErrLimit)
}
