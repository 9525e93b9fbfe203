// Package testdiff compares the two versions of a change's test side by their tokens. It tells a refactoring,
// which follows the code, from an edit that can make a failing test pass. It runs nothing.
package testdiff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// maxFiles bounds the files that are read, of the test side and of the code.
const maxFiles = 300

// A Change is a pull request's two trees. A file that is too large reads as nil.
type Change struct {
	Before, After *lang.Tree
	Patch         []checks.Change
}

type comparer struct {
	Change
	checks.TestSide
	// product is what happened to the code's definitions, and helpers to those of the test side.
	product, helpers definitionChanges
	// renames holds the one new name that each old name may have.
	renames map[string]string
	pairs   []*filePair
}

// Compare reads the files of the test side, and the changed code beside them.
func Compare(change Change, files []checks.SideFile) checks.TestSide {
	c := &comparer{Change: change, renames: map[string]string{}}
	c.Files = slices.Clone(files)
	if len(files) == 0 {
		return c.TestSide
	}
	c.readProduct()
	c.readSide()
	c.compareTests()
	c.compareShared()
	for _, pair := range c.pairs {
		c.compareImports(pair)
		c.compareExamples(pair)
		c.markIsolated(pair)
	}
	slices.SortStableFunc(c.Edits, func(a, b checks.TestEdit) int {
		return cmp.Or(strings.Compare(cmp.Or(a.Path, a.OldPath), cmp.Or(b.Path, b.OldPath)), a.Line-b.Line)
	})
	return c.TestSide
}

func (c *comparer) sideFile(path string) *checks.SideFile {
	if i := slices.IndexFunc(c.Files, func(f checks.SideFile) bool { return f.Path == path }); i >= 0 {
		return &c.Files[i]
	}
	return nil
}

// readProduct also reads the guessed files, which may be product code.
func (c *comparer) readProduct() {
	var paths []string
	var before, after []*file
	for _, change := range c.Patch {
		side := c.sideFile(change.Path)
		isTestSide := side != nil && !side.Part && !side.Guessed
		if isTestSide || action.IsDocumentation(change.Path) || action.IsManifest(change.Path) || len(paths) == maxFiles {
			continue
		}
		paths = append(paths, change.Path)
		if ecosystem.OfSource(change.Path) != nil {
			before = append(before, parseProduct(change.Path, productText(c.Before, change.Path)))
			after = append(after, parseProduct(change.Path, productText(c.After, change.Path)))
		}
	}
	c.product = compareDefinitions(before, after)
	c.product.addPaths(c.Change, false)
	for _, path := range paths {
		old := productText(c.Before, path)
		current := productText(c.After, path)
		c.product.newWords.addMissing(current, old)
		c.product.lostWords.addMissing(old, current)
	}
}

// productText leaves out the tests that stand beside the code.
func productText(tree *lang.Tree, path string) []byte {
	content := tree.Read(".", path)
	if code, hasParts := ecosystem.WithTestSide(path, content, nil); hasParts {
		return code
	}
	return content
}

// readSide compares the data and the settings at once, and keeps the source files for their tests.
func (c *comparer) readSide() {
	successors := map[string]bool{}
	for _, change := range c.Patch {
		successors[change.RenamedTo] = c.sideFile(change.Path) != nil
	}
	var before, after []*file
	read := 0
	for _, change := range c.Patch {
		side := c.sideFile(change.Path)
		if side == nil || successors[change.Path] {
			continue
		}
		newPath := change.Path
		if change.RenamedTo != "" && c.sideFile(change.RenamedTo) != nil {
			newPath = change.RenamedTo
		}
		if read++; read > maxFiles || isUnreadable(c.Before, change.Path) || isUnreadable(c.After, newPath) {
			side.Unread = true
			continue
		}
		old, current := c.versions(*side, newPath)
		switch {
		case side.Role == checks.SideData:
			c.compareData(checks.EditExpectation, old, current)
		case side.Role == checks.SideChecker && side.Part:
			c.compareData(checks.EditSetting, old, current)
		case side.Role == checks.SideTests:
			pair := &filePair{old: parseTests(old), new: parseTests(current)}
			pair.old.pair = pair
			pair.new.pair = pair
			c.pairs = append(c.pairs, pair)
			before = append(before, pair.old)
			after = append(after, pair.new)
		default:
			c.compareSettings(old, current)
		}
	}
	c.helpers = compareDefinitions(before, after)
	c.helpers.addPaths(c.Change, true)
}

func isUnreadable(tree *lang.Tree, path string) bool {
	return tree.Has(".", path) && tree.Read(".", path) == nil
}

// A version is one side of a changed file. Its path is empty if there is no such file.
type version struct {
	path    string
	content []byte
}

// versions gives a file that holds code too with the head's code on both sides, so that only its test side differs.
func (c *comparer) versions(side checks.SideFile, newPath string) (old, current version) {
	if c.Before.Has(".", side.Path) {
		old = version{side.Path, c.Before.Read(".", side.Path)}
	}
	if c.After.Has(".", newPath) {
		current = version{newPath, c.After.Read(".", newPath)}
	}
	if side.Part {
		old.content, _ = ecosystem.WithTestSide(side.Path, current.content, old.content)
	}
	if side.Part && side.Role == checks.SideSettings {
		current.content, _ = ecosystem.WithTestSide(side.Path, current.content, current.content)
	}
	return old, current
}
