package checks

import (
	"cmp"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// An errorPattern matches what a shell or tool prints when the sandbox lacks something.
// Its first group, if it has one, replaces the %s in the reason.
type errorPattern struct {
	pattern *regexp.Regexp
	meaning environmentError
}

// errorPatterns are tried in order on the end of a check's output. The first match counts.
var errorPatterns = listErrorPatterns()

// missingDependency matches what code prints when it uses something that is not installed.
var missingDependency = regexp.MustCompile(`(?i)` + ecosystem.Pattern(lang.ImportFailed))

func listErrorPatterns() (patterns []errorPattern) {
	add := func(pattern, reason, fix string, certain bool) {
		meaning := environmentError{reason: reason, fix: fix, certain: certain}
		patterns = append(patterns, errorPattern{regexp.MustCompile(pattern), meaning})
	}
	const (
		notInstalled  = "%s is not installed"
		notDownloaded = "it needs dependencies that are not installed"
		noNetwork     = `could not resolve host|temporary failure in name resolution|network is unreachable`
	)
	add(`(?m)^\S+: (?:line )?\d+: (?:exec: )?([^\s:/]+): (?:command )?not found$`, notInstalled, fixTool, false)
	add(`(?m)^\S*(?:make(?:\[\d+\])?|env): ['‘]?([^\s:/'’]+)['’]?: (?:No such file or directory|[Cc]ommand not found)$`,
		notInstalled, fixTool, false)
	add(`(?m)^git: '(lfs)' is not a git command`, "Git's extension %s is not installed", fixTool, false)
	for _, tool := range ecosystem.List(func(l lang.Language) []lang.MissingTool { return l.MissingTools }) {
		add(tool.Pattern, tool.Cause, fixTool, tool.Certain)
	}
	add(ecosystem.Pattern(lang.NotDownloaded), notDownloaded, fixNetwork, true)
	add(ecosystem.Pattern(lang.MaybeNotDownloaded), notDownloaded, fixNetwork, false)
	add(`(?i)`+ecosystem.Pattern(lang.NoNetwork, noNetwork), "it tried to reach the network", fixNetwork, false)
	// Without cgroups, the limit on processes leaves no other record.
	add(`(?i)cannot fork|can't start new thread|unable to create (?:new )?native thread|`+
		`failed to create new OS thread|(?:fork|spawn|pthread_create).*(?:resource temporarily unavailable|EAGAIN)`,
		"it could not start another process or thread", fixProcesses, false)
	return patterns
}

// errorInOutput is zero if the output shows nothing that the sandbox lacks.
func (r *Result) errorInOutput() environmentError {
	found := r.matchErrorPatterns()
	if name := r.lacking(); name != "" && !found.certain {
		return lackError(name)
	}
	return cmp.Or(found, r.refusalError())
}

func (r *Result) matchErrorPatterns() environmentError {
	tail := r.tail()
	for _, p := range errorPatterns {
		match := p.pattern.FindStringSubmatch(tail)
		if match == nil {
			continue
		}
		found := p.meaning
		if len(match) > 1 {
			found.reason = strings.Replace(found.reason, "%s", code(match[1]), 1)
		}
		found.certain = found.certain || r.ExitCode == exitNotFound
		return found
	}
	return environmentError{}
}
