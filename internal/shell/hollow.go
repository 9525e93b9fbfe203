package shell

import (
	"cmp"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	// inert commands say nothing about the code by succeeding.
	inert = startsWith(`echo|printf|true|:|cd|pushd|popd|pwd|sleep|set|shopt|trap|unset|umask|kill|tee|date|exit|return|wait`,
		`(cat|head|tail|sort|less|nl|wc)( -\S+| \d+)*$`)
	printsOnly = regexp.MustCompile(`^(python[\d.]* -c|node (-e|--eval)|ruby -e) (\s*((print|console\.log|puts)[( ]\s*('[^']*'|"[^"]*"|\d*)\s*\)?|pass|import sys|(sys\.|process\.)?exit\(0?\));?)*\s*$`)
	// disarming finds the option that tells a runner not to run, or not to fail.
	disarming = []*regexp.Regexp{
		regexp.MustCompile(` (--help|--version|--collect-only|--co|--listTests|--list-tests|--showConfig|--exit-zero|--issues-exit-code[= ]0|--fail-never|-Dmaven\.test\.failure\.ignore(?:=true)?)(?: |$)`),
		regexp.MustCompile(`^go test(?: .*)? (-list|-n|-count[= ]0|-exec[= ](?:/bin/)?true)(?:[ =]|$)`),
		regexp.MustCompile(`^g?make(?: .*)? (-[sk]*[ni][sk]*|--dry-run|--just-print|--ignore-errors)(?: |$)`),
		regexp.MustCompile(`^(?:cargo test|playwright test|rspec|mocha|gradlew?)(?: .*)? (--list|--dry-run)(?: |$)`),
	}
	listsFiles = regexp.MustCompile(`^(?:gofmt|gofumpt|goimports) `)
)

// Hollow says why a failure could not reach the script's exit status, or "" if it could or we cannot tell.
// It traces the script once with every command passing, then once for each command with that one failing.
func Hollow(script string) string {
	file, ok := parse(script)
	if !ok {
		return ""
	}
	all, _ := Calls(script)
	var checks []Call
	seen := map[string]bool{}
	for _, call := range all {
		if text := call.String(); !seen[text] && !inert.MatchString(text) && !printsOnly.MatchString(text) {
			seen[text] = true
			checks = append(checks, call)
		}
	}
	if len(checks) > maxChecks {
		return ""
	}
	passing := traceOf(file)
	if passing.unsure {
		return ""
	}
	var runs Kind
	for _, call := range checks {
		if call.disarmedBy() == "" {
			runs |= call.kind()
		}
	}
	// A script that fails when every command passes expects a failure, as `! grep` does.
	reaches, why := passing.status != passed || passing.asserts, ""
	for _, call := range checks {
		if passing.functions[call[0]] != nil {
			continue
		}
		if option := call.disarmedBy(); option != "" {
			reason := "`" + option + "` keeps it from running or failing"
			// Listing the tests, or a lenient pass, beside a real run hides nothing.
			if call.kind()&^runs != 0 && option != "--version" && option != "--help" {
				return reason
			}
			why = cmp.Or(why, reason)
			continue
		}
		reason, excused := masking(file, call, passing)
		if reason != "" && !excused && call.kind() != 0 {
			return reason
		}
		why = cmp.Or(why, reason)
		reaches = reaches || reason == ""
	}
	if reaches {
		return ""
	}
	return cmp.Or(why, "it only prints")
}

// masking says what keeps one command's failure from the exit status, and whether another command stands in for it.
func masking(file *syntax.File, call Call, passing *trace) (reason string, excused bool) {
	t := traceOf(file, call.String())
	// In `a || b`, a second way of running the check has the last word, so it must fail too.
	for len(t.failing) < maxRetries && t.rescuer.retries(call) {
		t = traceOf(file, append(t.failing, t.rescuer.String())...)
	}
	ignored := t.hidden != "" && !t.captured && t.rescuer != nil && inert.MatchString(t.rescuer.String())
	switch {
	case t.unsure, t.status != passing.status, t.status != passed && !ignored:
		return "", false
	case !t.ran:
		return "the check is never reached", passing.fallbacks[call.String()]
	}
	excused = listsFiles.MatchString(call.String()) && t.captured ||
		t.judge != "" && traceOf(file, t.judge).status != passed
	return cmp.Or(t.hidden, "a later command replaces its exit status"), excused
}

func (c Call) retries(first Call) bool {
	if c == nil || inert.MatchString(c.String()) || c.purpose() != Verifies || c.disarmedBy() != "" {
		return false
	}
	return first.kind() == 0 || c.kind()&first.kind() != 0
}

// These bound the number of traces.
const (
	maxChecks  = 100
	maxRetries = 5
)

func (c Call) disarmedBy() string {
	if c.kind() == 0 && !strings.HasSuffix(c.Program(), "make") {
		return ""
	}
	text := c.String()
	if found := skipsTests.FindStringSubmatch(text); found != nil && c.kind() == Test {
		return found[1]
	}
	for _, pattern := range disarming {
		if found := pattern.FindStringSubmatch(text); found != nil {
			return found[1]
		}
	}
	return ""
}

// Inverts reports whether a script expects a command to fail, or judges its status or output itself.
func Inverts(script string) bool { return inverts(script, 0) }

func inverts(script string, depth int) bool {
	file, ok := parse(script)
	return ok && contains(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			return node.Negated
		case *syntax.ParamExp:
			return node.Param != nil && (node.Param.Value == "?" || node.Param.Value == "PIPESTATUS")
		case *syntax.IfClause:
			return len(node.Cond) > 0 && runsTests(node.Cond[len(node.Cond)-1])
		case *syntax.BinaryCmd:
			call := callOf(node.Y.Cmd)
			return node.Op == syntax.AndStmt && len(call) > 0 && (call[0] == "false" || call.String() == "exit 1")
		}
		call := callOf(node)
		if inner, nested := call.script(); nested {
			return depth < maxNesting && inverts(inner, depth+1)
		}
		return len(call) > 0 && seeksFailure.MatchString(call.String())
	})
}

var seeksFailure = regexp.MustCompile(`^([ef]?grep|rg) .*(?i:fail|error|panic|not ok)`)

func runsTests(stmt *syntax.Stmt) bool {
	return contains(stmt, func(node syntax.Node) bool {
		call := callOf(node)
		return len(call) > 0 && call.kind()&Test != 0
	})
}
