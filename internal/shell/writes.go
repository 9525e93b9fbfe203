package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A Write is a change to a file that a script spells out.
type Write struct {
	// Path is absolute, or relative to where the script starts. It may hold wildcards.
	Path    string
	Removes bool
	// Sources are what is copied or moved to Path. If that is a folder, they land in it.
	Sources []string
}

// unknownDir is the folder after a cd whose target only the shell knows.
const unknownDir = "$"

var (
	writingOperators = []syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll}
	inPlaceOption    = regexp.MustCompile(`^(-[0-9Eanlprsuwz]*i|--in-place)`)
	// scriptOption gives sed or perl its script in the next word.
	scriptOption = regexp.MustCompile(`^(-[a-zA-Z0]*[ef]|--expression|--file)$`)
	// patchHeader finds the files in a patch of the form that Codex and Copilot write.
	patchHeader = regexp.MustCompile(
		`(?m)^[ \t]*\*\*\* (Add|Update|Delete) File: (.*\S)(?:\s*\n\*\*\* Move to: (.*\S))?`)
	// diffHeader finds the old and the new name of each file in a unified diff.
	diffHeader = regexp.MustCompile(`(?m)^--- (?:a/)?([^\t\n]+).*\n\+\+\+ (?:b/)?([^\t\n]+)`)
	// currentDir is a variable whose value is known.
	currentDir = regexp.MustCompile(`^\$(PWD|\{PWD\})(/|$)`)
	// trialOptions have git or patch only look, or undo a change.
	trialOptions = []string{"--dry-run", "--check", "--stat", "-R", "--reverse"}
)

// Writes lists the files that a script changes by redirection, or with the usual tools for files.
// It leaves out a path that depends on a variable, and does not look into other programs.
func Writes(script string) []Write {
	w := &writeFinder{dir: ".", script: script}
	w.addScript(script, 0)
	return w.found
}

// PatchWrites lists the files that a patch in the form of apply_patch changes.
func PatchWrites(patch string) (writes []Write) {
	for _, match := range patchHeader.FindAllStringSubmatch(patch, -1) {
		movedTo := match[3]
		writes = append(writes, Write{Path: match[2], Removes: match[1] == "Delete" || movedTo != ""})
		if movedTo != "" {
			writes = append(writes, Write{Path: movedTo})
		}
	}
	return writes
}

func diffWrites(diff string) (writes []Write) {
	for _, match := range diffHeader.FindAllStringSubmatch(diff, -1) {
		write := Write{Path: match[2]}
		if write.Path == "/dev/null" {
			write = Write{Path: match[1], Removes: true}
		}
		writes = append(writes, write)
	}
	return writes
}

type writeFinder struct {
	// script is searched whole for a patch, which may come as an argument, a here-document or through a pipe.
	script string
	dir    string
	found  []Write
}

func (w *writeFinder) addScript(script string, depth int) {
	if file, ok := parse(script); ok && depth <= maxNesting {
		w.addSubshell(file.Stmts, depth)
	}
}

// addSubshell reads statements whose cd ends with them.
func (w *writeFinder) addSubshell(stmts []*syntax.Stmt, depth int) {
	defer func(dir string) { w.dir = dir }(w.dir)
	visit := func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell:
			w.addSubshell(node.Stmts, depth)
			return false
		case *syntax.CmdSubst:
			w.addSubshell(node.Stmts, depth)
			return false
		case *syntax.Redirect:
			if slices.Contains(writingOperators, node.Op) {
				w.add(Write{}, unquoted(node.Word.Parts, false))
			}
		case *syntax.CallExpr:
			w.addCall(callOf(node), depth)
		}
		return true
	}
	for _, stmt := range stmts {
		syntax.Walk(stmt, visit)
	}
}

func (w *writeFinder) addCall(call Call, depth int) {
	if len(call) == 0 {
		return
	}
	if inner, nested := call.script(); nested {
		w.addScript(inner, depth+1)
		return
	}
	if call.Program() == "git" {
		w.addGit(call)
		return
	}
	files := operands(call, nil)
	switch call.Program() {
	case "cd", "pushd", "popd":
		dir := unknownDir
		if len(files) == 1 {
			dir = w.resolve(files[0])
		}
		w.dir = dir
	case "tee", "touch":
		w.add(Write{}, files...)
	case "truncate":
		w.add(Write{}, operands(call, func(option string) bool { return option == "-s" })...)
	case "rm", "unlink":
		w.add(Write{Removes: true}, files...)
	case "dd":
		for _, operand := range files {
			if name, isOutput := strings.CutPrefix(operand, "of="); isOutput {
				w.add(Write{}, name)
			}
		}
	case "curl":
		w.add(Write{}, valuesOf(call, "-o", "--output")...)
	case "wget":
		w.add(Write{}, valuesOf(call, "-O", "--output-document")...)
	case "apply_patch":
		w.addAll(PatchWrites(w.script))
	case "patch":
		if !isTrial(call) {
			w.addAll(diffWrites(w.script))
		}
	case "cp", "mv", "ln", "install":
		w.addCopy(call, files)
	case "sed", "gsed", "perl":
		w.add(Write{}, editedInPlace(call)...)
	}
}

func (w *writeFinder) addGit(call Call) {
	defer func(dir string) { w.dir = dir }(w.dir)
	args := call[1:]
	for len(args) > 1 && args[0] == "-C" {
		w.dir = w.resolve(args[1])
		args = args[2:]
	}
	if len(args) == 0 || isTrial(args) {
		return
	}
	switch args[0] {
	case "rm":
		w.add(Write{Removes: true}, operands(args, nil)...)
	case "mv":
		w.addCopy(args, operands(args, nil))
	case "apply":
		w.addAll(diffWrites(w.script))
	}
}

func isTrial(call Call) bool {
	return slices.ContainsFunc(call, func(word string) bool { return slices.Contains(trialOptions, word) })
}

// valuesOf returns the words that follow any of the options. A dash stands for standard output, and is left out.
func valuesOf(call Call, options ...string) (values []string) {
	for i, word := range call[1:] {
		if slices.Contains(options, call[i]) && word != "-" {
			values = append(values, word)
		}
	}
	return values
}

func (w *writeFinder) addCopy(call Call, files []string) {
	if len(files) < 2 {
		return
	}
	sources := files[:len(files)-1]
	target := files[len(files)-1]
	if slices.Contains(call, "-t") {
		sources = files[1:]
		target = files[0]
	}
	if call.Program() == "mv" {
		w.add(Write{Removes: true}, sources...)
	}
	w.add(Write{Sources: sources}, target)
}

func editedInPlace(call Call) []string {
	if !slices.ContainsFunc(call[1:], inPlaceOption.MatchString) {
		return nil
	}
	files := operands(call, scriptOption.MatchString)
	if len(files) > 0 && !slices.ContainsFunc(call[1:], scriptOption.MatchString) {
		return files[1:] // the first is the script
	}
	return files
}

// operands returns the arguments that are neither options nor, if takesValue is set, their values.
func operands(call Call, takesValue func(option string) bool) (found []string) {
	for i := 1; i < len(call); i++ {
		switch word := call[i]; {
		case takesValue != nil && takesValue(word):
			i++
		case word != "" && !strings.HasPrefix(word, "-"):
			found = append(found, word)
		}
	}
	return found
}

func (w *writeFinder) add(write Write, names ...string) {
	for _, name := range names {
		if write.Path = w.resolve(name); write.Path != unknownDir {
			w.found = append(w.found, write)
		}
	}
}

func (w *writeFinder) addAll(writes []Write) {
	for _, write := range writes {
		w.add(write, write.Path)
	}
}

func (w *writeFinder) resolve(name string) string {
	name = currentDir.ReplaceAllString(name, "./")
	switch {
	case strings.Contains(name, "$") || strings.HasPrefix(name, "~"):
		return unknownDir
	case path.IsAbs(name):
		return path.Clean(name)
	case w.dir == unknownDir:
		return unknownDir
	}
	return path.Join(w.dir, name)
}
