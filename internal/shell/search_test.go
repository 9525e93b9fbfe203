package shell

import (
	"strings"
	"testing"
)

func TestExpectNoMatchInBash(t *testing.T) {
	for script, wantPass := range map[string]bool{
		`grep -rn absent web`:                   true,
		`cd web && grep -r absent . | head -3`:  true,
		`pytest | grep absent | grep -v other`:  true,
		`pytest | grep line | grep -v line`:     true,
		`(grep -c absent pytest 2>&1)`:          true,
		`grep -n echo pytest`:                   false,
		`grep echo pytest | wc -l`:              false,
		`grep absent no-such-file`:              false,
		`(pytest; exit 3) | grep absent`:        false,
		`cd no-such-folder && grep -r absent .`: false,
	} {
		if output, ok := bash(t, Runnable(ExpectNoMatch(script)), "echo line"); ok != wantPass {
			t.Errorf("%s: passes: %v, with %q", script, ok, output)
		}
	}
	if output, _ := bash(t, ExpectNoMatch("grep line pytest"), "echo line"); !strings.Contains(output, FoundMatch) {
		t.Errorf("a match prints %q", output)
	}
	for _, script := range []string{`! grep a b`, `grep a b || true`, `test -z "$(grep a b)"`, `grep a b && make`} {
		if got := ExpectNoMatch(script); got != script {
			t.Errorf("%s: changed to %s", script, got)
		}
	}
}
