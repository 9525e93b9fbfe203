package testdiff

import (
	"path"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/syntax"
)

// wentWithCode reports whether the code that a removed test tested is gone too.
// The test may reach it through a hook or a helper of its file.
func (c *comparer) wentWithCode(test *unit) bool {
	if c.testsRemovedCode(test.Item) {
		return true
	}
	whole := slices.Clone(test.Item)
	uses := wordsOf(test.Item)
	for _, shared := range test.file.shared {
		if !shared.isGroup && slices.Contains(shared.scope, test) && (isHook(shared.Item) || uses[shared.name()]) {
			whole = append(whole, shared.Item...)
		}
	}
	for name := range wordsOf(whole) {
		isImportOfLivingCode := test.file.importsName(name) && uses[name] && len(c.product.after[name]) > 0
		if c.product.moved[name] || isImportOfLivingCode {
			return false
		}
	}
	return c.testsRemovedCode(whole) || c.lostItsCode(path.Dir(test.file.path))
}

// lostItsCode reports whether a folder had source files of the product, and is now gone.
func (c *comparer) lostItsCode(dir string) bool {
	wasCode := func(change checks.Change) bool {
		isSource := ecosystem.OfSource(change.Path) != nil && !change.Test && !change.Runner
		return isSource && change.Deleted && change.RenamedTo == "" && path.Dir(change.Path) == dir
	}
	return slices.ContainsFunc(c.Patch, wasCode) && !hasFolder(c.After, dir)
}

// testsRemovedCode reports whether some test code uses what the product has lost, and nothing that it has rewritten.
func (c *comparer) testsRemovedCode(item syntax.Item) bool {
	usesRemoved := false
	locals := localsOf(item)
	for name := range wordsOf(item) {
		isKeyword := slices.ContainsFunc(c.product.before[name], func(d definition) bool { return d.item == nil })
		if locals[name] && !isKeyword {
			continue
		}
		if c.product.isRewritten(name) && !c.product.arrived[name] {
			return false
		}
		usesRemoved = usesRemoved || (c.product.isRemoved(name) && (!isKeyword || passesByName(item, name)))
	}
	return usesRemoved
}

// passesByName reports whether a name is a keyword argument or a field, and not a variable that is called the same.
func passesByName(item syntax.Item, name string) bool {
	for inner := range item.All() {
		for _, n := range inner {
			if n.Kind == syntax.List && slices.ContainsFunc(n.Items, func(e syntax.Item) bool { return keyOf(e) == name }) {
				return true
			}
		}
	}
	return false
}
