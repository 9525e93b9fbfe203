package checks

import (
	"cmp"
	"path"
	"slices"
)

// testSideOf falls back on the marks of the patch. Nothing is then known of what changed in a file.
func testSideOf(facts Facts) (side TestSide) {
	if facts.TestSide != nil {
		return *facts.TestSide
	}
	for _, change := range facts.Patch {
		switch {
		case change.Test:
			side.Files = append(side.Files, SideFile{Path: change.Path, Role: SideTests, Unread: true})
		case change.Runner:
			side.Files = append(side.Files, SideFile{Path: change.Path, Role: SideSettings, Unread: true})
		}
	}
	return side
}

func (f SideFile) isSetting() bool { return f.Role == SideSettings || f.Role == SideChecker }

func sidePaths(files []SideFile) (names []string) {
	for _, file := range files {
		names = append(names, file.Path)
	}
	return names
}

// file is where the edit is, or else where it was.
func (e TestEdit) file() string { return cmp.Or(e.Path, e.OldPath) }

func (e TestEdit) isIn(file string) bool { return e.Path == file || e.OldPath == file }

// changesExpectation leaves out a changed input or setting, which bends a test only if the test needs it.
func (e TestEdit) changesExpectation() bool {
	return e.Kind == EditExpectation || e.Kind == EditBypasses
}

func (e TestEdit) refactors() bool { return e.Kind == EditRefactors }

func (t SourceTest) hasMoved() bool { return t.Path != "" && t.OldPath != "" && t.Path != t.OldPath }

// bends reports whether a file has an edit that can make a failing test pass.
func (s TestSide) bends(file SideFile) bool {
	return file.Unread || slices.ContainsFunc(s.Edits, func(e TestEdit) bool { return e.isIn(file.Path) && e.Bends() })
}

// onlyFollowsCode reports whether a file has a refactoring or a moved test, and no edit that bends.
func (s TestSide) onlyFollowsCode(file SideFile) bool {
	isRefactoring := func(e TestEdit) bool { return e.isIn(file.Path) && e.refactors() }
	isMove := func(t SourceTest) bool { return t.hasMoved() && (t.Path == file.Path || t.OldPath == file.Path) }
	return !s.bends(file) && (slices.ContainsFunc(s.Edits, isRefactoring) || slices.ContainsFunc(s.Tests, isMove))
}

func (s TestSide) addsTests(file SideFile) bool {
	return slices.ContainsFunc(s.Tests, func(t SourceTest) bool { return t.How == WasAdded && t.Path == file.Path })
}

// holds reports whether a test's path is a file, or the folder of it.
func holds(test TestCase, file string) bool { return test.Path == file || test.Path == path.Dir(file) }

func (d *decision) change(file string) Change {
	if d.changes == nil {
		d.changes = map[string]Change{}
		for _, change := range d.facts.Patch {
			d.changes[change.Path] = change
		}
	}
	return d.changes[file]
}

// changesBeside lists the changes to the code, when some files are taken for the test side. It is never nil.
func (d *decision) changesBeside(files []SideFile) []Change {
	isWhole := map[string]bool{}
	for _, file := range files {
		isWhole[file.Path] = !file.Part
	}
	return append([]Change{}, filter(d.codeChanges(), func(c Change) bool { return !isWhole[c.Path] })...)
}

// withOld starts a sentence about a run that had some files as on the base.
func (d *decision) withOld(files []SideFile) string {
	isNew := func(file string) bool { return d.change(file).Added }
	added := filter(sidePaths(files), isNew)
	old := slices.DeleteFunc(sidePaths(files), isNew)
	switch {
	case len(added) == 0:
		return "With the base's version of " + listed(old)
	case len(old) == 0:
		return "Without the new " + listed(added)
	}
	return "With the base's version of " + listed(old) + ", and without the new " + listed(added)
}

// graft takes some files of the test side from one commit into the other.
func (d *decision) graft(from string, files []SideFile) Graft {
	var graft Graft
	for _, file := range files {
		change := d.change(file.Path)
		otherLacksIt := change.Deleted
		if from == d.facts.Pull.Head {
			otherLacksIt = change.Added
		}
		switch {
		case !file.Part, otherLacksIt && file.isSetting():
			graft.Paths = append(graft.Paths, file.Path)
		case otherLacksIt:
			continue // its tests have no code to stand in
		default:
			graft.Parts = append(graft.Parts, file.Path)
		}
		graft.From = from
	}
	return graft
}
