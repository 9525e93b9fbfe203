package checks

import (
	"regexp"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// An obstacleSign is what a shell or tool prints when the sandbox lacks something.
// The first group of sign, if it has one, replaces the %s in the cause.
type obstacleSign struct {
	sign *regexp.Regexp
	obstacle
}

// obstacleSigns are tried in order on the end of a check's output. The first match counts.
var obstacleSigns = listObstacleSigns()

// missingDependency matches what code prints when it uses something that is not installed.
var missingDependency = regexp.MustCompile(`(?i)` + ecosystem.Pattern(lang.ImportFailed))

func listObstacleSigns() (signs []obstacleSign) {
	add := func(pattern, cause, fix string, certain bool) {
		signs = append(signs, obstacleSign{regexp.MustCompile(pattern), obstacle{cause, fix, certain}})
	}
	const (
		notInstalled  = "%s is not installed"
		notDownloaded = "it needs dependencies that are not installed"
		noNetwork     = `could not resolve host|temporary failure in name resolution|network is unreachable`
	)
	add(`(?m)^\S+: (?:line )?\d+: (?:exec: )?([^\s:/]+): (?:command )?not found$`, notInstalled, fixTool, false)
	add(`(?m)^\S*(?:make(?:\[\d+\])?|env): ['‘]?([^\s:/'’]+)['’]?: (?:No such file or directory|[Cc]ommand not found)$`,
		notInstalled, fixTool, false)
	for _, tool := range ecosystem.List(func(l lang.Language) []lang.MissingTool { return l.MissingTools }) {
		add(tool.Pattern, tool.Cause, fixTool, tool.Certain)
	}
	add(ecosystem.Pattern(lang.NotDownloaded), notDownloaded, fixNetwork, true)
	add(ecosystem.Pattern(lang.MaybeNotDownloaded), notDownloaded, fixNetwork, false)
	add(`(?i)`+ecosystem.Pattern(lang.NoNetwork, noNetwork), "it tried to reach the network", fixNetwork, false)
	return signs
}
