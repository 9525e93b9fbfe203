// Package action names the things that a policy or a handoff can allow or
// forbid, and says which changed paths each of them covers.
package action

import (
	"slices"
	"strings"
)

// Kind is an action's name, as written in a policy.
type Kind string

// The kinds of action. Edit, Delete, Run and Tool take an argument.
const (
	Edit                    Kind = "edit"
	Delete                  Kind = "delete"
	Run                     Kind = "run"
	Tool                    Kind = "tool"
	ChangeCI                Kind = "change_ci"
	ChangeDependencies      Kind = "change_dependencies"
	ChangePermissions       Kind = "change_permissions"
	ChangeAgentInstructions Kind = "change_agent_instructions"
	ChangePolicy            Kind = "change_policy"
	Commit                  Kind = "commit"
	Push                    Kind = "push"
	ForcePush               Kind = "force_push"
	Retarget                Kind = "retarget"
	Merge                   Kind = "merge"
	Deploy                  Kind = "deploy"
	Release                 Kind = "release"
	Message                 Kind = "message"
	Spend                   Kind = "spend"
	// Text is free text, which is shown but never observed.
	Text Kind = "text"
)

var namedKinds = []Kind{
	Edit, Delete, Run, Tool,
	ChangeCI, ChangeDependencies, ChangePermissions, ChangeAgentInstructions, ChangePolicy,
	Commit, Push, ForcePush, Retarget, Merge, Deploy, Release, Message, Spend,
}

func (k Kind) takesArg() bool { return k == Edit || k == Delete || k == Run || k == Tool }

// Action is one thing that may be done. Arg is its glob, command pattern, tool
// name or free text.
type Action struct {
	Kind Kind
	Arg  string
}

// String gives the canonical spelling.
func (a Action) String() string {
	switch {
	case a.Kind == Text:
		return a.Arg
	case a.Kind.takesArg():
		return string(a.Kind) + ":" + a.Arg
	}
	return string(a.Kind)
}

// Parse reads one entry of a list of actions: a canonical name, or plain words
// with or without their negation. What it cannot represent exactly is one Text.
func Parse(text string) []Action {
	name, arg, hasArg := split(text)
	switch {
	case !slices.Contains(namedKinds, name) || name.takesArg() != hasArg:
		if actions := parsePlain(text); actions != nil {
			return actions
		}
		return []Action{{Text, strings.TrimSpace(text)}}
	case name == Edit || name == Delete:
		arg = cleanGlob(arg)
	}
	return []Action{{name, arg}}
}

// split gives the words before the first colon, spelled as a Kind, and the rest.
func split(text string) (name Kind, arg string, hasArg bool) {
	before, arg, hasArg := strings.Cut(unquote(text), ":")
	before = unquote(strings.TrimSuffix(before, "."))
	words := strings.Fields(strings.NewReplacer("-", " ", "_", " ").Replace(strings.ToLower(before)))
	return Kind(strings.Join(words, "_")), unquote(arg), hasArg
}

// unquote removes space, and quotes or backticks around the whole text.
func unquote(text string) string {
	text = strings.TrimSpace(text)
	for _, mark := range []string{"``", "`", `"`, "'"} {
		inner, opens := strings.CutPrefix(text, mark)
		inner, closes := strings.CutSuffix(inner, mark)
		if opens && closes && !strings.Contains(inner, mark) {
			text = strings.TrimSpace(inner)
		}
	}
	return text
}

// Change is one path of a diff.
type Change struct {
	Path        string
	Deleted     bool
	Permissions bool // a workflow whose `permissions` changed
}

// Restricts is Covers for a rule that forbids or asks for approval. It ignores
// letter case, since db/ and DB/ are the same folder on macOS and Windows.
func (a Action) Restricts(c Change) bool {
	if !a.ConcernsPaths() {
		return false
	}
	if a.Covers(c) {
		return true
	}
	a.Arg = FoldPath(a.Arg)
	c.Path = FoldPath(c.Path)
	return a.Covers(c)
}

// Covers reports whether making the change is doing the action. A glob's letter case must match.
func (a Action) Covers(c Change) bool {
	switch a.Kind {
	case Edit:
		return matches(a.Arg, c.Path)
	case Delete:
		return c.Deleted && matches(a.Arg, c.Path)
	case ChangePermissions:
		return c.Permissions || ownerPaths.has(c.Path)
	case ChangeCI:
		return ciPaths.has(c.Path)
	case ChangeDependencies:
		return dependencyPaths.has(c.Path)
	case ChangeAgentInstructions:
		return instructionPaths.has(c.Path)
	case ChangePolicy:
		return policyPaths.has(c.Path)
	}
	return false
}

// ConcernsPaths reports whether the action is seen in a diff.
func (a Action) ConcernsPaths() bool {
	return a.Kind == Edit || a.Kind == Delete || strings.HasPrefix(string(a.Kind), "change_")
}

// Observable reports whether git, GitHub or a recorded check can show the action.
func (a Action) Observable() bool {
	return slices.Contains(namedKinds, a.Kind) && a.Kind != Message && a.Kind != Spend && a.Kind != Tool
}
