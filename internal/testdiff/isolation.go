package testdiff

import (
	"cmp"
	"slices"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/syntax"
)

// markIsolated notes a file of tests whose new code stays inside those tests. A wrong "no" only costs a longer run.
func (c *comparer) markIsolated(pair *filePair) {
	changesShared := slices.ContainsFunc(c.Edits, func(edit checks.TestEdit) bool {
		return edit.Bends() && edit.Test == "" && edit.Path == pair.new.path
	})
	isHelper := len(pair.old.tests)+len(pair.new.tests) == 0 && !c.sideFile(cmp.Or(pair.new.path, pair.old.path)).Part
	if isHelper || changesShared {
		return
	}
	for _, u := range slices.Concat(pair.new.tests, pair.new.shared) {
		if (u.match == nil && u.runsOnImport()) || u.mayLeak() {
			return
		}
	}
	for _, path := range []string{pair.old.path, pair.new.path} {
		if side := c.sideFile(path); side != nil {
			side.Isolated = true
		}
	}
}

// runsOnImport reports whether a shared unit does more than give a name to a function or a plain value.
func (u *unit) runsOnImport() bool {
	item := u.bare()
	if u.test.Name != "" || u.isGroup || len(item) == 1 || isEntryPoint(item) {
		return false
	}
	isValue := assignmentIn(item) >= 0 && item.Index(defining+" =>") < 0
	return u.name() == "" || isHook(u.Item) || (isValue && slices.ContainsFunc(item, syntax.Node.IsCall))
}

// mayLeak reports whether a unit has a new statement that acts on something which it did not make itself.
func (u *unit) mayLeak() bool {
	known := map[string]bool{}
	if u.match != nil {
		if u.match.String() == u.String() {
			return false
		}
		for _, statement := range statementsIn(u.match.Item) {
			known[statement.String()] = true
		}
	}
	locals := localsOf(u.Item)
	return slices.ContainsFunc(statementsIn(u.Item), func(statement syntax.Item) bool {
		if statement[0].Is("await") && len(statement) > 1 {
			statement = statement[1:]
		}
		first := statement[0]
		isOwn := locals[first.Text] || first.Is(testHandles+" return pass raise throw "+control+" "+declaring)
		isHarmless := isOwn || asserts(statement) || onlyLogs(statement) || isImport(statement) || isDecorator(statement)
		return (!isHarmless || statement.Index("start") > 0) && !known[statement.String()]
	})
}

func statementsIn(item syntax.Item) (statements []syntax.Item) {
	for inner := range item.All() {
		for _, n := range inner {
			if n.Kind == syntax.Block {
				statements = append(statements, n.Items...)
			}
		}
	}
	return statements
}
