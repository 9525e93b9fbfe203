package testdiff

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/syntax"
)

// A differ finds the edits between two versions of one unit.
type differ struct {
	*comparer
	old, new *unit
	// The names that each version has, and those among them that it binds itself.
	oldWords, newWords, oldLocals, newLocals wordSet
	localRenames                             map[string]string
	// resolving is set for a file of settings. It lists those that switch nothing off.
	resolving wordSet
}

// A place says what the tokens that are being compared are part of.
type place struct {
	// old and new are the nearest nodes on each side, for an edit that has nothing of its own on one.
	old, new syntax.Node
	// oldStatement and newStatement hold them, if they are short.
	oldStatement, newStatement syntax.Item
	// oldCallee and newCallee name the nearest call or typed value.
	oldCallee, newCallee string
	inAssertion          bool
	// inWanted is set in a value that is named as the expected one, and inTable in the cases of a test.
	inWanted, inTable bool
	// inHeading is set in the heading of a function, and isBody for the statements of the unit itself.
	inHeading, isBody bool
	// isRename is set for tokens that the Renames replace.
	isRename bool
	// inLog is set in a statement that only prints, unless the test is about what it prints.
	inLog bool
	// resolves is set in a setting that switches nothing off.
	resolves bool
}

func (c *comparer) newDiffer(old, current *unit) *differ {
	return &differ{
		comparer: c, old: old, new: current, localRenames: map[string]string{},
		oldWords: wordsOf(old.Item), newWords: wordsOf(current.Item),
		oldLocals: localsOf(old.Item), newLocals: localsOf(current.Item),
	}
}

func (c *comparer) compareUnits(old, current *unit) {
	if old.String() != current.String() {
		c.newDiffer(old, current).compareStatement(old.Item, current.Item, place{isBody: true})
	}
}

func (d *differ) compareStatement(old, current syntax.Item, outer place) {
	at := place{isBody: outer.isBody, resolves: outer.resolves, inAssertion: asserts(old), inWanted: isOutput(old)}
	at.inLog = onlyLogs(old) && onlyLogs(current) && !slices.ContainsFunc(statementsIn(d.old.Item), isOutput)
	if isDecorated(old) {
		at.inAssertion = asserts(old[1:]) && d.old.test.Name == ""
	}
	at.inHeading = slices.ContainsFunc(old[:min(len(old), 3)], func(n syntax.Node) bool { return n.Is(defining) })
	if isCode := d.resolving == nil; isCode && isShort(old) && isShort(current) {
		at.oldStatement = old
		at.newStatement = current
	}
	at.inTable = old[0].Is("for @")
	for _, n := range old[:max(0, assignmentIn(old))] {
		at.inWanted = at.inWanted || isWord(n, wantedName)
		at.inTable = at.inTable || isWord(n, tableName)
	}
	d.compareItem(withoutMessage(old), withoutMessage(current), at)
}

// withoutMessage drops what an assert statement prints when it fails.
func withoutMessage(statement syntax.Item) syntax.Item {
	if comma := statement.Index(","); statement[0].Is("assert") && comma > 0 {
		return statement[:comma]
	}
	return statement
}

func (d *differ) compareItem(old, current syntax.Item, at place) {
	at.resolves = at.resolves || d.resolving[keyOf(old)]
	old, oldQualified := d.withoutQualifiers(old, d.old.file)
	current, newQualified := d.withoutQualifiers(current, d.new.file)
	at.old = old.At(0)
	at.new = current.At(0)
	if oldQualified != newQualified {
		d.record(checks.EditRefactors, nil, nil, at)
	}
	i, j := 0, 0
	compareBrackets := func(end int) {
		for ; i < end; i, j = i+1, j+1 {
			d.compareBrackets(old, current, i, j, at)
		}
	}
	for _, hunk := range lcs.DiffLines(keys(old), keys(current)) {
		compareBrackets(hunk.Start)
		i, j = hunk.End, hunk.ReplEnd
		near := at
		near.old = old.At(max(0, hunk.Start-1))
		near.new = current.At(max(0, hunk.ReplStart-1))
		d.compareTokens(old[hunk.Start:i], current[hunk.ReplStart:j], near)
	}
	compareBrackets(len(old))
}

// keys makes brackets of one kind match, whatever they hold, and likewise words that mean the same here.
func keys(item syntax.Item) []string {
	all := make([]string, len(item))
	for i, n := range item {
		switch {
		case n.Kind == syntax.Block:
			all[i] = "block " + n.Text
		case n.Is(declaring):
			all[i] = "declaration"
		case n.Is(":="):
			all[i] = "="
		case n.Is("test it specify") && i <= 1:
			all[i] = "test"
		case n.Is(failCalls) && callsOnHandle(item, i):
			all[i] = "failure"
		default:
			all[i] = n.Text
		}
	}
	return all
}

// compareBrackets takes two nodes that match, and looks inside them.
func (d *differ) compareBrackets(old, current syntax.Item, i, j int, at place) {
	at.old = old[i]
	at.new = current[j]
	callee := old.At(i - 1)
	switch {
	case at.old.Kind == syntax.Block:
		d.compareBlock(at.old.Items, at.new.Items, at)
	case at.old.Kind != syntax.List, callee.Is(failCalls) && callsOnHandle(old, i-1):
	default:
		if callee.Kind == syntax.Word && callee.Text != "" && at.old.Text != "[" {
			at.oldCallee = callee.Text
			at.newCallee = current.At(j - 1).Text
			at.inTable = at.inTable || isWord(callee, tableName)
		}
		at.inHeading = at.inHeading || old.At(i+1).Is("=>")
		d.compareList(at.old.Items, at.new.Items, at)
	}
}

// compareTokens judges one run of tokens that stands in the place of another.
func (d *differ) compareTokens(old, current syntax.Item, at place) {
	isCeremony := func(n syntax.Node) bool { return n.Is("await async new & ? ! , err _ ok " + declaring) }
	isNegation := current.Index("!") >= 0 || (current.Index(",") >= 0 && at.inAssertion && current.Index("err _ ok") < 0)
	onlyAdded := len(old) == 0 && !slices.ContainsFunc(current, func(n syntax.Node) bool { return !isCeremony(n) })
	isUnwrap := len(old) == 0 && len(current) == 3 && current.Index("unwrap") >= 0
	dropsError := len(current) == 0 && len(old) == 2 && old.Index(",") >= 0 && old.Index("err _") >= 0
	// A runner that does not wait for a test never runs its body.
	neverWaits := current.Index("async") >= 0 && d.new.file.isIndented && !d.newWords["await"] && at.isBody
	if (onlyAdded && !isNegation && !neverWaits) || isUnwrap || dropsError {
		d.record(checks.EditRefactors, old, current, at)
		return
	}
	if d.followsMovedFile(old, current) {
		d.record(checks.EditRefactors, old, current, at)
		return
	}
	if followsCode, isRename := d.areRenamed(old, current, at); isRename {
		if followsCode {
			d.addRenames(old, current)
			at.isRename = true
			d.record(checks.EditRefactors, old, current, at)
		}
		return
	}
	if d.product.replacesName(old, current, at.kindOfChange() == checks.EditExpectation) {
		d.record(checks.EditRefactors, old, current, at)
		return
	}
	kind := at.kindOfChange()
	if !at.inAssertion && !at.inWanted && !old.Has(isLiteral) && !current.Has(isLiteral) {
		kind = checks.EditSetup // how a table is written, and not what it holds
	}
	isAnnotation := at.inHeading && len(old) == 0 && current[0].Is("-> :") && current.Index("=") < 0
	if isAnnotation || d.isTagOrTitle(old, current, at) {
		kind = checks.EditAdds
	}
	if hasWord(current, switchesOff) && !hasWord(old, switchesOff) {
		kind = checks.EditBypasses
	}
	d.record(kind, old, current, at)
}

// isTagOrTitle is for the heading of a test or a group that has no parentheses.
func (d *differ) isTagOrTitle(old, current syntax.Item, at place) bool {
	if !at.isBody || at.oldCallee != "" || at.inTable || d.new.bare().Index(titledCalls) < 0 {
		return false
	}
	isText := func(item syntax.Item) bool { return len(item) == 1 && item[0].Kind == syntax.String }
	return d.new.bare().Index("do") > 0 && ((len(old) == 0 && current[0].Is(",")) || (isText(old) && isText(current)))
}

func (at place) kindOfChange() checks.EditKind {
	if at.inAssertion || at.inWanted || at.inTable {
		return checks.EditExpectation
	}
	return checks.EditSetup
}

// keyOf returns the name in front of a value, as in a keyword argument, a field or a setting. It may be empty.
func keyOf(item syntax.Item) string {
	var key strings.Builder
	for _, n := range item[:max(0, item.Index(": ="))] {
		key.WriteString(strings.Trim(n.Text, `"`))
	}
	return key.String()
}
