package testrun

import (
	"regexp"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
)

const (
	// program has no folder: a relative path is the repository's own file, and so its own fault.
	program = `(\w[\w.+-]*)`
	// lastLines is where a command says why it stopped.
	lastLines = 200
)

var (
	mayNameAbsence = regexp.MustCompile(`(?i)not ?found|no ?such ?file|ENOENT|cannot run|which\(`)
	// notStarted is what shells and standard libraries say when they cannot find a program.
	notStarted = regexp.MustCompile(strings.Join([]string{
		`(?:sh|\d): (?:exec: )?` + program + `: (?:command )?not found`,
		`\benv: ['‘]?` + program + `['’]?: No such file`,
		`exec: \\?"` + program + `\\?": executable file not found`,
		`\bspawn(?:Sync)? ` + program + ` ENOENT`,
		`Cannot run program "` + program + `"`,
		`No such file or directory - ` + program + `(?: |$)`,
		`assert.*\bwhich\(["']` + program + `["']\)`,
		`(?:^|[\s"'` + "`" + `])` + program + `["'` + "`" + `]? (?:is |was )?not found (?:in|on) (?:the |your )?\$?PATH`,
	}, "|"))
	// Python says the same of a program and of a file. Only the traceback tells them apart.
	pythonNotFound = regexp.MustCompile(`No such file or directory: b?'` + program + `'`)
	pythonStarts   = regexp.MustCompile(`\bsubprocess\.py\b|\b_execvpe\b`)
	// Rust's error names nothing, so the source must.
	rustNotFound = regexp.MustCompile(`code: 2, kind: NotFound|\(os error 2\)`)
	sourceStarts = regexp.MustCompile(`(?:Command::new|subprocess\.\w+)\(\s*\[?\s*["']` + program + `["']`)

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

// lacks does the same for one failure, whose place in the tree is known.
func (in Input) lacks(f tally.Failure, file string, line int) string {
	lines := slices.Concat(f.Message, f.Trace)
	names := saidAbsent(lines)
	text := strings.Join(f.Message, "\n")
	if rustNotFound.MatchString(text) || pythonNotFound.MatchString(text) {
		for _, name := range captures(sourceStarts, in.sourceBefore(file, line)) {
			if rustNotFound.MatchString(text) || strings.Contains(text, "'"+name+"'") {
				names = append(names, name)
			}
		}
	}
	// The shell's own message is then somewhere else in the output.
	if len(names) == 0 && slices.ContainsFunc(f.Message, shellStatus.MatchString) {
		names = saidAbsent(tally.Lines(in.Output))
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

// sourceBefore gives the statement that ends at a line, roughly. With no line, it is the whole file.
func (in Input) sourceBefore(file string, line int) string {
	const statementLines = 12
	if in.Read == nil || file == "" {
		return ""
	}
	lines := strings.Split(string(in.Read(file)), "\n")
	if line > 0 && line <= len(lines) {
		lines = lines[max(0, line-statementLines):line]
	}
	return strings.Join(lines, "\n")
}

func (in Input) firstAbsent(names []string) string {
	for _, name := range names {
		if in.IsAbsent != nil && in.IsAbsent(name) {
			return name
		}
	}
	return ""
}
