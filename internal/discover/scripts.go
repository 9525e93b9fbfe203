package discover

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

var checkScriptName = regexp.MustCompile(`(?i)test|repro|check|verify|smoke|validate|lint|\bci\b`)

// ChangedScripts lists the changed files that some commands go through on the base, on their way to a check.
// A command may run the product too, as `sh app.sh` does. So a file counts by its name, or by the check that it holds.
func ChangedScripts(base *lang.Tree, commands []checks.Step, patch []checks.Change) (scripts []string) {
	for _, change := range patch {
		isShell := slices.Contains([]string{"", ".sh", ".bash", ".mk"}, path.Ext(change.Path))
		switch {
		case change.Added, change.Test, change.Runner:
		case checkScriptName.MatchString(path.Base(change.Path)), isShell && holdsCheck(base.Read(".", change.Path)):
			scripts = append(scripts, change.Path)
		}
	}
	if len(scripts) == 0 {
		return nil
	}
	f := newFinder(base.Files, func(file string) []byte { return base.Read(".", file) })
	var called []string
	for _, c := range commands {
		called = append(called, f.describe(c.Script, path.Clean(c.Dir)).calls...)
	}
	return slices.DeleteFunc(scripts, func(file string) bool { return !slices.Contains(called, file) })
}

// holdsCheck goes line by line, so that it also reads a makefile.
func holdsCheck(script []byte) bool {
	for line := range strings.Lines(lang.StripComments(lang.JoinLines(string(script)))) {
		if shell.KindOf(line)&^lang.Build != 0 {
			return true
		}
	}
	return shell.KindOf(string(script))&^lang.Build != 0
}
