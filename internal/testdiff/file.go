package testdiff

import (
	"slices"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/syntax"
)

// A filePair is a file of the test side on the base and at the head, perhaps under another name.
type filePair struct{ old, new *file }

// A file is one version of a source file, taken apart.
type file struct {
	version
	pair    *filePair
	tests   []*unit
	shared  []*unit
	imports []syntax.Item
	// words are the names in all of it.
	words      wordSet
	isIndented bool
	// allLines and origins are filled in when they are first needed.
	allLines []string
	origins  map[string]origin
}

// A unit is a test, or a statement outside the tests. Its decorators come first, in a block.
type unit struct {
	syntax.Item
	file *file
	// test is zero for a shared unit.
	test lang.DeclaredTest
	// scope holds the tests of the group or the file that a shared unit stands in.
	scope []*unit
	// group holds the headings of the groups around it.
	group string
	// isGroup is set for the heading of a group of tests, without what it holds.
	isGroup bool
	// match is the same unit on the other side.
	match *unit
}

func parse(v version) ([]syntax.Item, lang.Code) {
	scan := ecosystem.ScannerOf(v.path)
	if scan == nil {
		scan = lang.SlashComments.Scan
	}
	code := scan(v.content)
	return syntax.Parse(v.content, code), code
}

func parseProduct(path string, content []byte) *file {
	f := &file{version: version{path, content}}
	items, _ := parse(f.version)
	f.words = wordsOf(items...)
	f.addUnits(items, nil, "")
	return f
}

func parseTests(v version) *file {
	f := &file{version: v}
	items, code := parse(v)
	f.isIndented = code.Indented
	f.words = wordsOf(items...)
	var declared []lang.DeclaredTest
	if l := ecosystem.OfSource(v.path); l != nil && l.FindTests != nil {
		declared = l.FindTests(code)
	}
	f.addUnits(items, declared, "")
	return f
}

// addUnits sorts the statements of a file or a group. It returns the tests among them.
func (f *file) addUnits(statements []syntax.Item, declared []lang.DeclaredTest, group string) (tests []*unit) {
	var shared []*unit
	var decorators []syntax.Item
	for _, item := range statements {
		held := heldBy(item, declared)
		u := &unit{Item: decorated(item, decorators), file: f, group: group}
		switch {
		case len(held) == 0 && isDecorator(item):
			decorators = append(decorators, item)
			continue
		case len(held) == 0 && isImport(item):
			f.imports = append(f.imports, item)
		case len(held) == 0:
			shared = append(shared, u)
		case blankTitle(u.Item, held[0].At):
			u.test = held[0]
			f.tests = append(f.tests, u)
			tests = append(tests, u)
		default:
			u.isGroup = true
			inner := emptyBlocks(u.Item)
			u.scope = f.addUnits(inner, held, group+u.String())
			f.shared = append(f.shared, u)
			tests = append(tests, u.scope...)
		}
		decorators = nil
	}
	for _, u := range shared {
		u.scope = tests
	}
	f.shared = append(f.shared, shared...)
	return tests
}

// heldBy takes tests in the order of the file.
func heldBy(item syntax.Item, declared []lang.DeclaredTest) []lang.DeclaredTest {
	byOffset := func(test lang.DeclaredTest, offset int) int { return test.At - offset }
	from, _ := slices.BinarySearchFunc(declared, item[0].Start, byOffset)
	to, _ := slices.BinarySearchFunc(declared, item.Last().End, byOffset)
	return declared[from:to]
}

func isDecorator(item syntax.Item) bool {
	return item[0].Is("@ # /") && item.Last().Kind != syntax.Block && assignmentIn(item) < 0
}

const decoratorMark = "@"

func isDecorated(item syntax.Item) bool {
	return item.At(0).Kind == syntax.Block && item[0].Text == decoratorMark
}

func decorated(item syntax.Item, decorators []syntax.Item) syntax.Item {
	first := item[0]
	block := syntax.Node{Kind: syntax.Block, Text: decoratorMark, Items: decorators, Line: first.Line, EndLine: first.Line}
	block.Start = first.Start
	block.End = first.Start
	return append(syntax.Item{block}, item...)
}

// bare is the unit without its decorators.
func (u *unit) bare() syntax.Item { return u.Item[1:] }

// blankTitle reports whether the offset lies in the statement itself, and not in one of its blocks.
// The title there is then made the same as every other test's.
func blankTitle(item syntax.Item, offset int) bool {
	for i, n := range item {
		switch {
		case offset < n.Start || offset >= n.End || n.Kind == syntax.Block:
		case n.Kind == syntax.List:
			return slices.ContainsFunc(n.Items, func(inner syntax.Item) bool { return blankTitle(inner, offset) })
		default:
			item[i].Kind = syntax.String
			item[i].Text = `""`
			return true
		}
	}
	return false
}

// emptyBlocks takes the statements out of a group's blocks.
func emptyBlocks(item syntax.Item) (statements []syntax.Item) {
	for i, n := range item {
		if n.Kind == syntax.Block && n.Text != decoratorMark {
			statements = append(statements, n.Items...)
			item[i].Items = nil
		} else if n.Kind == syntax.List {
			for _, inner := range n.Items {
				statements = append(statements, emptyBlocks(inner)...)
			}
		}
	}
	return statements
}
