package testrun

import (
	"regexp"
	"strings"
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

func readCargo(t *tally, lines []string) {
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
			logs[m[1]] = after(lines, i, cargoLogEnd)
			names = append(names, m[1]) // -q names a failure only here
		} else if m := cargoSummary.FindStringSubmatch(line); m != nil {
			n := figures(m[1])
			t.count(counts{n["passed"] + n["measured"], n["failed"], n["ignored"]})
			for _, name := range names {
				if n["failed"] > 0 {
					t.fail(cargoFailure(target, name, logs[name]))
				}
			}
			names, logs = nil, map[string][]string{}
			unfinished--
		} else if m := cargoBroken.FindStringSubmatch(line); m != nil {
			t.fail(failure{name: m[1], message: firstError[:min(len(firstError), 1)], trace: firstError, load: true})
		} else if firstError == nil && rustError.MatchString(line) {
			firstError = append([]string{line}, after(lines, i, rustErrorEnd)...)
		}
	}
	if unfinished > 0 {
		t.uncounted()
	}
}

func cargoFailure(target, name string, log []string) failure {
	f := failure{name: strings.TrimSpace(target + " " + cargoDocLine.ReplaceAllString(name, "")), message: log, trace: log}
	for i, line := range log {
		if cargoPanic.MatchString(line) { // this line holds a thread id
			f.message, f.trace = log[i+1:], log[i:]
			break
		}
	}
	return f
}
