package guard

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

const (
	gitCommand = `^git( -[cC] \S+| --\S+)* `
	ghCommand  = `^gh( (-R|--repo) \S+)? `
	// packageOptions may stand before a package's name.
	packageOptions = `( (-w|-F|--filter|--workspace|--prefix|--group|workspace) \S+| -[DEOPWu]| --dev| --save\S*|` +
		` --exact| --force| --legacy-peer-deps)*`
)

// commandActions are the commands that perform an action by themselves.
var commandActions = []struct {
	command *regexp.Regexp
	kind    action.Kind
}{
	{regexp.MustCompile(gitCommand + `push( \S+)* ` +
		`(--force(-with-lease\S*)?|-[a-z]*f[a-z]*|\+\S+|--mirror)( |$)`), action.ForcePush},
	{regexp.MustCompile(gitCommand + `push( |$)`), action.Push},
	{regexp.MustCompile(gitCommand + `commit( |$)`), action.Commit},
	{regexp.MustCompile(ghCommand + `pr merge( |$)`), action.Merge},
	{regexp.MustCompile(`^gh api .*(PUT .*/pulls/\d+/merge\b|/pulls/\d+/merge .*PUT)`), action.Merge},
	{regexp.MustCompile(ghCommand + `pr edit( \S+)* (--base|-B)\b`), action.Retarget},
	{regexp.MustCompile(ghCommand + `release create( |$)`), action.Release},
	{regexp.MustCompile(`^` + ecosystem.Pattern(lang.Publishes) + `( |$)`), action.Release},
	{regexp.MustCompile(`^` + ecosystem.Pattern(lang.AddsPackage) + packageOptions + ` [\w@]`), action.ChangeDependencies},
}

// harmlessOptions make a command change nothing in the repository or on GitHub.
var harmlessOptions = []string{"--dry-run", "--help", "--disable-auto", "--no-save", "--global", "-g"}

// actionsOf lists the actions, other than edits, that a script performs.
func (g Guard) actionsOf(script string) (actions []action.Action) {
	calls, _ := shell.Calls(script) // one that does not parse is left to the App
	isOutside := false
	for _, call := range calls {
		if len(call) == 2 && call[0] == "cd" {
			_, inside := g.relative(git.ResolveLinks(call[1]))
			isOutside = filepath.IsAbs(call[1]) && !inside
		}
		if slices.ContainsFunc(call, func(word string) bool { return slices.Contains(harmlessOptions, word) }) {
			continue
		}
		// A word with spaces is a message or a path, whatever options it mentions.
		for i, word := range call {
			call[i] = strings.Join(strings.Fields(word), "_")
		}
		for _, row := range commandActions {
			// A package that is tried out in another folder is no dependency of this project.
			isHarmless := isOutside && row.kind == action.ChangeDependencies
			if !isHarmless && row.command.MatchString(call.String()) {
				actions = append(actions, action.Action{Kind: row.kind})
			}
		}
	}
	return actions
}
