package testdiff

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/syntax"
)

// withoutQualifiers drops the module or the type in front of a name that has moved. It also returns what it dropped.
func (d *differ) withoutQualifiers(item syntax.Item, f *file) (rest syntax.Item, dropped string) {
	for i := 0; i < len(item); i++ {
		end := i
		for item.At(end).Kind == syntax.Word && item.At(end+1).Is(". ::") {
			end += 2
			name := item.At(end).Text
			isQualifier := f.importsName(item[i].Text) || len(d.product.after[item[i].Text]) > 0
			hasMoved := d.product.moved[name] || (d.product.gone[name] && len(d.product.after[name]) > 0)
			if hasMoved && isQualifier && !item.At(i-1).Is(".") {
				dropped += item[i:end].String()
				i = end
				break
			}
		}
		rest = append(rest, item[i])
	}
	return rest, dropped
}

// followsMovedFile reports whether a string names the same file of the test side as before.
func (d *differ) followsMovedFile(old, current syntax.Item) bool {
	if len(old) != 1 || len(current) != 1 || old[0].Kind != syntax.String {
		return false
	}
	names := func(text syntax.Node, file string) bool {
		return strings.HasSuffix("/"+file, "/"+strings.TrimLeft(strings.Trim(text.Text, `"`), "./"))
	}
	return slices.ContainsFunc(d.Patch, func(change checks.Change) bool {
		return change.Test && change.RenamedTo != "" && names(old[0], change.Path) && names(current[0], change.RenamedTo)
	})
}

// areRenamed also reports whether the code has renamed one of the names, and not just the tests.
func (d *differ) areRenamed(old, current syntax.Item, at place) (followsCode, isRename bool) {
	if len(old) != len(current) {
		return false, false
	}
	for i, n := range old {
		oldNames, newNames := []string{n.Text}, []string{current[i].Text}
		// A string may name code, as for a mock. In an assertion it is a value, unless it runs a command.
		isValue := at.kindOfChange() == checks.EditExpectation && !strings.HasPrefix(n.Text, `"$(`)
		if n.Kind == syntax.String && !isValue {
			if word.ReplaceAllString(n.Text, "_") != word.ReplaceAllString(current[i].Text, "_") {
				return false, false
			}
			oldNames = word.FindAllString(n.Text, -1)
			newNames = word.FindAllString(current[i].Text, -1)
		} else if n.Kind != syntax.Word || current[i].Kind != syntax.Word {
			return false, false
		}
		for k, name := range oldNames {
			isField := n.Kind == syntax.Word && !isLiteral(n) && d.product.isRenamedField(name, newNames[k])
			switch {
			case name == newNames[k], n.Kind == syntax.Word && d.isOwnRename(name, newNames[k]):
			case (isField || d.product.isRename(name, newNames[k])) && isConsistent(d.renames, name, newNames[k]):
				followsCode = true
			default:
				return false, false
			}
		}
	}
	return followsCode, true
}

// addRenames leaves out the tests' own names, which work as they were.
func (d *differ) addRenames(old, current syntax.Item) {
	for i, n := range old {
		if n.Text != current[i].Text && d.localRenames[n.Text] == "" {
			d.replace(d.old.file, old[i:i+1], d.new.file.textOf(current[i:i+1]))
		}
	}
}

func (c *comparer) replace(f *file, item syntax.Item, text string) {
	end := min(item.Last().End, len(f.content))
	c.Renames = append(c.Renames, checks.Replacement{Path: f.path, Start: item[0].Start, End: end, Text: text})
}

func (f *file) textOf(item syntax.Item) string {
	return string(f.content[item[0].Start:min(item.Last().End, len(f.content))])
}

// isOwnRename reports whether the tests have renamed a variable, a helper or an import of theirs.
func (d *differ) isOwnRename(old, current string) bool {
	if d.product.isRename(old, current) {
		return false
	}
	isLocal := d.oldLocals[old] && d.newLocals[current] && !d.newWords[old] && !d.oldWords[current]
	origin := d.old.file.originOf(old)
	isAlias := origin != "" && origin == d.new.file.originOf(current)
	return (isLocal || isAlias || d.helpers.isRename(old, current)) && isConsistent(d.localRenames, old, current)
}

// isConsistent notes a rename, unless the old name has been given another new one.
func isConsistent(renames map[string]string, old, current string) bool {
	if _, known := renames[old]; !known {
		renames[old] = current
	}
	return renames[old] == current
}
