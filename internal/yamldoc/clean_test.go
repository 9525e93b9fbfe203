package yamldoc

import (
	"strings"
	"testing"
)

func TestNoBreakSpaceIsASpaceUnlessEscaped(t *testing.T) {
	root, fault := Parse([]byte("a:\n\u00a0\u00a0run:\u00a0go\u00a0test\nb: \"x\\u00a0y\""))
	if fault != nil {
		t.Fatal(fault)
	}
	if run, b := root.At("a", "run").Text, root.At("b").Text; run != "go test" || b != "x\u00a0y" {
		t.Errorf("got %q and %q", run, b)
	}
}

func TestPastedMarkupIsNamed(t *testing.T) {
	for source, want := range map[string]string{
		"```yaml\na: b\n```\n":      "line 1: starts with a Markdown fence",
		"a: b\n\x1b[32mc: d\x1b[0m": "line 2: holds a terminal colour code",
	} {
		if _, fault := Parse([]byte(source)); fault == nil || !strings.HasPrefix(fault.Error(), want) {
			t.Errorf("%q: got %v, want %q", source, fault, want)
		}
	}
}
