package checks

import "regexp"

// obstacleSigns are what shells and tools print when the sandbox lacks something.
// The first group, if any, fills the %s of the cause.
var obstacleSigns = []struct {
	sign *regexp.Regexp
	obstacle
}{
	{regexp.MustCompile(`(?m)^\S+: (?:line )?\d+: (?:exec: )?([^\s:/]+): (?:command )?not found$`), obstacle{"%s is not installed", fixTool, false}},
	{regexp.MustCompile(`(?m)^\S*(?:make(?:\[\d+\])?|env): ['‘]?([^\s:/'’]+)['’]?: (?:No such file or directory|[Cc]ommand not found)$`), obstacle{"%s is not installed", fixTool, false}},
	{regexp.MustCompile(`(?m)^\S*python[\d.]*: No module named (\S+)$`), obstacle{"the Python module %s is not installed", fixTool, false}},
	{regexp.MustCompile(`(?m)^go: \S+ requires (go >= \S+)`), obstacle{"it needs %s, which is newer than the installed Go", fixTool, true}},
	{regexp.MustCompile(`module lookup disabled by GOPROXY=off|reading file:///home/sandbox/go/pkg/mod/cache/download/|npm (?:ERR!|error) code ENOTCACHED`), obstacle{"it needs dependencies that are not installed", fixNetwork, true}},
	{regexp.MustCompile(`(?m)^error: toolchain '(\S+)' is not installed`), obstacle{"the Rust toolchain %s is not installed", fixTool, true}},
	{regexp.MustCompile(`(?m)^error: no such command: .(\w[\w-]*)`), obstacle{"Cargo's %s is not installed", fixTool, false}},
	{regexp.MustCompile(`ERROR: No matching distribution found for|because the network was disabled|Network connectivity is disabled|you're using offline mode|but --offline was specified`),
		obstacle{"it needs dependencies that are not installed", fixNetwork, false}},
	{regexp.MustCompile(`(?i)could not resolve host|temporary failure in name resolution|network is unreachable|\b(?:ENOTFOUND|EAI_AGAIN|ENETUNREACH)\b|dial (?:tcp|udp).*: lookup `),
		obstacle{"it tried to reach the network", fixNetwork, false}},
}

// missingDependency is what code prints when it uses something that is not installed.
var missingDependency = regexp.MustCompile(`(?i)no module named|ImportError|PackageNotFoundError|DistributionNotFound|fixture '\S+' not found|` +
	`cannot find (?:module|package)|MODULE_NOT_FOUND|(?:could not|failed to|can't) resolve|no required module provides|missing go\.sum|can't find crate|unresolved import`)
