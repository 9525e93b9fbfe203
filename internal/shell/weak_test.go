package shell

import "testing"

func TestDiffCheckComparesWithTheBase(t *testing.T) {
	for script, want := range map[string]string{
		"git diff --check":                    "git diff --check abc",
		"git --no-pager diff --check -- src":  "git --no-pager diff --check abc -- src",
		"git diff --cached --check && make":   "git diff  --check abc && make",
		"git diff --check HEAD":               "git diff --check abc ",
		"git diff --check origin/main...HEAD": "git diff --check origin/main...HEAD",
		"git diff HEAD~2 --check":             "git diff HEAD~2 --check",
		"prettier --check .":                  "prettier --check .",
		"echo 'git diff --check'":             "echo 'git diff --check'",
	} {
		if got := AgainstBase(script, "abc"); got != want {
			t.Errorf("%s became %q", script, got)
		}
	}
}

func TestCommandsThatSayLittle(t *testing.T) {
	for _, c := range []struct {
		is      func(string) bool
		yes, no []string
	}{
		{
			OnlyChecksDiff,
			[]string{"git diff --check", "git diff --check && git status", "cd web && git show --check"},
			[]string{"git diff --check && go test ./...", "prettier --check .", "git diff"},
		},
		{
			OnlyTestsPaths,
			[]string{"test -f a.go", "[ -d web ] && echo ok"},
			[]string{"test -f a.go && go test ./...", "make test"},
		},
		{
			Installs,
			[]string{"npm ci", "yarn --immutable", "uv sync --locked", "go mod download"},
			[]string{"npm ci && npm test", "git fetch", "npm test"},
		},
	} {
		for _, script := range c.yes {
			if !c.is(script) {
				t.Errorf("%q is not recognised", script)
			}
		}
		for _, script := range c.no {
			if c.is(script) {
				t.Errorf("%q is wrongly recognised", script)
			}
		}
	}
}
