package comments

import (
	"cmp"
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

// maxConsoleEntries is for all of a text's fences together. With more, the text is invalid.
const maxConsoleEntries = 500

// consoleEntries finds the commands in a fence. If any line has a prompt, only such lines are commands.
func consoleEntries(text string) (entries []consoleEntry) {
	lines := strings.Split(continuation.ReplaceAllString(text, " "), "\n")
	hasPrompt := func(line string) bool { return prompt.MatchString(strings.TrimSpace(line)) }
	usesPrompts := slices.ContainsFunc(lines, hasPrompt)
	for _, line := range lines {
		if len(entries) > maxConsoleEntries {
			break
		}
		line = strings.TrimSpace(line)
		var e consoleEntry
		var isCommand bool
		switch {
		case hasPrompt(line):
			e = entryOn(line)
			isCommand = e.command != "" && len(e.command) < maxCommandBytes && !placeholder.MatchString(e.command)
		case !usesPrompts:
			e = entryOn(line)
			isCommand = commandCertainty(e.command) == knownCommand && !readsAsEnglish(e.command)
		}
		if isCommand {
			entries = append(entries, e)
		} else if len(entries) > 0 {
			last := &entries[len(entries)-1]
			last.output = append(last.output, line)
		}
	}
	return entries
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
	if !p.field.describesWork() || !slices.Contains(shellLanguages, p.info) {
		return
	}
	introResult, advises := p.introOutcome()
	if advises || pastState.MatchString(p.intro()) {
		return
	}
	entries := consoleEntries(p.text)
	f.consoleEntries += len(entries)
	if f.consoleEntries > maxConsoleEntries {
		return
	}
	if len(entries) == 0 {
		// Output alone belongs to the command just before it.
		if len(f.assumed) != 1 {
			return
		}
		if result := outputOutcome(p.text); result != "" {
			f.checks[f.assumed[0]].Result = result
			f.assumed = nil
		}
		return
	}
	f.endGroup()
	isReport := p.field == checksField || p.introSaysRan() || introResult == Passed
	dir := folder(p.intro())
	for _, e := range entries {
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
}

var (
	continuation = regexp.MustCompile(`\s*\\\n\s*`)
	outputPasses = regexp.MustCompile(`(?im)^ok\s|\d+ (tests? )?pass(ed|ing)|BUILD SUCCESS|^OK\b|test result: ok|` +
		`\.{3}Passed$|all checks passed|^PASS\b`)
)

func outputOutcome(output string) Result {
	counted := noneFailed.ReplaceAllString(neutralPhrase.ReplaceAllString(output, " "), " ")
	switch {
	case outputFails.MatchString(output) || someFailed.MatchString(strings.ReplaceAll(counted, "except", "")):
		return Failed
	case outputPasses.MatchString(output) || noneFailed.MatchString(output):
		return Passed
	}
	return ""
}
