package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder makes files in a new folder. Those that start with #! are executable.
func folder(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		name, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(content), mode))
	}
	return dir
}

func newSandbox(t testing.TB, opts Options) *Sandbox {
	t.Helper()
	opts.Dir = t.TempDir()
	s, err := New(t.Context(), opts)
	must(t, err)
	return s
}

func open(t testing.TB, s *Sandbox, spec Spec) *Workspace {
	t.Helper()
	if spec.Tree == "" {
		spec.Tree = t.TempDir()
	}
	w, err := s.Open(t.Context(), spec)
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	return w
}

// pass runs a script that must succeed, and returns its output.
func pass(t testing.TB, w *Workspace, script string) string {
	t.Helper()
	const nameFailure = `trap 'echo "failed: $BASH_COMMAND"' ERR; `
	result, err := w.Run(t.Context(), Command{Script: nameFailure + script, Timeout: time.Minute})
	must(t, err)
	if result.ExitCode != 0 {
		t.Fatalf("status %d from %.300s\n%s", result.ExitCode, script, result.Output)
	}
	return result.Output
}

func eachMode(t *testing.T, test func(*testing.T, *Sandbox)) {
	for _, mode := range []string{"overlay", "copy", "unconfined"} {
		t.Run(mode, func(t *testing.T) {
			s := newSandbox(t, Options{Unconfined: mode == "unconfined"})
			if mode == "overlay" && !s.overlay {
				t.Skip("this host has no overlays")
			}
			s.overlay = mode == "overlay"
			test(t, s)
		})
	}
}

func TestResults(t *testing.T) {
	eachMode(t, func(t *testing.T, s *Sandbox) {
		w := open(t, s, Spec{Tree: folder(t, map[string]string{
			"-web app/node_modules/.bin/near": "#!/bin/sh\necho near",
			".venv/bin/far":                   "#!/bin/sh\necho far",
		})})
		for _, c := range []struct {
			script, dir string
			status      int
			output      string
		}{
			{"echo a; echo b >&2; echo c; exit 7", "", 7, "a\nb\nc\n"},
			{"false | cat; echo unreached", "", 1, ""},
			{"cat", ".", 0, ""},
			{"echo 'bwrap: failed' >&2; exit 1", "", 1, "bwrap: failed\n"},
			{`printf 'a\0b\377'`, "", 0, "a?b?"},
			{"sleep 600 & echo done", "", 0, "done\n"},
			{"near; far", "-web app/", 0, "near\nfar\n"},
			{"#" + strings.Repeat("x", 200_000) + "\necho long", "", 0, "long\n"},
			{"true", "gone", 1, "handoff: there is no folder \"gone\" in the repository\n"},
			{"true", "../..", 1, "handoff: there is no folder \"../..\" in the repository\n"},
		} {
			got, err := w.Run(t.Context(), Command{Script: c.script, Dir: c.dir})
			if err != nil || got.ExitCode != c.status || got.Output != c.output || got.TimedOut {
				t.Errorf("%.60s: got %+v, %v", c.script, got, err)
			}
		}
		for _, limit := range []time.Duration{time.Microsecond, 3 * time.Millisecond, 50 * time.Millisecond} {
			got, err := w.Run(t.Context(), Command{Script: "trap '' TERM; sleep 600", Timeout: limit})
			if err != nil || !got.TimedOut || got.ExitCode == 0 {
				t.Errorf("timeout %v: got %+v, %v", limit, got, err)
			}
		}
	})
}

func TestCancelEndsEveryProcess(t *testing.T) {
	w := open(t, newSandbox(t, Options{}), Spec{})
	pipe := filepath.Join(w.tmp.files(), "pipe")
	must(t, syscall.Mkfifo(pipe, 0o666))
	must(t, os.Chmod(pipe, 0o666))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		// This returns once the daemon holds the other end.
		if f, err := os.OpenFile(pipe, os.O_WRONLY, 0); err == nil {
			_ = f.Close()
		}
		cancel()
	}()
	const script = "setsid sleep 600 </tmp/pipe & sleep 600"
	if _, err := w.Run(ctx, Command{Script: script}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	if _, err := os.OpenFile(pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0); !errors.Is(err, syscall.ENXIO) {
		t.Fatalf("the daemon still holds the pipe: %v", err)
	}
}

func TestSandboxFailureIsNotAResult(t *testing.T) {
	s := newSandbox(t, Options{})
	w := open(t, s, Spec{})
	s.bash = "/no/such/bash"
	if got, err := w.Run(t.Context(), Command{Script: "true"}); err == nil || !strings.Contains(err.Error(), s.bash) {
		t.Fatalf("got %+v, %v", got, err)
	}
	if _, err := s.Open(t.Context(), Spec{Tree: t.TempDir(), Env: map[string]string{"A": "b\x00c"}}); err == nil {
		t.Fatal("a NUL in the environment was accepted")
	}
}

func TestNewSaysWhatToDo(t *testing.T) {
	bash, err := exec.LookPath("bash")
	must(t, err)
	for want, programs := range map[string]map[string]string{
		"install it":      nil,
		"0.6.1 or newer":  {"bwrap": "#!/bin/sh\necho 'bwrap: Unknown option --json-status-fd'; exit 1"},
		"user namespaces": {"bwrap": "#!/bin/sh\necho 'bwrap: No permissions'; exit 1"},
	} {
		dir := folder(t, programs)
		must(t, os.Symlink(bash, filepath.Join(dir, "bash")))
		t.Setenv("PATH", dir)
		if _, err := New(t.Context(), Options{Dir: t.TempDir()}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestMegabytesOfMultiByteText(t *testing.T) {
	w := open(t, newSandbox(t, Options{}), Spec{})
	got := pass(t, w, `echo start; for i in {1..50}; do printf '日本語😀%.0s' {1..8000}; done; echo end`)
	head, rest, _ := strings.Cut(got, "\n[")
	count, tail, _ := strings.Cut(rest, " bytes of output cut]\n")
	if len(got) > outputLimit || !utf8.ValidString(got) || strings.Contains(got, "?") ||
		!strings.HasPrefix(head, "start") || !strings.HasSuffix(tail, "end\n") ||
		count != fmt.Sprint(10+50*8000*13-len(head)-len(tail)) {
		t.Fatalf("kept %d bytes, cut %.20s", len(got), count)
	}
}

func TestWhatSuitesNeed(t *testing.T) {
	t.Setenv("SERVER_SETTING", "leaked")
	w := open(t, newSandbox(t, Options{}), Spec{Env: map[string]string{"GIVEN": "a b", "CI": "1"}})
	pass(t, w, `
test -z "$(cat /proc/[0-9]*/environ | grep -a SERVER_SETTING)"
test "$GIVEN $CI $LANG $PWD $(id -un) $(id -gn)" = "a b 1 C.UTF-8 /workspace sandbox sandbox"
test -O . ; touch ~/a /dev/shm/a /var/tmp/a
getent hosts localhost; awk 'BEGIN {}'
git init -q; git commit -q --allow-empty -m identity
orphan=$(sleep 0.01 >/dev/null & echo $!)
while test -e /proc/$orphan; do sleep 0.01; done
head -c 8M /dev/zero >/tmp/large`)
	if info, err := os.Stat(filepath.Join(w.tmp.files(), "large")); err != nil || info.Size() != 8<<20 {
		t.Fatalf("/tmp is not on the scratch folder's disk: %v", err)
	}
}

func TestIsolation(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	host := folder(t, map[string]string{
		"outside": "x", "objects/pack": "x", "tool/pyvenv.cfg": "", "tool/bin/tool": "#!/bin/sh",
		"tool/key.pem": "secret", "tool/data/db": "secret", "tool/credentials.toml": "secret",
		"tool/private/key": "secret",
	})
	t.Setenv("PATH", host+"/tool/bin:"+os.Getenv("PATH"))
	must(t, os.Chmod(host+"/tool/private", 0o700))
	hide := []string{host + "/tool/key.pem", host + "/tool/data", host + "/tool/late", host + "/tool/private/key"}
	s := newSandbox(t, Options{Hide: hide})
	must(t, os.WriteFile(host+"/tool/late", []byte("secret"), 0o644))
	if s.guest != nil {
		must(t, os.WriteFile(host+"/tool/root-only", []byte("secret"), 0o640))
	}
	pass(t, open(t, s, Spec{}), "touch ~/other /tmp/other other")
	w := open(t, s, Spec{Objects: []string{host + "/objects"}, Env: map[string]string{"H": host, "SCRATCH": s.dir}})
	pass(t, w, fmt.Sprintf(`
refused() { if "$@"; then echo "allowed: $*"; exit 1; fi; }
tool; cat %[1]s/pack
for name in $H/outside $SCRATCH ~/other /tmp/other other /proc/1/fd/3 /proc/1/fd/4; do refused test -e $name; done
test -z "$(grep -rs secret $H)"
refused touch $H/tool/bin/tool
refused touch %[1]s/pack
refused bash -c ': </dev/tcp/127.0.0.1/%[2]d'
refused unshare --user true
grep -q 'CapEff:.0*$' /proc/self/status
test "$(ls /run)" = handoff`, ObjectsPath, listener.Addr().(*net.TCPAddr).Port))
}

func TestToolchainsOnPath(t *testing.T) {
	home := folder(t, map[string]string{
		"notes": "secret", ".local/share/keyring": "secret", ".cargo/credentials.toml": "secret",
		"go/src/other":      "secret",
		"project/.git/HEAD": "secret", "project/lib/code": "secret", "project/bin/script": "#!/bin/sh",
		".cargo/bin/rusty": "#!/bin/sh\ncat $RUSTUP_HOME/settings.toml", ".rustup/settings.toml": "rustup ",
		".pyenv/shims/snake": "#!/bin/sh\ncat ${0%/*}/../versions/3", ".pyenv/versions/3": "pyenv ",
		".local/share/app/bin/app":  "#!/bin/sh\ncat $(dirname $(readlink -f $0))/../lib/data",
		".local/share/app/lib/data": "linked",
		".local/bin/plain":          "#!/bin/sh", "go/bin/gotool": "#!/bin/sh",
	})
	must(t, os.Symlink("../share/app/bin/app", home+"/.local/bin/app"))
	must(t, os.Chmod(home, 0o700))
	t.Chdir(home)
	t.Setenv("HOME", home)
	t.Setenv("RUSTUP_HOME", "")
	const folders = ".::/:~:~/.local:~/.local/bin:~/.cargo/bin:~/.pyenv/shims:~/go/bin:~/project/bin:/usr/bin:/bin"
	t.Setenv("PATH", strings.ReplaceAll(folders, "~", home))
	s := newSandbox(t, Options{})
	w := open(t, s, Spec{Env: map[string]string{"H": home}})
	got := pass(t, w, "plain; gotool; script; rusty; snake; app; grep -rs secret $H || true")
	if got != "rustup pyenv linked" {
		t.Errorf("got %q", got)
	}
	before := s.Fingerprint()
	if before != s.Fingerprint() {
		t.Error("the fingerprint changed by itself")
	}
	must(t, os.Chtimes(home+"/go/bin", time.Time{}, time.Unix(1, 0)))
	if before == s.Fingerprint() {
		t.Error("the fingerprint missed a change")
	}
}

func TestHostToolchainsRun(t *testing.T) {
	w := open(t, newSandbox(t, Options{}), Spec{})
	for _, command := range []string{"go version", "node --version", "python3 -c 'import ssl'", "cargo --version",
		"java -version", "mvn --version"} {
		t.Run(strings.Fields(command)[0], func(t *testing.T) {
			if exec.Command("bash", "-c", command).Run() != nil {
				t.Skip("not on this host")
			}
			pass(t, w, command)
		})
	}
}

func BenchmarkOpenRunClose(b *testing.B) {
	s, tree := newSandbox(b, Options{}), folder(b, map[string]string{"file": ""})
	for b.Loop() {
		w, err := s.Open(b.Context(), Spec{Tree: tree})
		must(b, err)
		pass(b, w, "true")
		must(b, w.Close())
	}
}
