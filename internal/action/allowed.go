package action

import (
	"path"
	"slices"
	"strings"
)

// forbiddenUnlessListed are the actions that `next.allowed` forbids by leaving them out.
var forbiddenUnlessListed = []Action{
	{Kind: ForcePush}, {Kind: Retarget}, {Kind: Merge}, {Kind: Deploy}, {Kind: Release}, {Kind: ChangeCI},
	{Kind: ChangeDependencies}, {Kind: ChangePermissions}, {Kind: ChangeAgentInstructions}, {Kind: ChangePolicy},
}

// Unlisted returns what a list under `next.allowed` forbids.
func Unlisted(allowed []Action) []Action {
	isListed := func(a Action) bool { return slices.Contains(allowed, a) }
	return slices.DeleteFunc(slices.Clone(forbiddenUnlessListed), isListed)
}

// Outside reports whether an allowed list leaves a change out. A list with no edit: entry allows any path.
func Outside(allowed []Action, c Change) bool {
	limitsPaths := slices.ContainsFunc(allowed, func(a Action) bool { return a.Kind == Edit })
	return limitsPaths && !slices.ContainsFunc(allowed, func(a Action) bool { return a.Covers(c) })
}

// NamesTool reports whether a rule is about the tool with this name.
func (a Action) NamesTool(name string) bool {
	pattern := strings.ToLower(strings.Trim(a.Arg, "`"))
	matched, _ := path.Match(pattern, strings.ToLower(name)) // a bad pattern matches nothing
	return matched && (a.Kind == Tool || a.Kind == Text)
}
