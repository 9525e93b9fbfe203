package sandbox

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestImageIsTheRoot(t *testing.T) {
	s := newSandbox(t, Options{})
	root := folder(t,
		map[string]string{"etc/release": "image", "etc/passwd": "", "opt/tool": "#!/usr/bin/bash\necho tool"})
	if _, err := s.Open(t.Context(), Spec{Tree: t.TempDir(), Root: root}); err == nil ||
		!strings.Contains(err.Error(), "bash") {
		t.Errorf("with no bash: %v", err)
	}
	build := exec.Command(s.bash, "-ec",
		`mkdir -p usr/bin; cp "$BASH" usr/bin/bash; cp -L --parents $(ldd "$BASH" | grep -o '/[^ ]*') .`)
	build.Dir = root
	must(t, build.Run())
	outside := folder(t, map[string]string{"secret": "1"})
	for _, name := range []string{"escape", "home", "var", "etc/hosts"} {
		must(t, os.Symlink(outside, root+"/"+name))
	}
	w := open(t, s, Spec{Root: root, RootEnv: []string{"PATH=/opt", "FLAVOUR=plain", "HOME=/root"}})
	for _, proxy := range []string{"", echoProxy(t)} {
		script := `tool; echo $(</etc/release) $FLAVOUR $HOME /usr/bin/*
test ! -e /escape/secret; test -s /etc/passwd; echo >file; echo >~/file; echo >/var/tmp/file
for name in /new /opt/tool /etc/new; do if (echo >$name) 2>/dev/null; then echo wrote $name; fi; done; `
		want := "tool\nimage plain /home/sandbox /usr/bin/bash\n"
		if proxy != "" {
			script, want = script+askProxy, want+"http://packages.test/a\n"
		}
		if got, err := w.Run(t.Context(), Command{Script: script, Proxy: proxy}); err != nil || got.ExitCode != 0 ||
			got.Output != want {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}
