package draft

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/testrun"
)

// exitNotFound is the shell's status for a command that does not exist.
const exitNotFound = 127

var (
	// make has a status of its own, and gives the shell's in its last words.
	makeNotFound = regexp.MustCompile(`^g?make(?:\[\d+\])?: \*\*\* .*Error (\d+)$`)
	// notFound has the wordings of a user's machine that the sandbox never prints: zsh's, make's and Debian's.
	notFound = regexp.MustCompile(`(?m)command not found: ([\w.+-]+)\s*$|^([\w.+-]+): command not found|` +
		`^g?make(?:\[\d+\])?: ([\w.+-]+): (?:No such file|Command not found)`)
	failureLine = regexp.MustCompile(`(?m)^\W*(?:FAIL|FAILED|not ok)\b`)
)

// A failure is how a command ended that did not pass.
type failure struct {
	script, output string
	exitCode       int
	report         *testrun.Report
	// isAbsent reports whether a program really is missing.
	isAbsent func(program string) bool
}

// missingProgram names the program whose absence stopped the command before anything had failed, or is "".
// A test may print the same words, so the exit status must agree with them.
func (f failure) missingProgram() string {
	endedNotFound := f.exitCode == exitNotFound || makeEndedNotFound(f.output)
	if !endedNotFound || testsFailed(f.report) || failureLine.MatchString(f.output) {
		return ""
	}
	name := testrun.Lacks(testrun.Input{Output: f.output, IsAbsent: f.isAbsent})
	for _, match := range notFound.FindAllStringSubmatch(f.output, -1) {
		if named := strings.Join(match[1:], ""); f.isAbsent(named) {
			name = named
		}
	}
	if name == "" || f.followsFailure(name) {
		return ""
	}
	return name
}

// testsFailed does not count the entry that a report makes for a command that could not start.
func testsFailed(report *testrun.Report) bool {
	isReal := func(f testrun.Failure) bool { return !f.Load || f.Name != "test command" }
	return report != nil && slices.ContainsFunc(report.Failures, isReal)
}

// makeEndedNotFound reads the first of make's errors. The later ones come from the makes that called it.
func makeEndedNotFound(output string) bool {
	for line := range strings.Lines(output) {
		if match := makeNotFound.FindStringSubmatch(strings.TrimSpace(line)); match != nil {
			return match[1] == "127"
		}
	}
	return false
}

// followsFailure reports whether the script calls the program only once another has failed, as in `a || b`.
func (f failure) followsFailure(program string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(f.script), "")
	if err != nil {
		return false
	}
	isMissing := func(c shell.Call) bool { return c.Program() == program }
	wasNotFound := func(c shell.Call) bool { return strings.Contains(f.output, c.Program()+": command not found") }
	for node := range syntax.Preorder(file) {
		if or, ok := node.(*syntax.BinaryCmd); ok && or.Op == syntax.OrStmt {
			first, _ := shell.Calls(source(or.X))
			second, _ := shell.Calls(source(or.Y))
			if slices.ContainsFunc(second, isMissing) && !slices.ContainsFunc(first, wasNotFound) {
				return true
			}
		}
	}
	return false
}

// absentFrom tells whether a program is in none of the folders.
func absentFrom(folders []string) func(string) bool {
	return func(program string) bool {
		return !slices.ContainsFunc(folders, func(folder string) bool {
			_, err := exec.LookPath(filepath.Join(folder, program))
			return err == nil
		})
	}
}
