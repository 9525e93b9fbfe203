package shell

import (
	"cmp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	// inert commands say nothing about the code by succeeding.
	inert = startsWith(
		`echo|printf|true|:|cd|pushd|popd|pwd|sleep|set|shopt|trap|unset|umask|kill|tee|date|exit|return|wait`,
		`(cat|head|tail|sort|less|nl|wc)( -\S+| \d+)*$`)
	printCall  = ecosystem.Pattern(lang.PrintFunction) + `[( ]\s*('[^']*'|"[^"]*"|\d*)\s*\)?`
	printsOnly = regexp.MustCompile(
		`^` + ecosystem.Pattern(lang.Evaluates) + ` (\s*` + ecosystem.Pattern(lang.InertCode, printCall) + `;?)*\s*$`)

	// The first group that matches in each of these is an option that tells a runner not to run, or not to fail.
	skipsTests      = regexp.MustCompile(` (` + ecosystem.Pattern(lang.SkipsTests) + `)(?: |$)`)
	disarmingOption = regexp.MustCompile(
		` (` + ecosystem.Pattern(lang.DisarmingOption, `--help|--version`) + `)(?: |$)`)
	disarmedCommand = commands(lang.Disarmed)

	listsFiles = regexp.MustCompile(`^` + ecosystem.Pattern(lang.ListsFiles) + ` `)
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
	reaches := passing.status != passed || passing.asserts
	var why string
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
	// In `a || b`, b may run the check again and decide the status, so it must fail too.
	for len(t.failing) < maxRetries && t.fallback.retries(call) {
		t = traceOf(file, append(t.failing, t.fallback.String())...)
	}
	ignored := t.hidden != "" && !t.captured && t.fallback != nil && inert.MatchString(t.fallback.String())
	switch {
	case t.unsure, t.status != passing.status, t.status != passed && !ignored:
		return "", false
	case !t.ran:
		return "the check is never reached", passing.skipped[call.String()]
	}
	listIsCaptured := listsFiles.MatchString(call.String()) && t.captured
	outputIsChecked := t.examiner != "" && traceOf(file, t.examiner).status != passed
	excused = listIsCaptured || outputIsChecked
	return cmp.Or(t.hidden, "a later command replaces its exit status"), excused
}

// retries reports whether c is another way of running the first command's check.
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

// disarmedBy returns the option that keeps a check from running or failing, or "".
func (c Call) disarmedBy() string {
	if c.kind() == 0 && !strings.HasSuffix(c.Program(), "make") {
		return ""
	}
	text := c.String()
	if m := skipsTests.FindStringSubmatch(text); m != nil && c.kind() == Test {
		return m[1]
	}
	for _, pattern := range []*regexp.Regexp{disarmingOption, disarmedCommand} {
		if m := pattern.FindStringSubmatch(text); m != nil {
			return cmp.Or(m[1:]...)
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
