package git

import (
	"path/filepath"
	"testing"
)

func TestMoveGivesWhatCheckoutGives(t *testing.T) {
	r := newRepo(t, `mkdir gone folder; echo 1 >gone/a; echo 1 >folder/a; echo 1 >same; echo 1 >edited; echo 1 >tool; echo 1 >file; ln -s folder link; save one
		rm -r gone folder file link; mkdir file link; echo 2 >folder; echo 2 >file/a; echo 2 >link/a; echo 2 >edited; chmod +x tool; save two
		echo '* text eol=crlf' >.gitattributes; save three`)
	ctx, one := t.Context(), must(r.Resolve(t.Context(), "one"))
	moved, fresh := filepath.Join(t.TempDir(), "tree"), filepath.Join(t.TempDir(), "tree")
	wantError(t, r.Checkout(ctx, one, Graft{}, moved, r.ObjectsDir()), nil)
	wantError(t, r.Move(ctx, one, "two", moved, r.ObjectsDir()), nil)
	wantError(t, r.Checkout(ctx, "two", Graft{}, fresh, r.ObjectsDir()), nil)
	const describe = `git rev-parse HEAD; git status --short; find . -path ./.git -prune -o -printf '%p %M %l\n' | sort; git grep ''`
	if got, want := sh(t, moved, describe), sh(t, fresh, describe); got != want {
		t.Errorf("moved:\n%s\nfresh:\n%s", got, want)
	}
	if r.Move(ctx, must(r.Resolve(ctx, "two")), "three", moved, r.ObjectsDir()) == nil {
		t.Error("a checkout was moved across a change of line endings")
	}
}
