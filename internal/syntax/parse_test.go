package syntax

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/ecosystem"
)

func parsed(file, source string) (statements []string) {
	for _, item := range Parse([]byte(source), ecosystem.ScannerOf(file)([]byte(source))) {
		statements = append(statements, item.String())
	}
	return statements
}

func TestOnlyLayoutDiffers(t *testing.T) {
	for _, c := range []struct {
		file, a, b string
		same       bool
	}{
		{"a.js", "f('a', [1, 2]);", "f(\n  \"a\", // why\n  [1, 2,],\n)", true},
		{"a.js", "a\n  .b()\n  .c()", "a.b().c()", true},
		{"a.js", "f('a b')", "f('a  b')", false},
		{"a.py", "assert f(1) == 2\r\n", "assert (\n    f(1) == 2\n)\n", true},
		{"a.py", "def f():\n    'One.'\n", "def f():\n\t\"One.\"\n", true},
		{"a.py", "if a: b()\n", "if a:\n    b()\n", true},
		{"a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n", false},
		{"a.py", "x = (1,)\n", "x = 1\n", false},
		{"a.go", "if a { b(); c() }", "if a {\n\tb()\n\tc()\n}", true},
	} {
		a := strings.Join(parsed(c.file, c.a), "; ")
		b := strings.Join(parsed(c.file, c.b), "; ")
		if (a == b) != c.same {
			t.Errorf("%q reads as %q, and %q as %q", c.a, a, c.b, b)
		}
	}
}

func TestAnyTextKeepsItsWords(t *testing.T) {
	pieces := strings.Split("( ) [ ] { } , ; : = . \n \t if def => \\ é \xff", " ")
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var source strings.Builder
		for range random.IntN(200) {
			source.WriteString(pieces[random.IntN(len(pieces))] + []string{"", " ", " mark "}[random.IntN(3)])
		}
		for _, file := range []string{"a.py", "a.go"} {
			got := strings.Count(strings.Join(parsed(file, source.String()), " "), "mark")
			if want := strings.Count(source.String(), "mark"); got != want {
				t.Fatalf("%s: %d of %d words are left of %q", file, got, want, source.String())
			}
		}
	}
}
