package testside

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

type files map[string]string

func (f files) tree() *lang.Tree {
	return lang.NewTree(slices.Sorted(maps.Keys(f)), func(name string) []byte { return []byte(f[name]) })
}

func changed(before, edits files) Change {
	after := maps.Clone(before)
	maps.Copy(after, edits)
	change := Change{Before: before.tree(), After: after.tree()}
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		change.Patch = append(change.Patch, checks.Change{Path: name, Added: before[name] == ""})
	}
	change.Search = func(onBase bool, text string) []string {
		tree := map[bool]files{true: before, false: after}[onBase]
		lacksText := func(name string) bool { return !strings.Contains(tree[name], text) }
		return slices.DeleteFunc(slices.Sorted(maps.Keys(tree)), lacksText)
	}
	return change
}

func TestFind(t *testing.T) {
	const inline = "pub fn one() -> u8 { 1 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() { assert!(true) }\n}\n"
	base := files{
		"tests/test_a.py": "import vat, same, testutil\nopen('cases.json'); open('rates.json'); open('pages/home.html')\n",
		"vat.py":          "def vat(x):\n    return load('rates.json', 'pages')\n",
		"same.py":         "def same(a, b):\n    assert a == b\n",
		"testutil.py":     "import fakes\ndef make():\n    return 1\n",
		"fakes.py":        "def fake():\n    return 1\n",
		"tests/b.sh":      "bin/shop 'prices.csv'", "bin/shop": "#!/bin/sh\n", "prices.csv": "1",
		"eslint.config.js": "require('./tools/rules')", "tools/rules.js": "module.exports = {a: 2}",
		"cases.json": "[]", "rates.json": "[]", "pages/home.html": "<p>", "unused.json": "[]",
		"package.json": `{"scripts": {"test": "jest"}, "dependencies": {"a": "1"}}`,
		"src/lib.rs":   inline, "ruff.toml": "select = []",
	}
	for _, c := range [][3]string{
		{"tests/test_a.py", "pass", "tests"},
		{"same.py", "def same(a, b): pass", "tests guessed"},
		{"testutil.py", "pass", "tests guessed"},
		{"fakes.py", "pass", "tests guessed"},
		{"cases.json", "[1]", "data"},
		{"prices.csv", "2", "data guessed"},
		{"tools/rules.js", "module.exports = {a: 0}", "checker guessed"},
		{"vat.py", "# ruff: noqa\n" + base["vat.py"], "checker part"},
		{"ruff.toml", "select = [1]", "checker"},
		{"package.json", `{"scripts": {"test": "true"}, "dependencies": {"a": "1"}}`, "settings part"},
		{"src/lib.rs", strings.Replace(inline, "true", "false", 1), "tests part"},
		// The product, though only tests may import it.
		{"vat.py", "def vat(x):\n    return 1\n", ""},
		{"rates.json", "[1]", ""},
		{"bin/shop", "#!/bin/sh\nfalse", ""},
		{"pages/home.html", "<b>", ""},
		{"unused.json", "[1]", ""},
		{"package.json", `{"scripts": {"test": "jest"}, "dependencies": {"a": "2"}}`, ""},
		{"src/lib.rs", strings.Replace(inline, "{ 1 }", "{ 2 }", 1), ""},
	} {
		got := ""
		for _, file := range Find(changed(base, files{c[0]: c[1]})) {
			got += string(file.Role) + map[bool]string{true: " guessed"}[file.Guessed] + map[bool]string{true: " part"}[file.Part]
		}
		if got != c[2] {
			t.Errorf("%s as %q is %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestUnrelated(t *testing.T) {
	base := files{"test_a.py": "from cart import total\n", "cart.py": "import vat\n", "vat.py": "a", "mail.py": "a"}
	change := changed(base, files{"vat.py": "b", "mail.py": "b"})
	bent := func(file string) checks.TestSide {
		return checks.TestSide{Edits: []checks.TestEdit{{Kind: checks.EditExpectation, Path: file}}}
	}
	if got := Unrelated(change, bent("test_a.py")); !slices.Equal(got, []string{"mail.py"}) {
		t.Errorf("got %q", got)
	}
	if got := Unrelated(change, bent("cases.json")); got != nil {
		t.Errorf("any code may be under a data file, but got %q", got)
	}
}

func TestAddsExit(t *testing.T) {
	base := files{"a.sh": "f || exit 1\n"}
	for text, want := range map[string]bool{"g || exit 2\n": false, "exit 0\nf || exit 1\n": true} {
		if got := AddsExit(changed(base, files{"a.sh": text})); got != want {
			t.Errorf("with %q, it is %t", text, got)
		}
	}
}
