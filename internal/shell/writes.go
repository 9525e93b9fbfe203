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
)

// Writes lists the files that a script changes by redirection, or with the usual tools for files.
// It leaves out a path that depends on a variable, and does not look into other programs.
func Writes(script string) []Write {
	w := &writeFinder{dir: "."}
	w.addScript(script, 0)
	return w.found
}

type writeFinder struct {
	dir   string
	found []Write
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
	if len(call) > 1 && call.Program() == "git" && (call[1] == "rm" || call[1] == "mv") {
		call = call[1:]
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
	case "cp", "mv", "ln":
		w.addCopy(call, files)
	case "sed", "gsed", "perl":
		w.add(Write{}, editedInPlace(call)...)
	}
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

func (w *writeFinder) resolve(name string) string {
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
