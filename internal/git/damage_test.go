package git

import (
	"errors"
	"path/filepath"
	"testing"
)

func TestDamagedMirrorIsRebuilt(t *testing.T) {
	if testing.Short() {
		t.Skip("make test-all runs it")
	}
	t.Parallel()
	origin := newRepo(t, `echo a >a; save one; echo b >a; save two`)
	server := serve(t, origin)
	head := must(origin.Resolve(t.Context(), "two"))
	const main = "refs/heads/main"
	// silently keeps the size and the time, as a bad disk does.
	const tools = `chmod -R u+w .; zero() { head -c $(wc -c <$1) /dev/zero >../zeros; cat ../zeros >$1; }
		silently() { cp -p $1 ../old; zero $1; touch -r ../old $1; }; `
	for _, damage := range []string{
		": >HEAD", ": >" + main, "echo [ >config", "rm -r refs/tags", "rm -r objects", "rm objects/pack/*.idx",
		"zero objects/pack/*.pack", "for f in $(find . -type f); do : >$f; done",
		"silently HEAD", "silently " + main, "silently objects/pack/*.pack", "silently objects/pack/*.idx",
		"touch " + dirtyFile + "; : >" + main, "rm handoff-seal; zero objects/pack/*.pack",
		"cd ..; rm -r mirror; touch mirror",
	} {
		t.Run(damage, func(t *testing.T) {
			ctx := t.Context()
			dir := filepath.Join(t.TempDir(), "mirror")
			read := func() (string, error) {
				r := must(Mirror(ctx, dir))
				if err := r.Fetch(ctx, server.URL, token, head, main); err != nil {
					return "", err
				}
				content, err := r.ReadFile(ctx, "one", "a", 10)
				return string(content), err
			}
			must(read())
			before := must(Mirror(ctx, dir))
			sh(t, dir, tools+damage)
			got, err := read()
			if errors.Is(err, ErrDamaged) {
				got, err = read()
			}
			if got != "a\n" || err != nil {
				t.Fatalf("got %q, %v", got, err)
			}
			// A job that had the old mirror open is not told that its commits do not exist.
			_, err = before.Resolve(ctx, "absent")
			wantError(t, err, ErrDamaged)
			wantError(t, before.CheckDamage(ctx, ""), ErrDamaged)
		})
	}
}

func TestWholeMirrorIsKept(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	origin := newRepo(t, `echo a >a; save one`)
	server := serve(t, origin)
	dir := t.TempDir()
	r := must(Mirror(ctx, dir))
	wantError(t, r.Fetch(ctx, server.URL, token, "refs/heads/main"), nil)
	wantError(t, r.Fetch(ctx, server.URL, token, "refs/heads/absent"), ErrNotFound)
	sh(t, dir, "touch -t 200101010000 objects/pack/*; rm handoff-seal")
	must(Mirror(ctx, dir))
	graft := Graft{From: "one", Paths: []string{"a"}}
	wantError(t, r.Checkout(ctx, "one", graft, t.TempDir(), "/objects"), nil)
	if sh(t, dir, "find objects/pack -name '*.pack' -mtime -1") == "" {
		t.Error("the graft has touched no pack, so this test shows nothing")
	}
	wantError(t, r.CheckDamage(ctx, ""), nil)
	wantError(t, r.CheckDamage(ctx, "fatal: a test that prints that a packfile is corrupt"), nil)
	for _, harmless := range []string{"rm handoff-seal", "touch " + dirtyFile + " objects/pack/tmp_pack_1", "mkdir lfs"} {
		sh(t, dir, harmless)
		if _, err := must(Mirror(ctx, dir)).Resolve(ctx, "refs/heads/main"); err != nil {
			t.Errorf("after %s: %v", harmless, err)
		}
	}
	// A check may hide what its own git says.
	sh(t, dir, "chmod u+w objects/pack/*.pack; printf damage | dd of=$(echo objects/pack/*.pack) bs=1 seek=20 conv=notrunc; chmod u-w objects/pack/*.pack")
	wantError(t, r.CheckDamage(ctx, ""), ErrDamaged)
}
