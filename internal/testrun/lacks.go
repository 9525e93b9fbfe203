package testrun

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	// program has no folder: a relative path is the repository's own file, and so its own fault.
	program = `(\w[\w.+-]*)`
	// lastLines is where a command says why it stopped.
	lastLines = 200
)

var (
	mayNameAbsence = regexp.MustCompile(`(?i)not ?found|no ?such ?file|ENOENT|cannot run`)
	// notStarted is what shells and standard libraries say when they cannot find a program.
	notStarted = regexp.MustCompile(strings.Join([]string{
		`(?:sh|\d): (?:exec: )?` + program + `: (?:command )?not found`,
		`\benv: ['‘]?` + program + `['’]?: No such file`,
		`exec: \\?"` + program + `\\?": executable file not found`,
		`\bspawn(?:Sync)? ` + program + ` ENOENT`,
		`Cannot run program "` + program + `"`,
		`No such file or directory - ` + program + `(?: |$)`,
		`(?:^|[\s"'\x60])` + program + `["'\x60]? (?:is |was )?not found (?:in|on) (?:the |your )?\$?PATH`,
	}, "|"))
	// Python says the same of a program and of a file. Only the traceback tells them apart.
	pythonNotFound = regexp.MustCompile(`No such file or directory: b?'` + program + `'`)
	pythonStarts   = regexp.MustCompile(`\bsubprocess\.py\b|\b_execvpe\b`)
	// Some errors name nothing, as in Rust or after spawnSync, so the test's source must.
	sourceStarts = regexp.MustCompile(`(?:Command::new|exec\.(?:Command|LookPath)|subprocess\.\w+|spawn(?:Sync)?|` +
		`assert.*\bwhich)\(\s*\[?\s*["']` + program + `["']`)
	testStart = regexp.MustCompile(`\b(?:def|fn|func) |\b(?:it|test|t\.Run)\(`)

	noSuchFile = regexp.MustCompile(`(?i)no ?such ?file|ENOENT|FileNotFound|: not found|cannot run program`)
	systemFile = regexp.MustCompile(`(?:^|[\s"'‘(])(/(?:etc|sys|dev|run|var|usr|opt|s?bin)/[\w./+-]*\w)`)
	// scratchFile is in a folder that only the command itself fills.
	scratchFile = regexp.MustCompile(`^/(?:var/tmp|dev/shm)/`)
	// shellStatus is a shell's status for a missing program, also as wait(2) gives it.
	shellStatus = regexp.MustCompile(`(?:^|[\s=(])(?:127|32512)(?:[\s,)]|\.?$)`)
)

// Lacks names a program or system file that the end of the output says is missing, and that really is.
func Lacks(in Input) string {
	const maxBytes = 16 << 10
	lines := tally.Lines(in.Output[max(0, len(in.Output)-maxBytes):])
	return in.firstAbsent(saidAbsent(lines[max(0, len(lines)-lastLines):]))
}

// lacks does the same for one failure, whose place in the tree is known. inLog answers for the whole output.
func (in Input) lacks(f tally.Failure, file string, line int, inLog func() string) string {
	lines := slices.Concat(f.Message, f.Trace)
	names := saidAbsent(lines)
	for _, name := range captures(sourceStarts, in.testSource(file, line)) {
		if line > 0 || strings.Contains(strings.Join(f.Message, "\n"), "'"+name+"'") {
			names = append(names, name)
		}
	}
	// The shell's own message is then somewhere else in the output.
	if len(names) == 0 && slices.ContainsFunc(f.Message, shellStatus.MatchString) {
		return inLog()
	}
	return in.firstAbsent(names)
}

// saidAbsent lists the programs and system files that the lines may be saying do not exist.
func saidAbsent(lines []string) (names []string) {
	for _, line := range lines {
		if !mayNameAbsence.MatchString(line) {
			continue
		}
		names = append(names, captures(notStarted, line)...)
		if pythonNotFound.MatchString(line) && slices.ContainsFunc(lines, pythonStarts.MatchString) {
			names = append(names, captures(pythonNotFound, line)...)
		}
		if noSuchFile.MatchString(line) {
			names = append(names, slices.DeleteFunc(captures(systemFile, line), scratchFile.MatchString)...)
		}
	}
	return names
}

// captures gives the text of each match's groups, of which only one takes part.
func captures(pattern *regexp.Regexp, text string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, strings.Join(match[1:], ""))
	}
	return found
}

// testSource gives a test from its start to the line that failed. With no line, it gives the whole file.
func (in Input) testSource(file string, line int) string {
	const maxLines = 30
	if in.Read == nil || file == "" {
		return ""
	}
	lines := strings.Split(string(in.Read(file)), "\n")
	if line == 0 {
		return strings.Join(lines, "\n")
	}
	end := min(line, len(lines))
	start := end - 1
	for start > max(0, end-maxLines) && !testStart.MatchString(lines[start]) {
		start--
	}
	return strings.Join(lines[start:end], "\n")
}

func (in Input) firstAbsent(names []string) string {
	for _, name := range names {
		if in.IsAbsent != nil && in.IsAbsent(name) {
			return name
		}
	}
	return ""
}
