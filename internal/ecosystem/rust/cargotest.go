package rust

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	cargoSummary = regexp.MustCompile(`^test result: (?:ok|FAILED)\. (\d+ passed; .*)$`)
	cargoStart   = regexp.MustCompile(`^running \d+ tests?$`)
	cargoTarget  = regexp.MustCompile(`^ +Running (?:unittests )?(\S+) \(.*/([^/]+)-[0-9a-f]+\)$|^ +(Doc-tests \S+)$`)
	cargoFailed  = regexp.MustCompile(`^test (.+?)(?: - should panic)? \.\.\. FAILED$`)
	cargoLog     = regexp.MustCompile(`^---- (.+) stdout ----$`)
	cargoLogEnd  = regexp.MustCompile(`^(---- .+ ----$|failures:$|test result: )`)
	cargoDocLine = regexp.MustCompile(` \(line \d+\)`)
	cargoPanic   = regexp.MustCompile(`^thread '.*panicked at \S+:$`)
	rustError    = regexp.MustCompile(`^error(\[E\d+\])?: `)
	rustErrorEnd = regexp.MustCompile(`^(error|$)`)
	cargoBroken  = regexp.MustCompile("^error: could not compile `([^`]+)`")
)

func readCargo(t *tally.Tally, lines []string) {
	var target string
	var names, firstError []string
	logs := map[string][]string{}
	unfinished := 0
	for i, line := range lines {
		if m := cargoTarget.FindStringSubmatch(line); m != nil {
			target = strings.TrimSpace(m[2] + " " + m[1] + m[3])
		} else if cargoStart.MatchString(line) {
			unfinished++
		} else if m := cargoFailed.FindStringSubmatch(line); m != nil {
			names = append(names, m[1])
		} else if m := cargoLog.FindStringSubmatch(line); m != nil {
			logs[m[1]] = tally.After(lines, i, cargoLogEnd)
			names = append(names, m[1]) // -q names a failure only here
		} else if m := cargoSummary.FindStringSubmatch(line); m != nil {
			n := tally.Figures(m[1])
			t.Count(tally.Counts{Passed: n["passed"] + n["measured"], Failed: n["failed"], Skipped: n["ignored"]})
			for _, name := range names {
				if n["failed"] > 0 {
					t.Fail(cargoFailure(target, name, logs[name]))
				}
			}
			names = nil
			logs = map[string][]string{}
			unfinished--
		} else if m := cargoBroken.FindStringSubmatch(line); m != nil {
			message := firstError[:min(len(firstError), 1)]
			t.Fail(tally.Failure{Name: m[1], Message: message, Trace: firstError, Load: true})
		} else if firstError == nil && rustError.MatchString(line) {
			firstError = append([]string{line}, tally.After(lines, i, rustErrorEnd)...)
		}
	}
	if unfinished > 0 {
		t.RanUncounted()
	}
}

func cargoFailure(target, name string, log []string) tally.Failure {
	name = strings.TrimSpace(target + " " + cargoDocLine.ReplaceAllString(name, ""))
	f := tally.Failure{Name: name, Message: log, Trace: log}
	for i, line := range log {
		if cargoPanic.MatchString(line) { // this line holds a thread id
			f.Message = log[i+1:]
			f.Trace = log[i:]
			break
		}
	}
	return f
}
