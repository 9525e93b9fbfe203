package git

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"
)

func TestAdditions(t *testing.T) {
	r := newRepo(t, `
		seq 20 >old; seq 30 50 >edited; echo run >tool; echo '* -diff' >.gitattributes; save base
		printf 'a\0b\n++ b/x\nend' >'ü "x".bin'; echo gone >'a b'; save add
		rm 'a b'; mv old moved; chmod +x tool; save move
		mv edited renamed; sed -i '2a new' renamed; save edit
		save empty
		git checkout -q -b side base; printf 's1\ns2\n' >theirs; save side1
		git checkout -q main; git merge -q --no-commit side; sed -i '1a evil' theirs; save merge
		git checkout -q --orphan lone; git rm -qrf .; echo first >f; save root`)
	for _, c := range []struct {
		base, head string
		want       []Addition
	}{
		{"side1", "merge", []Addition{
			{"add", "a b", 1, "gone\n"}, {"add", `ü "x".bin`, 1, "a\x00b\n++ b/x\nend\n"},
			{"edit", "renamed", 3, "new\n"}, {"merge", "theirs", 2, "evil\n"},
		}},
		{"base", "root", []Addition{{"root", "f", 1, "first\n"}}},
		{"merge", "merge", nil},
	} {
		for i := range c.want {
			c.want[i].Commit = must(r.Resolve(t.Context(), c.want[i].Commit))
		}
		var got []Addition
		err := r.Additions(t.Context(), c.base, c.head, func(a Addition) { got = append(got, a) })
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s..%s: got %#v, %v; want %#v", c.base, c.head, got, err, c.want)
		}
	}
	r.limits.diff = 20
	wantError(t, r.Additions(t.Context(), "base", "merge", func(Addition) {}), ErrLimit)
}

func TestDiff(t *testing.T) {
	r := newRepo(t, `seq 5 >'*'; seq 5 >other; save a; printf '1\n2\n\377\n4\n5\n' >'*'; echo x >other; save b`)
	const start = "diff --git a/* b/*\n--- a/*\n+++ b/*\n@@ -2,3 +2,3 @@\n 2\n-3\n"
	for limit, want := range map[int]string{1000: start + "+\uFFFD\n 4\n", len(start) + 4: start, 0: ""} {
		if got := must(r.Diff(t.Context(), "a", "b", []string{"*"}, limit)); got != want {
			t.Errorf("limit %d: got %q, want %q", limit, got, want)
		}
	}
}

func TestSHA256(t *testing.T) {
	r := newRepo(t, `mkdir d; echo hi >d/f; save a`)
	for path, want := range map[string]string{"d/f": fmt.Sprintf("%x", sha256.Sum256([]byte("hi\n"))), "d": ""} {
		if got := must(r.SHA256(t.Context(), "a", path)); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
	for _, path := range []string{"d/g", "../d", ""} {
		_, err := r.SHA256(t.Context(), "a", path)
		wantError(t, err, ErrNotFound)
	}
}

func TestAdditionsSkipOnlyWhatDoesNotFit(t *testing.T) {
	r := newRepo(t, `save base; echo 1 >a; seq 500 >big; echo 2 >c; save one; echo 3 >d; save two`)
	r.limits.diff = 100
	var got []string
	err := r.Additions(t.Context(), "base", "two", func(a Addition) { got = append(got, a.Path) })
	wantError(t, err, ErrLimit)
	if !slices.Equal(got, []string{"a", "c", "d"}) {
		t.Errorf("visited %v", got)
	}
}
