package comments

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// numbered repeats a piece up to a size, with a new number each time.
func numbered(piece string, size int) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		text.WriteString(strings.ReplaceAll(piece, "#", fmt.Sprint(i)))
	}
	return text.String()
}

func TestPaddingHidesNoResultOrRule(t *testing.T) {
	const said = "No tests were removed.\n\n## Testing\n- `make test` passed\n- `make lint` failed\n\n" +
		"The e2e tests pass on Windows.\n\n## Forbidden\n- merge\n\n## Notes\n"
	want, err := Read(said)
	if err != nil || len(want.Verification) != 2 || len(want.Claims) != 1 || len(want.Statements) != 1 {
		t.Fatalf("alone, it is %+v, %v", want, err)
	}
	for name, piece := range map[string]string{
		"paragraphs":    "The cache keeps record # for later.\n\n",
		"one paragraph": "The cache keeps record # for later. ",
		"a list":        "- record number #\n",
		"one line":      "A request can fail at any time. ",
	} {
		padding := numbered(piece, maxWholeBytes/2+1)
		got, err := Read(padding + "\n\n" + said + padding)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("among %s: got %+v, %v; want %+v", name, got, err, want)
		}
	}
}

func TestSkimmingKeepsWhatRealTextsClaim(t *testing.T) {
	padding := "<!-- " + strings.Repeat("x", maxWholeBytes) + " -->\n\n"
	for name, text := range textsIn(t, "testdata/texts") {
		want, _ := Read(text)
		got, err := Read(padding + text)
		if want == nil || got == nil {
			if got != want || err != nil {
				t.Errorf("%s: got %+v, %v; want %+v", name, got, err, want)
			}
			continue
		}
		binding := func(h *Handoff) []any { return []any{h.Verification, h.Claims, h.Statements, h.Authority, h.Blockers} }
		if !reflect.DeepEqual(binding(got), binding(want)) {
			t.Errorf("%s: got %+v; want %+v", name, binding(got), binding(want))
		}
	}
}

func TestTooMuchToReadIsInvalid(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"claims":   {numbered("The tests of part # pass. ", maxWholeBytes+1), "too many results and rules"},
		"commands": {"```\n" + numbered("$ ls dir#\n", 10_000) + "```\n", "too many results and rules"},
		"lines":    {strings.Repeat("a\n", maxLines+1), "too many lines"},
		"lists":    {strings.Repeat("- - - - a\n", maxLines/4), "too many lines"},
	} {
		if h, err := Read(c.text); h != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
	text := fenced("brief: own") + numbered("The tests of part # pass. ", maxWholeBytes+1)
	if h, err := Read(text); err != nil || h.Brief != "own" {
		t.Errorf("beside a block: got %+v, %v", h, err)
	}
}
