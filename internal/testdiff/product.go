package testdiff

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/syntax"
)

// definitionChanges says what happened to the definitions of some changed files.
type definitionChanges struct {
	before, after map[string][]definition
	// gone names have fewer definitions than they had, and arrived names more. Moved ones have another file or type.
	gone, arrived, moved wordSet
	// words are those that the files still have. newWords are new to some file, also in a string
	// or a template, and lostWords have left one.
	words, newWords, lostWords wordSet
}

func compareDefinitions(before, after []*file) definitionChanges {
	c := definitionChanges{
		gone: wordSet{}, arrived: wordSet{}, moved: wordSet{}, words: wordSet{}, newWords: wordSet{}, lostWords: wordSet{},
	}
	var oldFiles, newFiles map[string][]string
	c.before, oldFiles = collectDefinitions(before)
	c.after, newFiles = collectDefinitions(after)
	for name, old := range c.before {
		c.gone[name] = len(c.after[name]) < len(old)
		left := slices.ContainsFunc(oldFiles[name], func(f string) bool { return !slices.Contains(newFiles[name], f) })
		came := slices.ContainsFunc(newFiles[name], func(f string) bool { return !slices.Contains(oldFiles[name], f) })
		c.moved[name] = left && came
	}
	for name, current := range c.after {
		c.arrived[name] = len(current) > len(c.before[name])
	}
	for _, f := range after {
		maps.Copy(c.words, f.words)
	}
	return c
}

// addMissing notes the words of a text that another lacks.
func (s wordSet) addMissing(text, other []byte) {
	has := wordSet{}
	for _, name := range word.FindAllString(string(other), -1) {
		has[name] = true
	}
	for _, name := range word.FindAllString(string(text), -1) {
		s[name] = s[name] || !has[name]
	}
}

// isRenamedField is for the field of a value that no type defines.
func (c definitionChanges) isRenamedField(old, current string) bool {
	isDefined := len(c.after[old])+len(c.before[current]) > 0
	return c.lostWords[old] && c.newWords[current] && c.words[current] && !isDefined
}

// suppliesNewCall reports whether some test code defines a function that the code has begun to call, as a fake must.
func (c definitionChanges) suppliesNewCall(item syntax.Item) bool {
	name := keyOf(item)
	if at := definedName(item); at >= 0 && !item.At(1).Is(":") {
		name = item[at].Text
	}
	isFunction := item.Index(defining+" =>") >= 0 || item.Last().Kind == syntax.Block
	return isFunction && c.newWords[name]
}

func collectDefinitions(files []*file) (byName map[string][]definition, paths map[string][]string) {
	byName = map[string][]definition{}
	paths = map[string][]string{}
	for _, f := range files {
		for _, u := range f.shared {
			for _, d := range definitionsIn(u.bare(), "") {
				byName[d.name] = append(byName[d.name], d)
				if d.item != nil {
					paths[d.name] = lang.AppendNew(paths[d.name], f.path+" "+d.owner)
				}
			}
		}
	}
	return byName, paths
}

// addPaths counts a file and a folder as a definition of its name, which is how a module gets one.
func (c definitionChanges) addPaths(change Change, ofTests bool) {
	mark := func(names wordSet, file string, other *lang.Tree) {
		parts := []string{strings.TrimSuffix(path.Base(file), path.Ext(file))}
		for dir := path.Dir(file); dir != "." && !hasFolder(other, dir); dir = path.Dir(dir) {
			parts = append(parts, path.Base(dir))
		}
		for _, name := range word.FindAllString(strings.Join(parts, " "), -1) {
			names[name] = true
		}
	}
	for _, changed := range change.Patch[:min(len(change.Patch), maxFiles)] {
		if changed.Deleted && changed.Test == ofTests {
			mark(c.gone, changed.Path, change.After)
		} else if changed.Added && changed.Test == ofTests {
			mark(c.arrived, changed.Path, change.Before)
		}
	}
}

func hasFolder(tree *lang.Tree, dir string) bool {
	return tree.HasBelow(dir, func(string) bool { return true })
}

func (c definitionChanges) isRename(old, current string) bool {
	return c.gone[old] && c.arrived[current]
}

// replacesName reports whether a name that is gone now stands as a member or a getter, as Config.Name() does.
// In an expectation, that must be new: another of the old constants would be another value.
func (c definitionChanges) replacesName(old, current syntax.Item, mustBeNew bool) bool {
	if len(old) != 1 || !c.gone[old[0].Text] || old[0].Kind != syntax.Word || len(current) < 2 {
		return false
	}
	name := ""
	for _, n := range current {
		isEmptyCall := n.IsCall() && len(n.Items) == 0
		switch {
		case n.Kind == syntax.Word && len(c.after[n.Text]) > 0:
			name = n.Text
		case !isEmptyCall && !n.Is(". ::"):
			return false
		}
	}
	return c.arrived[name] || (name != "" && !mustBeNew)
}

// countParameters adds up those of all definitions of a name.
func countParameters(definitions []definition) (required, all int) {
	for _, d := range definitions {
		for _, parameter := range d.parameters.Items {
			all++
			if !isOptional(parameter) {
				required++
			}
		}
	}
	return required, all
}

// needsMore reports whether the old calls of a function lack an argument. With a default they would not,
// and a test that has to pass one would then show that the default behaves differently.
func (c definitionChanges) needsMore(old, current string) bool {
	had, _ := countParameters(c.before[old])
	has, _ := countParameters(c.after[current])
	return len(c.before[old]) > 0 && has > had
}

func (c definitionChanges) takesFewer(old, current string) bool {
	_, had := countParameters(c.before[old])
	_, has := countParameters(c.after[current])
	return len(c.after[current]) > 0 && has < had
}

// isNewKey reports whether a name is a new field, or a new parameter that has no default.
func (c definitionChanges) isNewKey(name string) bool {
	return c.arrived[name] && !slices.ContainsFunc(c.after[name], func(d definition) bool { return d.isOptional })
}

// isRemoved reports whether the code no longer has a name, nor anything new that is much like what it stood for.
func (c definitionChanges) isRemoved(name string) bool {
	const leastLikeness = 0.7
	if !c.gone[name] || c.words[name] || c.arrived[name] {
		return false
	}
	for other, definitions := range c.after {
		if !c.arrived[other] {
			continue
		}
		for _, old := range c.before[name] {
			succeeds := func(d definition) bool { return old.item != nil && likeness(old.item, d.item) >= leastLikeness }
			if slices.ContainsFunc(definitions, succeeds) {
				return false
			}
		}
	}
	return true
}

// isRewritten reports whether a name is still defined, with tokens that it did not have.
func (c definitionChanges) isRewritten(name string) bool {
	had := map[string]int{}
	for _, d := range c.before[name] {
		for n := range d.item.Tokens() {
			had[n.Text]++
		}
	}
	isNew := func(n syntax.Node) bool {
		had[n.Text]--
		return had[n.Text] < 0
	}
	return slices.ContainsFunc(c.after[name], func(d definition) bool { return d.item.Has(isNew) })
}
