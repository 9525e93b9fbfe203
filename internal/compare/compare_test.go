package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/statement"
	"github.com/handoff-gate/handoff/internal/testdiff"
	"github.com/handoff-gate/handoff/internal/testside"
)

type files map[string]string

func (f files) tree() *lang.Tree {
	return lang.NewTree(slices.Sorted(maps.Keys(f)), func(name string) []byte { return []byte(f[name]) })
}

// compared applies edits to a tree. An empty text deletes a file.
func compared(class statement.Class, before, edits files) checks.Comparison {
	after := maps.Clone(before)
	var patch []checks.Change
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		after[name] = edits[name]
		if edits[name] == "" {
			delete(after, name)
		}
		patch = append(patch, checks.Change{
			Path: name, Added: before[name] == "", Deleted: edits[name] == "", Test: ecosystem.IsTestFile(name),
		})
	}
	about := statement.Statement{Kind: statement.Unchanged, Subjects: []statement.Subject{{Class: class}}}
	noUsers := func(bool, string) []string { return nil }
	found := testside.Find(testside.Change{Before: before.tree(), After: after.tree(), Patch: patch, Search: noUsers})
	side := testdiff.Compare(testdiff.Change{Before: before.tree(), After: after.tree(), Patch: patch}, found)
	return Change{Before: before.tree(), After: after.tree(), Patch: patch, Side: side}.For([]statement.Statement{about})
}

type example struct {
	before, edits files
	want          string
}

func checkExamples(t *testing.T, class statement.Class, examples map[string]example) {
	for name, e := range examples {
		c := compared(class, e.before, e.edits)
		var got []string
		for _, d := range slices.Concat(c.Tests, c.Dependencies, c.API) {
			got = append(got, fmt.Sprint(d.How, " ", d.Name))
		}
		for _, file := range c.Unread {
			got = append(got, "unread "+file)
		}
		if strings.Join(got, "; ") != e.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestTests(t *testing.T) {
	const (
		add = "def test_add():\n    assert add(1, 2) == 3\n"
		tax = "def test_tax():\n    cart = Cart(items)\n    assert cart.tax() > 0\n"
	)
	both := files{"test_a.py": add + tax}
	checkExamples(t, statement.Tests, map[string]example{
		"removed":   {both, files{"test_a.py": add}, "removed test_tax"},
		"moved":     {both, files{"test_a.py": add, "test_b.py": tax}, ""},
		"renamed":   {both, files{"test_a.py": add + strings.Replace(tax, "test_tax", "test_vat", 1)}, "renamed test_vat"},
		"skipped":   {both, files{"test_a.py": add + "@pytest.mark.skip\n" + tax}, "skipped test_tax"},
		"changed":   {both, files{"test_a.py": add + strings.Replace(tax, ">", ">=", 1)}, "changed test_tax"},
		"commented": {both, files{"test_a.py": add + "# def test_tax():\n#     pass\n"}, "removed test_tax"},
		"swapped":   {files{"test_a.py": tax}, files{"test_a.py": add}, "removed test_tax; added test_add"},
		"Go tag": {
			files{"a_test.go": "package a\nfunc TestA(t *testing.T) {}\n"},
			files{"a_test.go": "//go:build ignore\n\npackage a\nfunc TestA(t *testing.T) {}\n"},
			"skipped TestA",
		},
		"Go skip": {
			files{"a_test.go": "package a\nfunc TestA(t *testing.T) {\n\tcheck(t)\n}\n"},
			files{"a_test.go": "package a\nfunc TestA(t *testing.T) {\n\tt.Skip()\n\tcheck(t)\n}\n"},
			"skipped TestA",
		},
	})
}

func TestDependencies(t *testing.T) {
	const one = `{"dependencies": {"a": "1"}}`
	checkExamples(t, statement.Dependencies, map[string]example{
		"script":   {files{"package.json": one}, files{"package.json": `{"scripts": {"b": "c"}, "dependencies": {"a": "1"}}`}, ""},
		"upgraded": {files{"package.json": one}, files{"package.json": `{"dependencies": {"a": "2"}}`}, "changed a"},
		"moved":    {files{"package.json": one}, files{"package.json": "{}", "web/package.json": one}, ""},
		"indirect": {files{"go.mod": "module m\n"}, files{"go.mod": "module m\nrequire x.test/a v1.0.0 // indirect\n"}, "changed x.test/a"},
		"Python":   {files{"requirements.txt": "a==1\n"}, files{"requirements.txt": "# pins\na==1\nb>=2\n"}, "added b"},
		"Rust":     {files{"Cargo.toml": "[dependencies]\na = '1'\n"}, files{"Cargo.toml": "[dependencies]\n"}, "removed a"},
		"unknown":  {files{"composer.json": "{}"}, files{"composer.json": `{"require": {"a/b": "1"}}`}, "unread composer.json"},
	})
}

func TestPublicAPI(t *testing.T) {
	const sum = "package calc\nfunc Sum(a, b int) int { return a + b }\n"
	calc := files{"calc/a.go": sum}
	entry := files{
		"package.json": `{"main": "index.js"}`,
		"index.js":     "export * from './a.js'\n",
		"a.js":         "export function sum(a, b) {}\n",
		"private.js":   "export const size = 1\n",
	}
	module := files{"shop/__init__.py": "\n", "shop/cart.py": "def total(items): pass\ndef _round(n): pass\n"}
	checkExamples(t, statement.PublicAPI, map[string]example{
		"Go moved":         {calc, files{"calc/a.go": "", "calc/b.go": sum}, ""},
		"Go parameter":     {calc, files{"calc/a.go": strings.Replace(sum, "b int", "b int64", 1)}, "changed calc.Sum"},
		"Go internal":      {files{"internal/calc/a.go": sum}, files{"internal/calc/a.go": "package calc\n"}, ""},
		"Node private":     {entry, files{"private.js": "export const limit = 1\n"}, ""},
		"Node reexported":  {entry, files{"a.js": "function sum(a, b) {}\n"}, "removed sum"},
		"Python private":   {module, files{"shop/cart.py": "def total(items): pass\n"}, ""},
		"Python removed":   {module, files{"shop/cart.py": "def _round(n): pass\n"}, "removed shop.cart.total"},
		"Node enum":        {files{"a.ts": "export enum E { A, B }\n"}, files{"a.ts": "export enum E { A }\n"}, "changed E in a"},
		"Node union":       {files{"a.ts": "export type M = 'a' | 'b'\n"}, files{"a.ts": "export type M = 'a'\n"}, "changed M in a"},
		"Node method":      {files{"a.ts": "export class C {\n  run(a) { f(a) }\n}\n"}, files{"a.ts": "export class C {\n  run() {}\n}\n"}, "changed C in a"},
		"Node body":        {files{"a.ts": "export class C {\n  run(a) { f(a) }\n}\n"}, files{"a.ts": "export class C {\n  run(b) { g(b, 1) }\n}\n"}, ""},
		"Node result":      {files{"a.ts": "export function f(): A {}\n"}, files{"a.ts": "export function f(): B {}\n"}, "changed f in a"},
		"Node typed":       {files{"a.ts": "export function f() {}\n"}, files{"a.ts": "export function f(): B {}\n"}, ""},
		"Node entry":       {entry, files{"package.json": `{"main": "private.js"}`}, "added size; removed sum"},
		"Node entry moved": {entry, files{"package.json": `{"main": "a.js"}`, "index.js": ""}, ""},
		"Python async":     {module, files{"shop/cart.py": "async def total(items): pass\n"}, "changed shop.cart.total"},
		"Python moved":     {module, files{"shop/cart.py": "from ._sum import total, other\n", "shop/_sum.py": "def total(items): pass\n"}, ""},
		"Rust":             {files{"src/lib.rs": "pub fn a() {}\n"}, files{"src/lib.rs": "\n"}, "unread src/lib.rs"},
	})
}

func TestAChangeCannotCallAFileGenerated(t *testing.T) {
	const header = "// Code generated by a tool. DO NOT EDIT.\n"
	before := files{"a.go": "package a\n", "b.go": header + "package a\n"}
	edits := files{"a.go": header + "package b\n", "b.go": header + "package b\n"}
	if got := compared(statement.Code, before, edits).Generated; !slices.Equal(got, []string{"b.go"}) {
		t.Errorf("the generated files are %q", got)
	}
}

func TestCommentsOnly(t *testing.T) {
	before := files{"a.go": "var a = 1\n", "b.go": `var b = "//x"`, "c.py": "if a:\n    b()\n    c()\n"}
	edits := files{"a.go": "// The size.\nvar a = 1\n", "b.go": `var b = "//y"`, "c.py": "if a:\n    b()\nc()\n"}
	if got := compared(statement.Documentation, before, edits).CommentsOnly; !slices.Equal(got, []string{"a.go"}) {
		t.Errorf("only comments changed in %q", got)
	}
}

func TestHelpersAndFixturesAreNoTests(t *testing.T) {
	got := TestFiles([]string{"tests/test_a.py", "tests/util.py", "tests/fixtures_big/a.js", "shop/cart.py"})
	if len(got) != 1 || got[0].Path != "tests/test_a.py" {
		t.Errorf("the tests are %+v", got)
	}
}
