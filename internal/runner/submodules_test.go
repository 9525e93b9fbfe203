package runner_test

import (
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/runner"
)

func TestLocalSubmodules(t *testing.T) {
	t.Parallel()
	repository := func(changes ...func(*testing.T, string)) string {
		dir := t.TempDir()
		runGit(t, dir, "init", "--initial-branch=main")
		for _, apply := range changes {
			apply(t, dir)
		}
		return dir
	}
	submodule := func(args ...string) func(*testing.T, string) {
		return gitEdit(append([]string{"-c", "protocol.file.allow=always", "submodule"}, args...)...)
	}
	inner := repository(add("value", "pinned\n"), commit)
	lib := repository(submodule("add", inner, "inner"), commit)
	dir := repository(submodule("add", "--name", "named", lib, "lib"), submodule("update", "--init", "--recursive"), commit,
		gitEdit("switch", "--create", "fix"), add("flag", "on\n"), commit, add("lib/inner/value", "uncommitted\n"))
	verdict := func(dir string) checks.Verdict {
		handoffs := []gather.Text{{Body: ran("grep -qx pinned lib/inner/value")}}
		verdict, err := newRunner(t, runner.Options{}).Verify(t.Context(), gather.Local{Dir: dir, Base: "origin/main", Handoffs: handoffs})
		must(t, err)
		return verdict
	}
	runGit(t, dir, "update-ref", "refs/remotes/origin/main", "main")
	if got := verdict(dir); got.Outcome != checks.Pass {
		t.Errorf("checked out: %+v", got.Findings)
	}
	submodule("deinit", "--force", "--all")(t, dir)
	if got := verdict(dir); got.Outcome != checks.Pass {
		t.Errorf("only in .git/modules: %+v", got.Findings)
	}
	clone := t.TempDir()
	runGit(t, clone, "clone", dir, ".")
	if f := verdict(clone).Findings; len(f) != 1 || f[0].Code != "could_not_verify" || !strings.Contains(f[0].Message, "lib: this repository lacks") {
		t.Errorf("never fetched: %+v", f)
	}
}
