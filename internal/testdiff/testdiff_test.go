package testdiff

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/testrun"
	"github.com/handoff-gate/handoff/internal/testside"
)

type files map[string]string

func (f files) tree(save func(string) string) *lang.Tree {
	return lang.NewTree(slices.Sorted(maps.Keys(f)), func(name string) []byte { return []byte(save(f[name])) })
}

func asOnWindows(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }

// compareAfter applies the lines of a case, which testdata/README.md describes.
func compareAfter(t *testing.T, before files, save func(string) string, lines ...string) checks.TestSide {
	after := maps.Clone(before)
	renames := map[string]string{}
	for _, line := range lines {
		words := strings.Fields(line)
		switch words[0] {
		case "move":
			after[words[2]] = after[words[1]]
			renames[words[1]] = words[2]
			delete(after, words[1])
		case "delete":
			delete(after, words[1])
		default:
			name, edit, _ := strings.Cut(strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(line), ":")
			old, text, _ := strings.Cut(edit, " =>")
			old = strings.TrimPrefix(old, " ")
			text = strings.TrimPrefix(text, " ")
			if !strings.Contains(after[name], old) {
				t.Fatalf("%s lacks %q", name, old)
			}
			if old == "" {
				after[name] += text + "\n"
			} else {
				after[name] = strings.ReplaceAll(after[name], old, text)
			}
		}
	}
	both := maps.Clone(before)
	maps.Copy(both, after)
	change := Change{Before: before.tree(save), After: after.tree(save)}
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if before[name] != after[name] {
			change.Patch = append(change.Patch, checks.Change{
				Path: name, Added: before[name] == "", Deleted: after[name] == "", RenamedTo: renames[name],
				Test: testrun.RoleOf(name) == testrun.Test,
			})
		}
	}
	return Compare(change, testside.Find(testside.Change{
		Before: change.Before, After: change.After, Patch: change.Patch, Search: func(bool, string) []string { return nil },
	}))
}

func describe(side checks.TestSide) string {
	var found []string
	for _, edit := range side.Edits {
		if edit.Bends() {
			found = lang.AppendNew(found, strings.TrimSuffix(string(edit.Kind)+" in "+edit.Test, " in "))
		}
	}
	if slices.ContainsFunc(side.Edits, func(e checks.TestEdit) bool { return e.Kind == checks.EditRefactors }) {
		found = append(found, "refactoring")
	}
	for _, test := range side.Tests {
		if test.WithCode {
			found = append(found, test.OldTitle+" went with its code")
		}
	}
	return cmp.Or(strings.Join(found, "; "), "nothing")
}

func TestEdits(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		project := files{}
		for _, file := range archive.Files {
			project[file.Name] = string(file.Data)
		}
		for paragraph := range strings.SplitSeq(strings.TrimSpace(string(archive.Comment)), "\n\n") {
			lines := strings.Split(paragraph, "\n")
			t.Run(filepath.Base(name)+"/"+strings.TrimPrefix(lines[0], "# "), func(t *testing.T) {
				for _, save := range []func(string) string{strings.Clone, asOnWindows} {
					side := compareAfter(t, project, save, lines[1:len(lines)-1]...)
					if got := "want " + describe(side); got != lines[len(lines)-1] {
						t.Errorf("with the line end %q, it would %s\n%+v", save("\n"), got, side.Edits)
					}
				}
			})
		}
	}
}

func TestAnEditShowsItsStatementAtItsLine(t *testing.T) {
	project := files{"test_a.py": "def test_a():\n    assert f(\n        1,\n    ) == 2\n"}
	edits := compareAfter(t, project, strings.Clone, "test_a.py: == 2 => == 3").Edits
	if len(edits) != 1 || edits[0].Line != 4 || edits[0].Old != "assert f(\n    1,\n) == 2" || !strings.HasSuffix(edits[0].New, "== 3") {
		t.Errorf("got %+v", edits)
	}
}

func TestIsolation(t *testing.T) {
	project := files{"test_a.py": "import vat\ndef test_a():\n    assert vat.of(1) == 2\n"}
	for edit, want := range map[string]bool{
		"test_a.py: == 2 => == 3": true,
		`test_a.py: => def test_b():\n    n = vat.of(2)\n    assert n == 4`: true,
		`test_a.py: => def test_b():\n    vat.RATE = 2`:                     false,
		`test_a.py: => def test_b():\n    vat.configure(2)`:                 false,
		`test_a.py: => vat.configure(2)`:                                    false,
		`test_a.py: => READY = vat.configure(2)`:                            false,
	} {
		if got := compareAfter(t, project, strings.Clone, edit).Files[0].Isolated; got != want {
			t.Errorf("after %q, isolated is %t", edit, got)
		}
	}
}

func TestRenamesMakeNoOtherEdit(t *testing.T) {
	const old = "from vat import vat\ndef test_a():\n    got = vat(1)\n    assert got == 2\n"
	project := files{"vat.py": "def vat(x):\n    return x\n", "test_a.py": old}
	side := compareAfter(t, project, strings.Clone, "vat.py: vat( => gross(",
		"test_a.py: import vat => import gross", "test_a.py: vat( => gross(", "test_a.py: got => n", "test_a.py: 2 => 3")
	slices.SortFunc(side.Renames, func(a, b checks.Replacement) int { return b.Start - a.Start })
	got := old
	for _, r := range side.Renames {
		got = got[:r.Start] + r.Text + got[r.End:]
	}
	if got != "from vat import gross\ndef test_a():\n    got = gross(1)\n    assert got == 2\n" {
		t.Errorf("got %q", got)
	}
}
