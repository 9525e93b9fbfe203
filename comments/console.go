package comments

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	shellLanguages = []string{
		"", "sh", "bash", "zsh", "shell", "console",
		"shell-session", "shellsession", "terminal", "text", "txt", "powershell",
	}
	prompt       = regexp.MustCompile(`^(?:\(\S+\) )?(?:\S+@\S+ ?)?[$❯] +`)
	trailingNote = regexp.MustCompile(`\s+(?:#|→|->|=>)\s.*|\s+\p{So}.*`)
	// outputFails matches how test runners print a failure. The bare words also occur in test names and logs.
	outputFails = regexp.MustCompile(`(?m)^\s*(FAIL\b|FAILED\b|--- FAIL|BUILD FAIL|\[\w+\] BUILD FAIL|` +
		`error(\[\w+\]| TS\d+)?:|Error:|ERROR\b|npm (ERR!|error)|Traceback|make.*\*\*\*|panic:|not ok )|` +
		`\.{3}Failed$|: error\b|test result: FAILED|(?i:exit (code|status):? [1-9])|command not found`)
)

// A consoleEntry is a command in a code fence, with the note on its line and the output below it.
type consoleEntry struct {
	command, note string
	output        []string
}

// consoleEntries finds the commands in a fence. If any line has a prompt, only such lines are commands.
func consoleEntries(text string) iter.Seq[consoleEntry] {
	if strings.Contains(text, "\\\n") {
		text = continuation.ReplaceAllString(text, " ")
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	usesPrompts := slices.ContainsFunc(lines, hasPrompt)
	return func(yield func(consoleEntry) bool) {
		var last consoleEntry
		outputStart := 0
		for i, line := range lines {
			next, isCommand := commandOn(line, usesPrompts)
			if !isCommand {
				continue
			}
			last.output = lines[outputStart:i]
			if last.command != "" && !yield(last) {
				return
			}
			last = next
			outputStart = i + 1
		}
		if last.command != "" {
			last.output = lines[outputStart:]
			yield(last)
		}
	}
}

func hasPrompt(line string) bool {
	hasSign := strings.Contains(line, "$ ") || strings.Contains(line, "❯ ")
	return hasSign && prompt.MatchString(line)
}

func commandOn(line string, usesPrompts bool) (e consoleEntry, isCommand bool) {
	switch {
	case hasPrompt(line):
		e = entryOn(line)
		return e, e.command != "" && len(e.command) < maxCommandBytes && !placeholder.MatchString(e.command)
	case !usesPrompts && mayOpenWithProgram(line):
		e = entryOn(line)
		return e, commandCertainty(e.command) == knownCommand && !readsAsEnglish(e.command)
	}
	return e, false
}

func entryOn(line string) consoleEntry {
	command := prompt.ReplaceAllString(line, "")
	if at := trailingNote.FindStringIndex(maskMatches(command, quotes)); at != nil {
		return consoleEntry{command: command[:at[0]], note: command[at[0]:]}
	}
	return consoleEntry{command: command}
}

// summaryLines is how far from its end a runner prints its counts.
const summaryLines = 10

// readFence reads a console transcript, or a list of commands under a line that says that they were run.
func (f *checkFinder) readFence(p passage) {
	if !p.field.describesWork() || p.isSource {
		return
	}
	introResult, advises := p.introOutcome()
	if advises || pastState.MatchString(p.intro()) {
		return
	}
	isReport := p.field == checksField || p.introSaysRan() || introResult == Passed
	dir := folder(p.intro())
	hasCommand := false
	for e := range consoleEntries(p.text) {
		if f.hasTooManyChecks() {
			return
		}
		if !hasCommand {
			f.endGroup()
			hasCommand = true
		}
		if to, ok := strings.CutPrefix(e.command, "cd "); ok && !strings.ContainsAny(to, " ;&") {
			dir = changeDir(dir, to)
			continue
		}
		stated := cmp.Or(outcome(e.note), outputOutcome(strings.Join(e.output, "\n")))
		check := Check{Run: e.command, Dir: dir, Result: cmp.Or(stated, introResult, Passed)}
		if check.Result == Passed {
			check.Tests = testCountIn(e.command, strings.Join(e.output[max(0, len(e.output)-summaryLines):], "; "))
		}
		if stated != Failed || outcome(e.note) != Failed {
			check = withSearchResult(check, e.note+" "+strings.Join(e.output[:min(len(e.output), 1)], ""))
		}
		switch {
		case stated == "" && isReport:
			f.assumed = append(f.assumed, f.add(check))
		case stated == "":
			f.candidates = append(f.candidates, check)
		case isReport, stated == Passed && commandCertainty(e.command) == knownCommand:
			f.add(check)
		}
	}
	// Output alone belongs to the command just before it.
	if !hasCommand && len(f.assumed) == 1 {
		if result := outputOutcome(p.text); result != "" {
			f.checks[f.assumed[0]].Result = result
			f.assumed = nil
		}
	}
}

var (
	continuation = regexp.MustCompile(`\s*\\\n\s*`)
	outputPasses = regexp.MustCompile(`(?im)^ok\s|\d+ (tests? )?pass(ed|ing)|BUILD SUCCESS|^OK\b|test result: ok|` +
		`\.{3}Passed$|all checks passed|^PASS\b`)
)

func outputOutcome(output string) Result {
	switch {
	case outputFails.MatchString(output) || countsFailures(output):
		return Failed
	case outputPasses.MatchString(output) || noneFailed.MatchString(output):
		return Passed
	}
	return ""
}

func countsFailures(output string) bool {
	if !mayCountFailures.MatchString(output) {
		return false
	}
	counted := noneFailed.ReplaceAllString(neutralPhrase.ReplaceAllString(output, " "), " ")
	return someFailed.MatchString(strings.ReplaceAll(counted, "except", ""))
}
