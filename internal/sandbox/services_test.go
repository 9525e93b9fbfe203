package sandbox

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestBuiltInServicesKeepTheirData(t *testing.T) {
	for _, c := range []struct{ name, client, write, read string }{
		{"postgres", "psql", "psql -qc 'create unlogged table t as select 42'", "psql -Atc 'table t'"},
		{"redis", "redis-cli", "redis-cli set t 42", "redis-cli get t"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if _, err := exec.LookPath(c.client); err != nil {
				t.Skipf("%s is not installed", c.name)
			}
			w := open(t, newSandbox(t, Options{}), Spec{Services: []Service{{Name: c.name}}})
			pass(t, w, c.write)
			if got := pass(t, w, c.read); got != "42\n" {
				t.Errorf("got %q", got)
			}
		})
	}
}

// tmpListing is what `ls /tmp` prints with these files in it. A toolchain under /tmp shows there too.
func tmpListing(s *Sandbox, names ...string) string {
	for _, m := range s.tools.mounts {
		if rest, found := strings.CutPrefix(m.dest, "/tmp/"); found && !strings.HasPrefix(rest, ".") {
			folder, _, _ := strings.Cut(rest, "/")
			names = append(names, folder)
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), "\n") + "\n"
}

func TestServices(t *testing.T) {
	s := newSandbox(t, Options{})
	good := Service{Name: "queue", Run: "echo noise; touch /tmp/up; exec sleep 600",
		Ready: "echo noise; test -e /tmp/up"}
	daemon := Service{Name: "daemon", Run: "touch /tmp/too &", Ready: "test -e /tmp/too"}
	w := open(t, s, Spec{Services: []Service{good, daemon}})
	got, err := w.Run(t.Context(),
		Command{Proxy: echoProxy(t), Script: askProxy + "LC_ALL=C ls /tmp; test ! -e /proc/1/fd/5; exit 3"})
	if err != nil || got.ExitCode != 3 || got.Unready != "" ||
		got.Output != "http://packages.test/a\n"+tmpListing(s, "too", "up") {
		t.Errorf("got %+v, %v", got, err)
	}

	bad := Service{Name: "search", Run: "echo no index; exit 4", Ready: "false"}
	got, err = open(t, s, Spec{Services: []Service{good, bad}}).Run(t.Context(), Command{Script: "echo ran"})
	if err != nil || got.ExitCode == 0 || got.Output != "" || got.Unready != "search ended with status 4\nno index" {
		t.Errorf("got %+v, %v", got, err)
	}
	onHost := open(t, newSandbox(t, Options{Unconfined: true}), Spec{Services: []Service{good}})
	got, err = onHost.Run(t.Context(), Command{Script: "true"})
	if err != nil || got.ExitCode == 0 || !strings.Contains(got.Unready, "need the sandbox") {
		t.Errorf("unconfined: got %+v, %v", got, err)
	}
	if _, err := s.Open(t.Context(), Spec{Tree: t.TempDir(), Services: []Service{{Name: "mysql"}}}); err == nil {
		t.Error("a service with nothing to run was accepted")
	}
}
