package draft

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

var (
	leadingCd = regexp.MustCompile(`^cd +(?:"([^"$\x60]+)"|'([^']+)'|` +
		`([^\s"'$\x60\\;&|*?~-][^\s"'$\x60\\;&|*?]*)) *(?:&&|;|\n)\s*`)
	anyCd = regexp.MustCompile(`\b(cd|pushd)\s`)
	// sideCommand matches commands that edit or show files, which agents chain to a check.
	// A rerun must not repeat them.
	sideCommand = regexp.MustCompile(`^(git|gh|sed|perl|cat|echo|printf|tee|patch|apply_patch|ls|pwd|head|tail|wc|` +
		`grep|rg|(gofmt|goimports) -w|python[\d.]* -)( |$)`)
	assertion = regexp.MustCompile(`^git diff .*--(check|exit-code|quiet)\b`)
	// suiteTask matches tasks and scripts that are checks by their name, though of no known kind.
	suiteTask = regexp.MustCompile(`^((make|just|task|npm run|pnpm|yarn|sh|bash) (run )?)?(\S*[/:_-])?(integration|` +
		`smoke|acceptance|regression|validate|check)(\.sh)?( |$)`)
	// viewer matches what only shapes a check's output for reading.
	viewer = regexp.MustCompile(`^(head|tail|tee|cat|less|[ef]?grep|rg|sed|awk|cut|sort|uniq|wc)( |$)`)
)

// relativeTo gives dir relative to root, and "" for root itself.
func relativeTo(root, dir string) (string, bool) {
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		if relative, err := filepath.Rel(root, target); err == nil && filepath.IsLocal(relative) {
			dir = target
		}
	}
	relative, err := filepath.Rel(root, dir)
	if err != nil || relative == "." {
		return "", err == nil
	}
	return filepath.ToSlash(relative), filepath.IsLocal(relative)
}

// relativeCheck makes a check from a script that starts in dir, with the checkout's absolute path removed.
// It reports false if the script runs outside that checkout.
func relativeCheck(script, dir, root string) (comments.Check, bool) {
	m := leadingCd.FindStringSubmatch(script)
	if m != nil && len(m[0]) < len(script) && filepath.IsAbs(m[1]+m[2]+m[3]) {
		script = script[len(m[0]):]
		dir = m[1] + m[2] + m[3]
	}
	folder, inside := relativeTo(root, dir)
	if up, err := filepath.Rel(filepath.Join(root, folder), root); err == nil && !anyCd.MatchString(script) {
		absolute := regexp.MustCompile(`(^|[\s"'=])` + regexp.QuoteMeta(root) + `($|[\s"'/])`)
		script = absolute.ReplaceAllString(script, "${1}"+up+"${2}")
	}
	return comments.Check{Run: script, Dir: folder, Result: comments.NotRun}, inside
}

// extractChecks keeps only the checks in a command line and the commands that prepare them.
// It also reports whether it dropped a command.
func extractChecks(script string) (kept string, dropped bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return script, false
	}
	var parts []string
	for _, stmt := range flatten(file.Stmts...) {
		text := source(stmt)
		if stmt.Background {
			return script, false
		}
		calls, _ := shell.Calls(text)
		if len(calls) > 0 && !checksCode(text) && !slices.ContainsFunc(calls, mustKeep) {
			dropped = true
			continue
		}
		for whyStatusHidden(source(stmt)) != "" {
			pipe, ok := stmt.Cmd.(*syntax.BinaryCmd)
			if !ok || pipe.Op == syntax.OrStmt || !viewer.MatchString(source(pipe.Y)) {
				break
			}
			stmt = pipe.X
			dropped = true
		}
		parts = append(parts, strings.TrimSuffix(source(stmt), " 2>&1"))
	}
	kept = strings.Join(parts, " && ")
	if strings.Contains(kept, "$?") || strings.Contains(kept, "<<") {
		return script, false
	}
	return kept, dropped
}

// whyStatusHidden says why a failure would not have changed the exit status in an agent's shell,
// which has neither -e nor pipefail.
func whyStatusHidden(script string) string {
	why := shell.Hollow("set +e +o pipefail\n" + script)
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if why != "" || err != nil || strings.Contains(script, "pipefail") {
		return why
	}
	// Hollow assumes that a grep tests the output. An agent's grep only selects lines to read.
	for node := range syntax.Preorder(file) {
		pipe, ok := node.(*syntax.BinaryCmd)
		isPipe := ok && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll)
		if isPipe && viewer.MatchString(source(pipe.Y)) && checksCode(source(pipe.X)) {
			return "a pipe hid its exit status"
		}
	}
	return ""
}

// checksCode reports whether a script is a check. In an agent's transcript, an unknown command seldom is.
func checksCode(script string) bool {
	calls, _ := shell.Calls(script)
	isSuite := func(c shell.Call) bool { return suiteTask.MatchString(c.String()) }
	return shell.KindOf(script) != 0 || slices.ContainsFunc(calls, isSuite)
}

func mustKeep(call shell.Call) bool {
	return !sideCommand.MatchString(call.String()) || assertion.MatchString(call.String())
}

// flatten lists the statements that run one after the other.
func flatten(stmts ...*syntax.Stmt) (all []*syntax.Stmt) {
	for _, stmt := range stmts {
		if and, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && and.Op == syntax.AndStmt && !stmt.Background {
			all = append(all, flatten(and.X, and.Y)...)
		} else {
			all = append(all, stmt)
		}
	}
	return all
}

func source(stmt *syntax.Stmt) string {
	var text strings.Builder
	_ = syntax.NewPrinter(syntax.SingleLine(true)).Print(&text, stmt) // a Builder takes any write
	return strings.TrimSpace(text.String())
}
