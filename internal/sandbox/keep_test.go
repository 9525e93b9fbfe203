package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestKeepTree(t *testing.T) {
	eachMode(t, func(t *testing.T, s *Sandbox) {
		const listing = "grep -r . | sort | xargs"
		keep := func(w *Workspace, want string) string {
			t.Helper()
			kept := filepath.Join(t.TempDir(), "kept")
			must(t, s.KeepTree(w, kept))
			var names []string
			must(t, filepath.Walk(kept, func(name string, info fs.FileInfo, err error) error {
				if name != kept {
					names = append(names, strings.TrimPrefix(name, kept+"/"))
				}
				if err == nil && info.Mode()&fs.ModeSetuid != 0 {
					t.Errorf("%s is setuid", name)
				}
				return err
			}))
			if got := strings.Join(names, " "); got != want {
				t.Errorf("kept %q, want %q", got, want)
			}
			if _, err := w.Run(t.Context(), Command{Script: "true"}); err == nil {
				t.Error("a command ran without its files")
			}
			return kept
		}
		outside := folder(t, map[string]string{"secret": "1"})
		w := open(t, s, Spec{Tree: folder(t, map[string]string{".git/HEAD": "1", "web/app": "1", "docs/a": "1"})})
		pass(t, w, `mkdir -p web/deps/old; echo 2 | tee web/app .git/new later web/deps/{a,b,old/c}
ln -s `+outside+` link; mkfifo pipe; chmod 4755 web/deps/a; chmod 000 web/deps/b web/deps`)
		_, err := w.Restore()
		must(t, err)
		first := keep(w, "later link web web/deps web/deps/a web/deps/b web/deps/old web/deps/old/c")

		spec := Spec{Tree: folder(t, map[string]string{"web/app": "3", "later": "3"}), Extra: first}
		w = open(t, s, spec)
		pass(t, w, "test -x web/deps/a; cd web/deps; echo 4 >a; rm -r old; mkdir old; echo 4 >old/d; rm ../../link")
		if changed, err := w.Restore(); err != nil || len(changed) != 0 {
			t.Errorf("changed %q, %v", changed, err)
		}
		second := keep(w, "web web/deps web/deps/a web/deps/b web/deps/old web/deps/old/d")
		for extra, want := range map[string]string{
			first:  "later:3 web/app:3 web/deps/a:2 web/deps/b:2 web/deps/old/c:2\n",
			second: "later:3 web/app:3 web/deps/a:4 web/deps/b:2 web/deps/old/d:4\n",
		} {
			spec.Extra = extra
			if got := pass(t, open(t, s, spec), listing); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		if _, err := os.Stat(outside + "/secret"); err != nil {
			t.Errorf("a link was followed: %v", err)
		}
	})
}

func BenchmarkKeepHome(b *testing.B) {
	s := newSandbox(b, Options{})
	for b.Loop() {
		b.StopTimer()
		w := open(b, s, Spec{})
		pass(b, w, "cd; mkdir {1..2000}; for f in {1..2000}/{1..10}; do echo >$f; done")
		b.StartTimer()
		must(b, s.KeepHome(w, filepath.Join(b.TempDir(), "kept")))
	}
}
