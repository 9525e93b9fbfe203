package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestRestore(t *testing.T) {
	eachMode(t, func(t *testing.T, s *Sandbox) {
		files := map[string]string{}
		for name := range strings.FieldsSeq(".git/HEAD edited touched removed exec locked linked caf\xe9 " +
			"gone/a/b anew/same anew/sub/lost swapped/a shut/a") {
			files[name] = "old"
		}
		tree, outside := folder(t, files), folder(t, map[string]string{"a": "outside"})
		w := open(t, s, Spec{Tree: tree, Env: map[string]string{"OUTSIDE": outside}})
		const listing = `find . -type f ! -name built -exec grep -aH '' {} + | sort; ` +
			`find . -type l -o -type f -perm -100`
		before := pass(t, w, listing)
		for range 2 {
			pass(t, w, `
printf new | tee edited .git/HEAD .git/extra caf*; printf old >touched; rm removed; chmod +x exec
ln -sf $OUTSIDE/a linked; rm -r gone anew swapped; ln -s $OUTSIDE swapped
mkdir -p anew/sub; printf old >anew/same; touch built anew/sub/built; chmod 000 locked shut .git .`)
			changed, err := w.Restore()
			must(t, err)
			const want = "anew/sub/lost caf\xe9 edited exec gone/a/b linked removed swapped/a"
			if got := strings.Join(changed, " "); got != want {
				t.Errorf("changed %q, want %q", got, want)
			}
			if after := pass(t, w, "test -e built; test -e anew/sub/built; "+listing); after != before {
				t.Errorf("before:\n%s\nafter:\n%s", before, after)
			}
		}
		if changed, err := w.Restore(); err != nil || len(changed) != 0 {
			t.Errorf("with no change: %q, %v", changed, err)
		}
		if got := pass(t, open(t, s, Spec{Tree: tree}), listing); got != before {
			t.Errorf("the prepared tree changed:\n%s", got)
		}
		if got, _ := os.ReadFile(outside + "/a"); string(got) != "outside" {
			t.Errorf("a link's target became %q", got)
		}
	})
}

func TestGitWorksInTheCopy(t *testing.T) {
	dir := folder(t, map[string]string{"origin/file": "text"})
	setup := exec.Command("bash", "-ec", `git -C origin init -q; git -C origin add .
git -C origin -c user.name=builder -c user.email=builder@localhost commit -qm first
git clone -q --shared origin tree; echo `+ObjectsPath+` >tree/.git/objects/info/alternates`)
	setup.Dir = dir
	must(t, setup.Run())
	eachMode(t, func(t *testing.T, s *Sandbox) {
		w := open(t, s, Spec{Tree: dir + "/tree", Objects: []string{dir + "/origin/.git/objects"}})
		for range 2 {
			if got := pass(t, w, "git status --short; git log --format=%s; git rm -q file"); got != "first\n" {
				t.Errorf("got %q", got)
			}
			_, err := w.Restore()
			must(t, err)
		}
	})
}

func TestNewFiles(t *testing.T) {
	eachMode(t, func(t *testing.T, s *Sandbox) {
		w := open(t, s, Spec{Tree: folder(t, map[string]string{"committed.xml": "x", "rewritten.xml": "x"})})
		isXML := func(name string) bool { return strings.HasSuffix(name, ".xml") }
		pass(t, w, "echo >earlier.xml")
		pass(t, w, "mkdir out; printf ab >out/new.xml; printf c >rewritten.xml; echo >log; "+
			"ln -s log link.xml; mkfifo pipe.xml; chmod 000 out/new.xml out")
		got, err := w.NewFiles(isXML, 3)
		if want := map[string][]byte{"out/new.xml": []byte("ab"), "rewritten.xml": []byte("c")}; err != nil ||
			!reflect.DeepEqual(got, want) {
			t.Errorf("got %q, %v", got, err)
		}
		if _, err := w.NewFiles(isXML, 2); err == nil {
			t.Error("the limit was ignored")
		}
	})
}

func TestKeepHome(t *testing.T) {
	eachMode(t, func(t *testing.T, s *Sandbox) {
		if s.unconfined {
			t.Skip("uses the user's own HOME")
		}
		seed := folder(t,
			map[string]string{"cache/kept": "1", "cache/edited": "1", "cache/removed": "1", "anew/lost": "1"})
		w := open(t, s, Spec{Home: seed})
		pass(t, w, "cd; echo 2 | tee cache/edited cache/added; rm -r cache/removed anew; mkdir anew; chmod 555 cache")
		_, err := w.Restore()
		must(t, err)
		kept := filepath.Join(t.TempDir(), "kept")
		must(t, s.KeepHome(w, kept))
		for home, want := range map[string]string{
			seed: "anew/lost:1 cache/edited:1 cache/kept:1 cache/removed:1",
			kept: "cache/added:2 cache/edited:2 cache/kept:1",
		} {
			if got := pass(t, open(t, s, Spec{Home: home}), "cd; grep -r . | sort | xargs"); got != want+"\n" {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}

func TestNothingIsLeftBehind(t *testing.T) {
	eachMode(t, func(t *testing.T, s *Sandbox) {
		for i, end := range []func(*Workspace) error{
			(*Workspace).Close,
			func(*Workspace) error { _, err := New(t.Context(), Options{Dir: s.dir, Unconfined: true}); return err },
		} {
			w, err := s.Open(t.Context(), Spec{Tree: t.TempDir()})
			must(t, err)
			pass(t, w, "mkdir -p a/b/c; touch a/b/c/d; chmod 555 a/b/c; chmod 000 a/b a .")
			must(t, end(w))
			if exists(w.root.Name()) {
				t.Errorf("workspace %d remains", i)
			}
		}
	})
}
