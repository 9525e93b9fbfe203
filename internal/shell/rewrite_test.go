package shell

import "testing"

func TestRunnable(t *testing.T) {
	for script, want := range map[string]string{
		`npm test 2>&1 | head -20`:                  `npm test 2>&1`,
		`a |& tail -n 5 | nl | cut -c1-80 && b`:     `a && b`,
		`a | grep x | sed -n '1,5p'`:                `a | grep x`,
		`bash -c "a | tail -3"`:                     `bash -c 'a'`,
		`/home/agent/.venvs/x/bin/python -m pytest`: `python -m pytest`,
		`env A=1 ~/go/bin/staticcheck ./...`:        `env A=1 staticcheck ./...`,
		`npm run dev; npm test`:                     `:; npm test`,
	} {
		if got := Runnable(script); got != want {
			t.Errorf("%s: got %s, want %s", script, got, want)
		}
	}
	for _, script := range []string{
		`go test ./...`, `cd web && npm test`, `cd /tmp && a`, `cd /usr/src && a`, `x=$(a | tail -1)`, `a | tail -1 > f`, `(a | tail -1) | b`, `a | tee log`,
		`x=$(sh -c 'a | tail -1')`, `yes | head -1`, `/usr/bin/python x.py`, `a | grep x`, `npm start & a`, `"unclosed`, "cat <<X | tail -1\na\nX",
	} {
		if got := Runnable(script); got != script {
			t.Errorf("%s: changed to %s", script, got)
		}
	}
}

func TestRunnableInBash(t *testing.T) {
	for _, c := range []struct {
		script, output string
		ok             bool
	}{
		{`pytest | grep -q 1`, "", true},
		{`pytest | grep -q x`, "", false},
		{`pytest | head -2 | grep 2`, "2", true},
		{`x=$(pytest | head -1); echo $x`, "1", true},
		{`(pytest; exit 1) | grep -q 1`, "", false},
		{`sh -c 'false | head'`, "", false},
		{`cd /home/user/repo && pwd`, "ROOT", true},
		{`cd /workspace/shop/web && pwd`, "ROOT/web", true},
		{`cd ~/src/x; pwd`, "ROOT", true},
	} {
		if output, ok := bash(t, Runnable(c.script), "seq 200000"); output != c.output || ok != c.ok {
			t.Errorf("%s: got %q, %v", c.script, output, ok)
		}
	}
}
