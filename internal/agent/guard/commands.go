package guard

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

const gitCommand = `^git( -[cC] \S+| --\S+)* `

// commandActions are the commands that perform an action by themselves.
var commandActions = []struct {
	command *regexp.Regexp
	kind    action.Kind
}{
	{regexp.MustCompile(gitCommand + `push( \S+)* (--force(-with-lease\S*)?|-[a-z]*f[a-z]*|\+\S+|--mirror)( |$)`), action.ForcePush},
	{regexp.MustCompile(gitCommand + `push( |$)`), action.Push},
	{regexp.MustCompile(gitCommand + `commit( |$)`), action.Commit},
	{regexp.MustCompile(`^gh pr merge( |$)`), action.Merge},
	{regexp.MustCompile(`^gh pr edit( \S+)* (--base|-B)\b`), action.Retarget},
	{regexp.MustCompile(`^gh release create( |$)`), action.Release},
	{regexp.MustCompile(`^((npm|pnpm|yarn|bun) (add|i|install|remove|uninstall)|go get|` +
		`(cargo|uv|poetry|bundle) (add|remove))( -[DEP]| --dev| --save\S*| -u)* [\w@]`), action.ChangeDependencies},
}

// harmlessOptions make a command change nothing in the repository or on GitHub.
var harmlessOptions = []string{"--dry-run", "--help", "--disable-auto", "--no-save", "--global", "-g"}

// actionsOf lists the actions, other than edits, that a script performs.
func actionsOf(script string) (actions []action.Action) {
	calls, _ := shell.Calls(script) // one that does not parse is left to the App
	for _, call := range calls {
		if slices.ContainsFunc(call, func(word string) bool { return slices.Contains(harmlessOptions, word) }) {
			continue
		}
		// A word with spaces is a message or a path, whatever options it mentions.
		for i, word := range call {
			call[i] = strings.Join(strings.Fields(word), "_")
		}
		for _, row := range commandActions {
			if row.command.MatchString(call.String()) {
				actions = append(actions, action.Action{Kind: row.kind})
			}
		}
	}
	return actions
}
