// Package lang says what a language's package tells Handoff, and has the helpers that those packages share.
package lang

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// A Language is all that Handoff knows about a language and its tools. Only Name is required.
type Language struct {
	Name string
	// Patterns recognise its commands, files and error messages.
	Patterns Patterns
	// Names lists its files, folders and variables.
	Names Names
	// Env holds the variables that its tools get.
	Env Env
	// MissingTools recognise the output of a command that lacks one of its tools.
	MissingTools []MissingTool
	// UserInstalls are the places in a home folder where its programs get installed.
	UserInstalls []UserInstall
	// Mirror finds the operator's package mirror.
	Mirror Mirror

	// FindChecks lists the checks that a folder offers.
	FindChecks func(tree *Tree, dir string) []Task
	// CheckActions maps a GitHub action to the check that it runs. {NAME} or {NAME=DEFAULT} stands for an input.
	CheckActions map[string]string
	// RunsMembers reports whether one of its commands, run in dir, also checks its projects below dir.
	RunsMembers func(tree *Tree, dir, script string) bool
	// TestsCompile is true if its tests pass only when the code compiles.
	TestsCompile bool
	// OnlyDependenciesDiffer reports whether two versions of a manifest that holds scripts differ in nothing else.
	OnlyDependenciesDiffer func(file string, before, after []byte) bool
	// Install lists the commands that install a tree's dependencies.
	Install func(*Planner) []Command
	// SharedBuild is nil unless much of a first build depends on the toolchain alone.
	SharedBuild *SharedBuild
	// Follow lists the scripts that a script leads to, such as the recipe behind `make test`.
	Follow func(tree *Tree, from Check) []Check
	// KindOf tells what a command checks where a pattern cannot. It reports false for another language's command.
	KindOf func(Invocation) (Kind, bool)
	// Complete adds what people leave out of a command in a sentence, where it could not run without it.
	Complete func(tree *Tree, dir, script string) string
	// ChecksNothing says why a command would pass without reading any code, or is empty.
	ChecksNothing func(tree *Tree, call Call) string
	// Runners say which tests a command runs. The first that matches counts.
	Runners []Runner

	// Scan reads one of its SourceFile, and FindTests lists the tests in it.
	Scan      func(source []byte) Code
	FindTests func(code Code) []DeclaredTest
	// PublicAPI returns at least the part of a tree's API that some of its source files decide.
	PublicAPI func(tree *Tree, files []string) API
	// ListsEntries names the manifest that says which modules are public, if it has one.
	ListsEntries string
	// Dependencies reads a manifest. It reports false for a file that it cannot read.
	Dependencies func(file string, content []byte) ([]Dependency, bool)

	// Recorder gets the names of the tests from its test runners.
	Recorder Recorder
	// Probing is nil if its lines cannot be probed.
	Probing *Probing
	// CleanOutput rewrites a command's output before any reader sees it.
	CleanOutput func(lines []string) []string
	// Readers read what its test runners print.
	Readers []Reader
	// CountTests is shell code that makes its test runner print enough to count the tests.
	CountTests string
	// PrintVersion is a command that prints the language's version.
	PrintVersion string
	// IsProductCode reports whether a file is part of the product even in a folder that is named like tests.
	IsProductCode func(file string) bool
	// WithTestSide returns one version of a file with the tests, or their settings, of another.
	// It reports false for a file that is not made of such parts, or that it cannot read.
	WithTestSide func(file string, code, tests []byte) ([]byte, bool)
	// Examples is nil unless its runner can take tests from documentation comments.
	Examples *ExamplePattern
	// FoldersArePackages is true if its files see the others of their folder without an import.
	FoldersArePackages bool
}

// Exactly matches a text that is all one of the language's patterns for these topics.
func (l Language) Exactly(topics ...Topic) *regexp.Regexp {
	var patterns []string
	for _, topic := range topics {
		patterns = append(patterns, l.Patterns[topic]...)
	}
	return regexp.MustCompile(`^(?:` + strings.Join(patterns, "|") + `)$`)
}

// A Reader adds what one test runner printed to a tally.
type Reader struct {
	Read func(t *tally.Tally, lines []string)
	// Priority is above zero for a reader that blanks out its tests' logs, which may quote other runners.
	// The highest reads first.
	Priority int
}

// A MissingTool is an error message that says that a tool is not installed.
type MissingTool struct {
	// Pattern is a regular expression with one group, whose text replaces the %s in Cause.
	Pattern string
	Cause   string
	// Certain is false if a real failure could print the same words.
	Certain bool
}

// A UserInstall is a folder, such as ~/.local, that has a bin folder but holds too much to show whole in the sandbox.
type UserInstall struct {
	Folder string
	// Show is what its programs need. Variable is then set to Value. Both paths are relative to Folder.
	Show, Variable, Value string
}

// A Task is a check that a project offers.
type Task struct {
	Tool, Name, Run string
	// Script is what Run goes on to execute, if the manifest says so.
	Script string
	// Wrapper is true if it is likely to run another tool's task of the same name in the same folder.
	Wrapper bool
	// OnDemand is true if it is run only for a claim that names it.
	OnDemand bool
}

// Within reports whether name is dir or is below it.
func Within(name, dir string) bool {
	name = path.Clean(name)
	dir = path.Clean(dir)
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// Upward lists dir and the folders above it, ending with ".".
func Upward(dir string) []string {
	dirs := []string{dir}
	for parent := path.Dir(dir); parent != dir; parent = path.Dir(dir) {
		dirs = append(dirs, parent)
		dir = parent
	}
	return dirs
}

// OneOf reports whether word is among words, which spaces separate.
func OneOf(word, words string) bool { return slices.Contains(strings.Fields(words), word) }

// AppendNew appends an item unless the list has it.
func AppendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// Quote makes a text into one word for the shell.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// QuoteAll makes each text into one word for the shell.
func QuoteAll(texts []string) string {
	var words []string
	for _, text := range texts {
		words = append(words, Quote(text))
	}
	return strings.Join(words, " ")
}

var plainPath = regexp.MustCompile(`^\w[\w./-]*$`)

// QuoteDir makes a relative path into one word for the shell, which no program takes for an option.
func QuoteDir(dir string) string {
	if plainPath.MatchString(dir) {
		return dir
	}
	return Quote("./" + dir)
}
