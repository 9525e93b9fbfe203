package limit

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const (
	mb        = 1 << 20
	memoryHog = "dd if=/dev/urandom of=/dev/null bs=64M count=1"
)

func run(t *testing.T, g *Group, script string) (string, error) {
	var out strings.Builder
	cmd := exec.Command("bash", "-ec", "read -r _ || :; "+g.Prefix()+script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.TempDir(), &out, &out
	gate, _ := cmd.StdinPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if err := g.Add(cmd.Process); err != nil {
		t.Error(err)
	}
	gate.Close()
	err := cmd.Wait()
	return out.String(), err
}

func TestCgroups(t *testing.T) {
	for script, want := range map[string]string{
		"sleep 20 >/dev/null 2>&1 &": "",
		memoryHog:                    "memory",
		`sh -c 'for i in $(seq 60); do sleep 20 & done; wait' >/dev/null 2>&1 & ` +
			`until grep -q 'max [1-9]' EVENTS || ((SECONDS > 20)); do :; done`: "processes",
	} {
		t.Run(want, func(t *testing.T) {
			g, err := New(Limits{Memory: 32 * mb, Processes: 20})
			if err != nil {
				t.Fatal(err)
			}
			defer g.Close()
			if g.memory == "" || g.pids == "" {
				t.Skip("no cgroup is delegated to this user")
			}
			out, err := run(t, g, strings.Replace(script, "EVENTS", string(g.pids)+"/pids.events", 1))
			if got := g.Hit(); got != want {
				t.Errorf("hit %q: %v, %s", got, err, out)
			}
			if err := g.Close(); err != nil || g.memory.words("cgroup.procs") != nil ||
				g.pids.words("cgroup.procs") != nil {
				t.Errorf("the cgroups remain: %v", err)
			}
		})
	}
}

func TestRlimits(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has the sandbox")
	}
	g := &Group{limits: Limits{Disk: mb}}
	for script, fits := range map[string]bool{
		"head -c 2000000 /dev/zero >file": false,
		"head -c 1000000 /dev/zero >file": true,
	} {
		if out, err := run(t, g, script); (err == nil) != fits {
			t.Errorf("%s: %v, %s", script, err, out)
		}
	}
	if out, _ := run(t, &Group{limits: Limits{Processes: 100}}, "ulimit -Hu"); out != "100\n" {
		t.Errorf("process limit: %q", out)
	}
}

func TestMemoryWithoutCgroups(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil || runtime.GOOS != "linux" {
		t.Skip("needs Linux and python3")
	}
	// The watch must have seen each program at its largest, so they linger. A child ends with its parent.
	const prelude = `import mmap, os, threading, time
def fork(work):
    parent = os.getpid()
    if os.fork() == 0:
        held = work()
        while os.getppid() == parent: time.sleep(0.01)
        os._exit(0)
def hold(megabytes): return b"x" * (megabytes << 20)
`
	for name, c := range map[string]struct{ code, want string }{
		"one hog":      {"held = hold(100); time.sleep(60)", Memory},
		"several":      {"for _ in range(4): fork(lambda: hold(25))\ntime.sleep(60)", Memory},
		"shared pages": {"held = hold(25)\nfor _ in range(4): fork(lambda: None)\ntime.sleep(0.3)", ""},
		"reserved":     {"held = mmap.mmap(-1, 1 << 30, mmap.MAP_PRIVATE); time.sleep(0.3)", ""},
		"idle threads": {"for _ in range(600): threading.Thread(target=time.sleep, args=[0.5]).start()", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := &Group{limits: Limits{Memory: 64 * mb}}
			defer g.Close()
			out, err := run(t, g, "exec python3 -c '"+prelude+c.code+"'")
			if got := g.Hit(); got != c.want || (err == nil) != (c.want == "") {
				t.Errorf("hit %q: %v, %s", got, err, out)
			}
		})
	}
}

func TestLocate(t *testing.T) {
	const unified = "1 0 0:1 / /cg rw shared:9 - cgroup2 cgroup2 rw\n"
	for _, c := range []struct {
		membership, mounts string
		want               cgroup
		v2                 bool
	}{
		{"0::/a.service\n", unified, "/cg/a.service", true},
		{"0::/\n", unified, "/cg", true},
		{
			"4:cpu,memory:/box/a\n0::/\n", unified + "2 0 0:2 /box /mem rw - cgroup cgroup rw,cpu,memory\n", "/mem/a",
			false,
		},
		{"4:memory:/other\n", "2 0 0:2 /box /mem rw - cgroup cgroup rw,memory\n", "", false},
		{"", "", "", false},
	} {
		if got, v2 := locate("memory", c.membership, c.mounts); got != c.want || v2 != c.v2 {
			t.Errorf("%q: got %q, %v", c.membership, got, v2)
		}
	}
}

func TestDisk(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	data := make([]byte, 2*mb)
	_, _ = rand.Read(data)
	file := filepath.Join(dir, "sub", "file")
	if err := errors.Join(
		os.Mkdir(filepath.Dir(file), 0o755), os.WriteFile(file, data, 0o644), os.Link(file, file+"2"),
		os.WriteFile(filepath.Join(outside, "file"), data, 0o644), os.Symlink(outside, filepath.Join(dir, "link")),
	); err != nil {
		t.Fatal(err)
	}
	if OverDisk(t.Context(), 3*mb, dir) || OverDisk(t.Context(), 0, dir) {
		t.Error("a link was counted, or zero was taken as a limit")
	}
	if !WatchDisk(t.Context(), 3*mb, dir, outside) {
		t.Error("4 MB fit in 3")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if WatchDisk(ctx, 1, dir) {
		t.Error("measured after the command ended")
	}
}
