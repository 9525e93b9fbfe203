package checks

import (
	"path"
	"slices"
)

// runBase reports whether the base's results are in. The base is there to show which tests the head has lost.
// It can show nothing about an unchanged file whose every test has just passed, so such files may be left out.
func (col collector) runBase() bool {
	whole := Run{Commit: col.facts.Pull.MergeBase}
	wanted := filter(col.checks, col.needsBase)
	doubtful, maySelect := col.doubtfulPaths(wanted)
	if !maySelect {
		return col.run(whole, col.needsBase, col.compareWithBase)
	}
	partial := map[*checkState]*Result{}
	selected := whole
	for _, file := range doubtful {
		selected.Only = append(selected.Only, TestCase{Path: file})
	}
	if len(doubtful) > 0 && !col.run(selected, col.needsBase, func(c *checkState, r *Result) { partial[c] = r }) {
		return false
	}
	// No test is reported lost on the word of a selection.
	if slices.ContainsFunc(wanted, func(c *checkState) bool { return !col.settles(c, partial[c], doubtful) }) {
		return col.run(whole, col.needsBase, col.compareWithBase)
	}
	for _, c := range wanted {
		col.compareWithBase(c, col.completed(c, partial[c]))
	}
	return true
}

// doubtfulPaths reports false if any test may be affected.
func (col collector) doubtfulPaths(checks suite) (paths []string, maySelect bool) {
	keepsToItself := func(f SideFile) bool {
		_, holdsTests := col.facts.Titles[f.Path]
		return f.Isolated && holdsTests
	}
	isPlainPass := func(c *checkState) bool { return c.proves() && !pathsOf(c.head.Cases)[""] }
	switch {
	case col.facts.Titles == nil, !checks.isWorthSelecting(), !all(checks, isPlainPass):
		return nil, false
	case col.side.AddsExit, !all(col.side.Files, keepsToItself):
		return nil, false
	}
	for _, c := range checks {
		paths = append(paths, col.doubtsAfter(c.head.Cases)...)
	}
	slices.Sort(paths)
	return filter(slices.Compact(paths), func(file string) bool { return !col.change(file).Added }), true
}

// doubtsAfter lists the files or, for a runner that tells no more, the folders that one run leaves in doubt.
func (col collector) doubtsAfter(tests []TestCase) (paths []string) {
	ran := map[testKey]int{}
	namesFolders := false
	for _, test := range tests {
		// The code may decide how many cases a test has.
		mayVary := test.Generated || test.withoutCase() != test
		if test.Status != TestPassed || mayVary {
			paths = append(paths, test.Path)
		}
		ran[test.key()]++
		namesFolders = namesFolders || path.Ext(test.Path) == "" || test.Path == "."
	}
	for file, titles := range col.facts.Titles {
		place := file
		if namesFolders {
			place = path.Dir(file)
		}
		isInDoubt := len(titles) == 0 || col.change(file).Path != ""
		for _, title := range titles {
			key := testKey{path: place, title: title}
			ran[key]--
			isInDoubt = isInDoubt || ran[key] < 0
		}
		if isInDoubt {
			paths = append(paths, place)
		}
	}
	return paths
}

// settles reports whether the selection has run what it was meant to, and the head has lost none of that.
func (col collector) settles(c *checkState, partial *Result, doubtful []string) bool {
	if partial == nil {
		return true
	}
	if !partial.Passed() {
		return false
	}
	ran := pathsOf(partial.Cases)
	for file := range pathsOf(c.head.Cases) {
		if !ran[file] && slices.Contains(doubtful, file) {
			return false
		}
	}
	atHead := col.declared.pair(partial.Cases, c.head.Cases)
	stillPasses := func(test TestCase) bool { return atHead.status(test) == TestPassed }
	return all(withStatus(partial.Cases, TestPassed), stillPasses)
}

// completed adds the head's tests of the unchanged files that the base has not run.
func (col collector) completed(c *checkState, partial *Result) *Result {
	base := &Result{}
	if partial != nil {
		base.Cases = slices.Clone(partial.Cases)
	}
	ran := pathsOf(base.Cases)
	for _, test := range c.head.Cases {
		if !ran[test.Path] && !col.change(test.Path).Added {
			base.Cases = append(base.Cases, test)
		}
	}
	return base
}

func pathsOf(tests []TestCase) map[string]bool {
	paths := map[string]bool{}
	for _, test := range tests {
		paths[test.Path] = true
	}
	return paths
}
