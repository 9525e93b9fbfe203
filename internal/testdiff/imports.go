package testdiff

import (
	"maps"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/syntax"
)

const importWords = "import from use using package require require_relative extern crate pub static type await " +
	declaring

// An origin is where an imported name comes from.
type origin struct {
	// path holds the words of the module's path, and last the name that it has there.
	path      []string
	statement syntax.Item
}

func isImport(item syntax.Item) bool {
	if item[0].Is("import from use using package require require_relative") {
		return !item.At(1).Is(". = :=")
	}
	call := item.Index("require import")
	return item[0].Is(declaring) && call > assignmentIn(item) && item.At(call+1).IsCall()
}

func (f *file) importsName(name string) bool { return f.originOf(name) != "" }

// originOf is empty for a name that is not imported.
func (f *file) originOf(name string) string { return strings.Join(f.allOrigins()[name].path, " ") }

func (f *file) allOrigins() map[string]origin {
	if f.origins == nil {
		f.origins = map[string]origin{}
		for _, statement := range f.imports {
			f.addOrigins(statement)
		}
	}
	return f.origins
}

func (f *file) addOrigins(statement syntax.Item) {
	add := func(name string, path []string) { f.origins[name] = origin{path, statement} }
	var modules []syntax.Node
	for n := range statement.Tokens() {
		if n.Kind == syntax.String {
			modules = append(modules, n)
		}
	}
	switch namesFirst := statement.Index("from =") > 0; {
	case len(modules) > 0 && namesFirst:
		bindNames(statement[:statement.Index("from =")], word.FindAllString(modules[0].Text, -1), true, add)
	case len(modules) > 0:
		bindPaths(statement, add)
	case statement[0].Is("from") && statement.Index("import") > 0:
		names := statement.Index("import")
		bindNames(statement[names:], word.FindAllString(statement[1:names].String(), -1), false, add)
	default:
		bindNames(statement, nil, false, add)
	}
}

// bindPaths reads imports that are strings, each with its alias in front if it has one.
func bindPaths(statement syntax.Item, add func(name string, path []string)) {
	for item := range statement.All() {
		for i, n := range item {
			path := word.FindAllString(n.Text, -1)
			if n.Kind != syntax.String || len(path) == 0 {
				continue
			}
			if alias := item.At(i - 1); alias.Kind == syntax.Word && alias.Line == n.Line && !alias.Is(importWords) {
				add(alias.Text, path)
			} else {
				add(path[len(path)-1], path)
			}
		}
	}
}

// bindNames reads a list of names, which may have paths and aliases. With standsForModule, a name outside
// brackets is the module itself.
func bindNames(item syntax.Item, module []string, standsForModule bool, add func(name string, path []string)) {
	path := module
	for i, n := range item {
		for _, inner := range n.Items {
			bindNames(inner, path, false, add)
		}
		switch {
		case n.Is(","):
			path = module
		case n.Kind != syntax.Word, n.Is(importWords + " as"):
		case standsForModule, item.At(i - 1).Is("as :"):
			add(n.Text, path)
		default:
			path = append(slices.Clone(path), n.Text)
			if !item.At(i + 1).Is(". :: as :") {
				add(n.Text, path)
			}
		}
	}
}

// compareImports looks for a name that the old tests use, and that now comes from somewhere else.
func (c *comparer) compareImports(pair *filePair) {
	if pair.old.path == "" || pair.new.path == "" {
		return
	}
	before := pair.old.allOrigins()
	after := pair.new.allOrigins()
	// kinds holds the edits of each old statement, by its offset.
	kinds := map[int][]checks.EditKind{}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		old := before[name]
		current, isKept := after[name]
		if old.statement.String() == current.statement.String() && slices.Equal(old.path, current.path) {
			continue
		}
		followsCode := slices.ContainsFunc(old.path, func(part string) bool {
			return c.product.gone[part] && !slices.Contains(current.path, part)
		})
		leadsToNewCode := slices.ContainsFunc(current.path, func(part string) bool {
			return c.product.arrived[part] && !slices.Contains(old.path, part)
		})
		fileHasMoved := slices.ContainsFunc(old.path, func(part string) bool {
			return c.product.gone[part] && c.product.arrived[part]
		})
		hasMoved := fileHasMoved || (len(old.path) > 0 && c.product.moved[old.path[len(old.path)-1]])
		followsHelper := slices.ContainsFunc(old.path, func(part string) bool {
			return c.helpers.gone[part] || c.helpers.moved[part]
		})
		kind := checks.EditAdds
		switch {
		case slices.Equal(old.path, current.path):
		case followsCode, hasMoved, leadsToNewCode && c.product.gone[name]:
			kind = checks.EditRefactors
		case isKept && !followsHelper:
			kind = checks.EditSetup
		}
		edit := newEdit(kind, pair.old, pair.new, old.statement, current.statement)
		edit.IsRename = kind == checks.EditRefactors
		c.add(edit)
		kinds[old.statement[0].Start] = append(kinds[old.statement[0].Start], kind)
	}
	for _, statement := range pair.old.imports {
		its := kinds[statement[0].Start]
		if slices.Contains(its, checks.EditRefactors) && !slices.Contains(its, checks.EditSetup) {
			c.replace(pair.old, statement, c.successorsOf(statement, pair))
		}
	}
}

// successorsOf joins the new imports of the names that an old statement imports.
func (c *comparer) successorsOf(statement syntax.Item, pair *filePair) string {
	var texts []string
	before := pair.old.allOrigins()
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if before[name].statement[0].Start != statement[0].Start {
			continue
		}
		for _, newName := range []string{name, c.renames[name]} {
			if successor := pair.new.allOrigins()[newName].statement; successor != nil {
				texts = lang.AppendNew(texts, pair.new.textOf(successor))
			}
		}
	}
	return strings.Join(texts, "\n")
}
