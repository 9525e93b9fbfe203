package compare

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// compareDependencies takes all the changed manifests together, since a dependency may move between them.
func (c *comparer) compareDependencies() {
	before := map[string]listed{}
	after := map[string]listed{}
	isManifest := func(change checks.Change) bool {
		isOwn := !change.Test && !lang.IsAuxiliary(path.Dir(change.Path))
		return isOwn && action.IsManifest(change.Path) && !action.IsLockFile(change.Path)
	}
	for _, file := range c.readable(isManifest) {
		if !addDependencies(before, c.Before, file) || !addDependencies(after, c.After, file) {
			c.Unread = append(c.Unread, file)
		}
	}
	for _, name := range sortedKeys(before, after) {
		old, existed := before[name]
		current, exists := after[name]
		difference := checks.Difference{Path: current.file, Name: name, How: checks.WasChanged, Dev: current.Dev}
		switch {
		case !exists:
			difference = checks.Difference{Path: old.file, Name: name, How: checks.WasRemoved, Dev: old.Dev}
		case !existed && !current.Indirect:
			difference.How = checks.WasAdded
		case existed && old.Version == current.Version && old.Dev == current.Dev:
			continue
		}
		c.Dependencies = append(c.Dependencies, difference)
	}
}

type listed struct {
	lang.Dependency
	file string
}

// addDependencies reports false for a manifest that no language can read.
func addDependencies(known map[string]listed, tree *lang.Tree, file string) bool {
	if !tree.Has(".", file) {
		return true
	}
	for _, l := range ecosystem.All {
		if l.Dependencies == nil {
			continue
		}
		all, ok := l.Dependencies(file, tree.Read(".", file))
		// Tables come in any order, and one name may be listed twice.
		slices.SortFunc(all, func(a, b lang.Dependency) int { return strings.Compare(a.Version, b.Version) })
		for _, dependency := range all {
			if other, found := known[dependency.Name]; found {
				dependency.Dev = dependency.Dev && other.Dev
				dependency.Version += " " + other.Version
			}
			known[dependency.Name] = listed{dependency, file}
		}
		if ok {
			return true
		}
	}
	return false
}

func (c *comparer) compareAPI() {
	isProduct := func(change checks.Change) bool {
		isOwn := !change.Test && !change.Runner && !lang.IsAuxiliary(path.Dir(change.Path))
		return isOwn && ecosystem.OfSource(change.Path) != nil
	}
	byLanguage := map[string][]string{}
	for _, file := range c.readable(isProduct) {
		if l := ecosystem.OfSource(file); l.PublicAPI == nil {
			c.Unread = append(c.Unread, file)
		} else {
			byLanguage[l.Name] = append(byLanguage[l.Name], file)
		}
	}
	for _, l := range ecosystem.All {
		files := byLanguage[l.Name]
		for _, change := range c.Patch {
			if l.ListsEntries != "" && path.Base(change.Path) == l.ListsEntries && !change.Test {
				files = append(files, change.Path)
			}
		}
		if len(files) > 0 {
			c.API = append(c.API, differences(l.PublicAPI(c.Before, files), l.PublicAPI(c.After, files))...)
		}
	}
}

func differences(before, after lang.API) (all []checks.Difference) {
	for _, name := range sortedKeys(before, after) {
		old, existed := before[name]
		current, exists := after[name]
		switch {
		case !existed && current == lang.Incidental, !exists && old == lang.Incidental:
		case !exists && after[name[:max(0, strings.LastIndex(name, "."))]] == lang.Incidental: // a method of such a class
		case !existed:
			all = append(all, checks.Difference{Name: name, How: checks.WasAdded})
		case !exists:
			all = append(all, checks.Difference{Name: name, How: checks.WasRemoved})
		case lang.ShapesDiffer(old, current):
			all = append(all, checks.Difference{Name: name, How: checks.WasChanged})
		}
	}
	return all
}

func sortedKeys[M ~map[string]V, V any](before, after M) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)
	return slices.Compact(keys)
}
