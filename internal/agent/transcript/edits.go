package transcript

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/shell"
)

type editing int

const (
	noEdits         editing = iota
	editsLast               // no check of the same script comes before the edit
	editsAfterCheck         // so the script's own result is stale
)

// These bound the parser's memory. A script past them is a file in a here-document.
const maxScript, maxOpeners = 256 << 10, 2000

var (
	// editors match a simple command that rewrites files.
	editors = regexp.MustCompile(`^` + ecosystem.Pattern(lang.Edits,
		`(g?sed|yq)( .*)? (-[a-zA-Z0]*i|--in-?place)|g?awk -i inplace|(apply_?patch|patch|ed|sd)( |$)`,
		`git( -[cC] \S+)* (apply|am|merge|rebase|pull|cherry-pick|revert|mv|rm|restore|checkout|switch|stash)( |$)`,
		`git( -[cC] \S+)* reset.* --hard( |$)`,
		`\S+ (.* )?--(fix|write|autocorrect|update-?[sS]napshots?)( |$)`,
		ecosystem.Pattern(lang.FormatsByTask)+` (fmt|format|fix|generate|lint:fix)( |$)`,
		`(xargs|find) .*\b(sed|perl) (.* )?-[a-zA-Z]*i`))
	// readOnlyForms match the forms of those commands that change no file.
	readOnlyForms = regexp.MustCompile(` --(?:check|dry-run|diff|stat|staged|cached)\b|` +
		`^git (?:stash (?:list|show|drop)|(?:checkout|switch) (?:-q )?-q?[bcB] \S+$)`)
	// programEdits match a program, given inline to an interpreter, that writes a file.
	programEdits = regexp.MustCompile(ecosystem.Pattern(lang.WritesFile))
	innerScript  = regexp.MustCompile(`(?s)^\S*sh -l?c (?:'([^']*)'|"([^"]*)")$`)
	interpreter  = ecosystem.Exactly(lang.InlineInterpreter)
	patchedFile  = regexp.MustCompile(`(?m)^\*\*\* (?:(?:Update|Add|Delete) File|Move to): (.*\S)`)
	scratchName  = regexp.MustCompile(`\.(log|out|tmp|pid)$|(^|/)` + ecosystem.Pattern(lang.Scratch, `\.git`) + `(/|$)`)
	scratchPlace = regexp.MustCompile(
		`^(?:/dev/|(?:/private)?/(?:tmp|var/tmp|var/folders)(?:/|$)|\$\{?TMP)|/\.claude/(?:plans|projects)/`)
)

// editsOf tells whether a script changes the project's files. It knows the common ways, not all.
func editsOf(script, cwd string) editing {
	if len(script) > maxScript || strings.Count(script, "(")+strings.Count(script, "{") > maxOpeners {
		return editsLast
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil { // the shell may have run the start of it
		return editsLast
	}
	found := noEdits
	checked := false
	syntax.Walk(file, func(node syntax.Node) bool {
		stmt, ok := node.(*syntax.Stmt)
		if !ok {
			return true
		}
		var text string
		if simple, ok := stmt.Cmd.(*syntax.CallExpr); ok {
			text = script[simple.Pos().Offset():simple.End().Offset()]
		}
		calls, _ := shell.Calls(text)
		edits := slices.ContainsFunc(calls, func(c shell.Call) bool { return callEdits(c, script, cwd, checked) })
		if inner := innerScript.FindStringSubmatch(text); inner != nil {
			edits = edits || editsOf(inner[1]+inner[2], cwd) != noEdits
		}
		isCheck := !edits && len(calls) > 0 && shell.KindOf(text) != 0
		writesFile := slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool { return writes(r, script, cwd) })
		if edits || (writesFile && !isCheck) {
			found = editsLast
			if checked {
				found = editsAfterCheck
			}
		}
		checked = checked || isCheck
		return true
	})
	return found
}

func callEdits(c shell.Call, script, cwd string, afterCheck bool) bool {
	inProject := func(arg string) bool { return !strings.HasPrefix(arg, "-") && !isScratch(arg, cwd) }
	switch program := c.Program(); {
	case program == "tee": // after a check, it keeps that check's output
		return !afterCheck && slices.ContainsFunc(c[1:], inProject)
	case slices.Contains([]string{"rm", "mv", "touch", "truncate", "chmod"}, program):
		return slices.ContainsFunc(c[1:], inProject)
	case slices.Contains([]string{"cp", "ln", "rsync", "install"}, program):
		return inProject(c[len(c)-1])
	case interpreter.MatchString(program) && programEdits.MatchString(script):
		return true
	}
	// A word with spaces is a message or a pattern, whatever options it mentions.
	args := slices.DeleteFunc(slices.Clone(c[1:]), func(word string) bool { return strings.ContainsAny(word, " \n") })
	line := append(c[:1:1], args...).String()
	return editors.MatchString(line) && !readOnlyForms.MatchString(line)
}

func writes(r *syntax.Redirect, script, cwd string) bool {
	switch r.Op.String() {
	case ">", ">>", ">|", "&>", "&>>":
		return !isScratch(strings.Trim(script[r.Word.Pos().Offset():r.Word.End().Offset()], `"'`), cwd)
	}
	return false
}

// isScratch reports whether a change to file leaves the project as it was.
func isScratch(file, cwd string) bool {
	inside := cwd != "" && strings.HasPrefix(path.Clean(file), cwd+"/")
	return scratchName.MatchString(file) || (!inside && scratchPlace.MatchString(file))
}

func patchedFiles(patch string) (files []string) {
	for _, match := range patchedFile.FindAllStringSubmatch(patch, maxEdited) {
		files = append(files, strings.Clone(match[1]))
	}
	return files
}
