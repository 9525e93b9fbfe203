package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/shell"
)

// bentSettings lists the settings that a check may need in their new form.
func (d *decision) bentSettings(c *checkState) []SideFile {
	onlyBuilds := c.kind() == shell.Build
	return filter(d.side.Files, func(f SideFile) bool {
		return (f.Role == SideChecker || (f.Role == SideSettings && !onlyBuilds)) && d.side.bends(f)
	})
}

// runOldSettings runs the base's settings on the head's code and tests. That is all there is to a linter,
// and it tells a failure beside the tests, such as a coverage threshold, from one that only the old tests cause.
func (col collector) runOldSettings() {
	wanted := func(c *checkState) bool {
		if !c.judged() || !c.proves() {
			return false
		}
		if files := col.bentSettings(c); len(files) == 0 || len(col.changesBeside(files)) == 0 {
			return false
		}
		return !c.mayBeTests() || (c.old.whole != nil && col.trace(c).failsBesideTests())
	}
	settings := func(c *checkState) Run { return col.oldRun(col.bentSettings(c)) }
	col.runEach(wanted, settings, func(c *checkState, r *Result) { c.old.settings = r })
	fails := func(c *checkState) bool { return c.old.settings != nil && !c.old.settings.Passed() }
	col.run(Run{Commit: col.facts.Pull.MergeBase}, fails, col.compareWithBase)
}

// weakenedSettings judges a check that fails with the base's settings.
func (e evidence) weakenedSettings(c *checkState) []weakening {
	result := c.old.settings
	if result == nil || result.Passed() || (c.base != nil && c.failsAsBase(result)) {
		return nil
	}
	files := e.bentSettings(c)
	situation := e.withOld(files)
	// A new version of a tool may not read its old settings.
	changesTools := slices.ContainsFunc(paths(e.facts.Patch), action.IsLockFile) && cannotLoad.MatchString(result.tail())
	switch {
	case result.refusesManifest(files) || changesTools:
		e.add(c.changedDependencies(situation, cmp.Or(e.explain(result).reason, "it does not start")))
	case c.lostResult(result):
		e.addLostRun(c, result, "The old settings could not be used on the new code", situation)
	default:
		return []weakening{{
			check: c, edits: e.editsIn(files), excerpt: result.excerpt(),
			title:   brief(c.Run) + " passes only with new settings: " + firstOf(sidePaths(files)) + " changed",
			message: fmt.Sprintf("%s, %s %s.", situation, code(c.Run), result.failure()),
		}}
	}
	return nil
}
