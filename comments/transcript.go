package comments

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	shellLanguages = []string{"", "sh", "bash", "zsh", "shell", "console", "shell-session", "shellsession", "terminal", "text", "txt", "powershell"}
	prompt         = regexp.MustCompile(`^(?:\(\S+\) )?(?:\S+@\S+ ?)?[$❯] +`)
	remark         = regexp.MustCompile(`\s+(?:#|→|->|=>)\s.*|\s+\p{So}.*`)
	// outputFails is how runners say so. Test names and logs use such words too, so it asks for their form.
	outputFails = regexp.MustCompile(`(?m)^\s*(FAIL\b|FAILED\b|--- FAIL|BUILD FAIL|\[\w+\] BUILD FAIL|error(\[\w+\]| TS\d+)?:|Error:|ERROR\b|npm (ERR!|error)|Traceback|make.*\*\*\*|panic:|not ok )|` +
		`\.{3}Failed$|: error\b|test result: FAILED|(?i:exit (code|status):? [1-9])|command not found`)
)

// readFence reads a console transcript, or a list of commands under a line that says that they were run.
func (r *reporter) readFence(p passage) {
	if !slices.Contains(shellLanguages, p.info) {
		return
	}
	lead, advises := p.leadOutcome()
	if advises || pastState.MatchString(p.lead()) {
		return
	}
	reported := p.field == checksField || p.ranLead() || lead == Passed
	lines := strings.Split(continuation.ReplaceAllString(p.text, " "), "\n")
	prompted := slices.ContainsFunc(lines, func(line string) bool { return prompt.MatchString(strings.TrimSpace(line)) })
	type entry struct {
		command, note string
		output        []string
	}
	var entries []entry
	for _, line := range lines {
		line = strings.TrimSpace(line)
		command := prompt.ReplaceAllString(line, "")
		note := ""
		if at := remark.FindStringIndex(quotes.ReplaceAllStringFunc(command, func(q string) string { return strings.Repeat("x", len(q)) })); at != nil {
			command, note = command[:at[0]], command[at[0]:]
		}
		switch {
		case prompted && prompt.MatchString(line) && !placeholder.MatchString(command) && command != "" && len(command) < maxCommandBytes,
			!prompted && commandCertainty(command) == knownCommand && !readsAsEnglish(command):
			entries = append(entries, entry{command: command, note: note})
		case len(entries) > 0:
			last := &entries[len(entries)-1]
			last.output = append(last.output, line)
		}
	}
	if len(entries) == 0 {
		// Output alone belongs to the command just before it.
		if said := outputOutcome(p.text); said != "" && len(r.unjudged) == 1 {
			r.checks[r.unjudged[0]].Result, r.unjudged = said, nil
		}
		return
	}
	r.unjudged, r.waiting = nil, nil
	dir := folder(p.lead())
	for _, e := range entries {
		if to, ok := strings.CutPrefix(e.command, "cd "); ok && !strings.ContainsAny(to, " ;&") {
			if dir = path.Join(dir, to); path.IsAbs(to) || strings.HasPrefix(dir, "..") || strings.HasPrefix(dir, "~") || dir == "." {
				dir = ""
			}
			continue
		}
		said := cmp.Or(outcome(e.note), outputOutcome(strings.Join(e.output, "\n")))
		check := Check{Run: e.command, Dir: dir, Result: cmp.Or(said, lead, Passed)}
		switch {
		case said != "" && (reported || said == Passed && commandCertainty(e.command) == knownCommand):
			r.add(check)
		case reported:
			r.unjudged = append(r.unjudged, r.add(check))
		case said == "":
			r.waiting = append(r.waiting, check)
		}
	}
}

var (
	continuation = regexp.MustCompile(`\s*\\\n\s*`)
	outputPasses = regexp.MustCompile(`(?im)^ok\s|\d+ (tests? )?pass(ed|ing)|BUILD SUCCESS|^OK\b|test result: ok|\.{3}Passed$|all checks passed|^PASS\b`)
)

func outputOutcome(output string) Result {
	switch counted := noneFailed.ReplaceAllString(beside.ReplaceAllString(output, " "), " "); {
	case outputFails.MatchString(output) || someFailed.MatchString(strings.ReplaceAll(counted, "except", "")):
		return Failed
	case outputPasses.MatchString(output) || noneFailed.MatchString(output):
		return Passed
	}
	return ""
}
