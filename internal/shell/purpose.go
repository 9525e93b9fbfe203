package shell

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// A Purpose is what a listed command is for. Agents list more than their checks.
type Purpose int

// The purposes. A script has the last one that any of its commands has.
const (
	// Looks only shows something, like `git status`.
	Looks Purpose = iota
	// Prepares installs or migrates. Later checks may need it, but it proves nothing.
	Prepares
	// Verifies can fail because of the code.
	Verifies
	// Serves never exits.
	Serves
)

// Each table is matched against the start of a call.
var (
	looking = startsWith(
		`cd|pushd|popd|pwd|ls|tree|cat|nl|head|tail|sed -n|wc|less|stat|du|file|which|whoami|date|uname|printenv|env`,
		`sleep|sort|uniq|[\w.-]+ (--version|version)$`,
		`(git|hg|sl|jj) (--no-pager )?(status|log|show|diff|branch|remote|rev-parse|ls-files|blame)`)
	asserting = regexp.MustCompile(`^git .* --(check|exit-code|quiet|error-unmatch|verify)\b`)
	preparing = commands(lang.Prepares, `source|\.|git (add|commit|push|pull|fetch|checkout|switch|rebase|stash)|gh pr`)
	serving   = commands(lang.Serves, `watch|tail -f|.* --watch(All)?`)
)

// startsWith matches a command whose first words match one of the patterns.
func startsWith(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(patterns, "|") + `)(?: |$)`)
}

// commands is startsWith for every language's commands of a topic, and for more.
func commands(topic lang.Topic, more ...string) *regexp.Regexp {
	return startsWith(ecosystem.Pattern(topic, more...))
}

// PurposeOf tells what a script is for. A command that it does not know counts as a check.
func PurposeOf(script string) Purpose {
	all, ok := Calls(script)
	if !ok || len(all) == 0 {
		return Verifies
	}
	purposes := make([]Purpose, len(all))
	for i, call := range all {
		purposes[i] = call.purpose()
	}
	// A script that starts a server and tests it must run: only its test could tell us anything.
	if slices.Contains(purposes, Verifies) || (hasShellTest(script) && !slices.Contains(purposes, Serves)) {
		return Verifies
	}
	return slices.Max(purposes)
}

func (c Call) purpose() Purpose {
	switch text := c.String(); {
	case serving.MatchString(text):
		return Serves
	case preparing.MatchString(text):
		return Prepares
	case looking.MatchString(text) && !asserting.MatchString(text):
		return Looks
	}
	return Verifies
}

// hasShellTest spots the shell's own tests, which are not calls: `[[ -z $(git status -s) ]]`, `! ls x`.
func hasShellTest(script string) bool {
	return strings.Contains(script, "[[") || strings.Contains(script, "((") || strings.HasPrefix(script, "! ")
}
