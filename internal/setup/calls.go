package setup

import (
	"path"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/shell"
)

// callsOf lists the simple commands of scripts. It follows `cd` only to a folder that the tree has.
func callsOf(tree *lang.Tree, scripts ...lang.Check) (calls []lang.Call) {
	exists := func(dir string) bool { return tree.HasBelow(dir, func(string) bool { return true }) }
	for _, script := range scripts {
		start := path.Clean(script.Dir)
		dir := start
		for _, words := range shell.CallsAndWrappers(script.Script) {
			if words[0] != "cd" || len(words) != 2 {
				calls = append(calls, lang.Call{Dir: dir, Words: words})
			} else if next := path.Join(dir, words[1]); exists(next) {
				dir = next
			} else if next := path.Join(start, words[1]); exists(next) {
				dir = next // the last cd was in a subshell
			}
		}
	}
	return calls
}
