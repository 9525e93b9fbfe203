package setup

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// maxFollowed bounds the scripts that are followed from one run's checks.
const maxFollowed = 256

var (
	shellVariable = regexp.MustCompile(`(?m)^[ \t]*(?:export |readonly )?(\w+)=["']?([\w.@/ -]+)["']?$`)
	shellUse      = regexp.MustCompile(`\$\{?(\w+)\}?`)
	shellShebang  = regexp.MustCompile(`^#!.*\b(?:ba|z|da)?sh\b`)
)

// reachableScripts lists the checks, and the package scripts, recipes, shell scripts and generators that they lead to.
func reachableScripts(tree *lang.Tree, checks []lang.Check) (scripts []lang.Check) {
	add := func(found []lang.Check) {
		for _, c := range found {
			next := lang.Check{Dir: path.Clean(c.Dir), Script: lang.StripComments(lang.JoinLines(c.Script))}
			same := func(known lang.Check) bool { return known.Dir == next.Dir && known.Script == next.Script }
			if len(scripts) < len(checks)+maxFollowed && !slices.ContainsFunc(scripts, same) {
				scripts = append(scripts, next)
			}
		}
	}
	add(checks)
	for i := 0; i < len(scripts); i++ {
		add(Follow(tree, scripts[i]))
	}
	return scripts
}

// Follow lists the scripts that one script may start.
func Follow(tree *lang.Tree, from lang.Check) (scripts []lang.Check) {
	for _, l := range ecosystem.All {
		if l.Follow != nil {
			scripts = append(scripts, l.Follow(tree, from)...)
		}
	}
	return append(scripts, followShellScripts(tree, from)...)
}

func followShellScripts(tree *lang.Tree, from lang.Check) (scripts []lang.Check) {
	for _, word := range from.Words() {
		name := path.Base(word)
		extension := path.Ext(name)
		if !slices.Contains([]string{"", ".sh", ".bash"}, extension) {
			continue
		}
		for _, dir := range tree.DirsWith(name) {
			// The folder that the word starts from may be the outcome of a cd, or of a variable.
			endsAlike := strings.HasSuffix("/"+path.Join(dir, name), path.Clean("/"+word))
			if !endsAlike && !strings.Contains(word, "$") {
				continue
			}
			if text := tree.Read(dir, name); extension != "" || shellShebang.Match(text) {
				script := lang.Expand(string(text), shellVariable, shellUse)
				scripts = append(scripts, lang.Check{Dir: from.Dir, Script: script})
			}
		}
	}
	return scripts
}
