package mcp

import (
	"strings"
	"testing"
)

func TestInputsBecomeArguments(t *testing.T) {
	for want, input := range map[string]interface{ call() call }{
		"draft --base=main --run=a --run=-b --post=true --pr=1000000": draftInput{
			Base: "main", Run: []string{"a", "", "-b"}, Post: true, PR: 1e6, Dir: "shop",
		},
		"verify --json --pr=7 -- -": verifyInput{Base: "main", PR: 7.0, Handoff: "text", Dir: "shop"},
		"verify --json --base=main --no-sandbox=true -- a.md -": verifyInput{
			Base: "main", Handoff: "text", Files: []string{"a.md"}, NoSandbox: true, Dir: "shop",
		},
		"resume --page=2 --sha256=ab": resumeInput{PR: "", Page: 2, SHA256: "ab", Dir: "shop"},
		"resume -- acme/shop#7":       resumeInput{PR: "acme/shop#7", Dir: "shop"},
		"resume -- ./42":              resumeInput{File: "42", Dir: "shop"},
		"resume -- /plans/a.md":       resumeInput{File: "/plans/a.md", Dir: "shop"},
	} {
		if got := input.call(); strings.Join(got.args, " ") != want || got.dir != "shop" {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}
