package draft

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/shell"
)

var (
	leadingCd = regexp.MustCompile(`^cd +(?:"([^"$\x60]+)"|'([^']+)'|([^\s"'$\x60\\;&|*?~-][^\s"'$\x60\\;&|*?]*)) *(?:&&|;|\n)\s*`)
	anyCd     = regexp.MustCompile(`\b(cd|pushd)\s`)
	// aside matches the edits and glances that agents chain to a check. A rerun must not repeat them.
	aside     = regexp.MustCompile(`^(git|gh|sed|perl|cat|echo|printf|tee|patch|apply_patch|ls|pwd|head|tail|wc|grep|rg|(gofmt|goimports) -w|python[\d.]* -)( |$)`)
	assertion = regexp.MustCompile(`^git diff .*--(check|exit-code|quiet)\b`)
	// suiteTask matches tasks and scripts that are checks by their name, though of no known kind.
	suiteTask = regexp.MustCompile(`^((make|just|task|npm run|pnpm|yarn|sh|bash) (run )?)?(\S*[/:_-])?(integration|smoke|acceptance|regression|validate|check)(\.sh)?( |$)`)
	// viewer matches what only shapes a check's output for reading.
	viewer = regexp.MustCompile(`^(head|tail|tee|cat|less|[ef]?grep|rg|sed|awk|cut|sort|uniq|wc)( |$)`)
)

// within gives dir relative to root, and "" for root itself.
func within(root, dir string) (string, bool) {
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

// place makes a check of a script that starts in dir, free of the path of the checkout at root.
// It reports false if the script runs outside that checkout.
func place(script, dir, root string) (comments.Check, bool) {
	if m := leadingCd.FindStringSubmatch(script); m != nil && len(m[0]) < len(script) && filepath.IsAbs(m[1]+m[2]+m[3]) {
		script, dir = script[len(m[0]):], m[1]+m[2]+m[3]
	}
	folder, inside := within(root, dir)
	if up, err := filepath.Rel(filepath.Join(root, folder), root); err == nil && !anyCd.MatchString(script) {
		absolute := regexp.MustCompile(`(^|[\s"'=])` + regexp.QuoteMeta(root) + `($|[\s"'/])`)
		script = absolute.ReplaceAllString(script, "${1}"+up+"${2}")
	}
	return comments.Check{Run: script, Dir: folder, Result: comments.NotRun}, inside
}

// essence cuts a command line down to its checks and what prepares them, and reports whether a command was dropped.
func essence(script string) (kept string, dropped bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return script, false
	}
	var parts []string
	for _, stmt := range chain(file.Stmts...) {
		text := source(stmt)
		if stmt.Background {
			return script, false
		}
		if calls, _ := shell.Calls(text); len(calls) > 0 && !checksCode(text) &&
			!slices.ContainsFunc(calls, func(c shell.Call) bool { return !isAside(c) }) {
			dropped = true
			continue
		}
		for hidden(source(stmt)) != "" {
			pipe, ok := stmt.Cmd.(*syntax.BinaryCmd)
			if !ok || pipe.Op == syntax.OrStmt || !viewer.MatchString(source(pipe.Y)) {
				break
			}
			stmt, dropped = pipe.X, true
		}
		parts = append(parts, strings.TrimSuffix(source(stmt), " 2>&1"))
	}
	if kept = strings.Join(parts, " && "); strings.Contains(kept, "$?") || strings.Contains(kept, "<<") {
		return script, false
	}
	return kept, dropped
}

// hidden says why a failure would not have reached the exit status in an agent's shell, which is laxer than the App's.
func hidden(script string) string {
	why := shell.Hollow("set +e +o pipefail\n" + script)
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if why != "" || err != nil || strings.Contains(script, "pipefail") {
		return why
	}
	// Hollow takes a grep for the judge of the output. An agent's only picks the lines to read.
	for node := range syntax.Preorder(file) {
		if pipe, ok := node.(*syntax.BinaryCmd); ok && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll) &&
			viewer.MatchString(source(pipe.Y)) && checksCode(source(pipe.X)) {
			return "a pipe hid its exit status"
		}
	}
	return ""
}

// checksCode tells a check from the rest of an agent's work, in which an unknown command is seldom one.
func checksCode(script string) bool {
	calls, _ := shell.Calls(script)
	return shell.KindOf(script) != 0 || slices.ContainsFunc(calls, func(c shell.Call) bool { return suiteTask.MatchString(c.String()) })
}

func isAside(call shell.Call) bool {
	return aside.MatchString(call.String()) && !assertion.MatchString(call.String())
}

// chain lists the statements that run one after the other.
func chain(stmts ...*syntax.Stmt) (all []*syntax.Stmt) {
	for _, stmt := range stmts {
		if and, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && and.Op == syntax.AndStmt && !stmt.Background {
			all = append(all, chain(and.X, and.Y)...)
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
