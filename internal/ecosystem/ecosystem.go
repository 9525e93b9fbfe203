// Package ecosystem lists the languages that Handoff knows. Each has one package below this one, which
// fills in a lang.Language. To add a language, write its package and add it to All.
//
// Nothing here or below does any I/O, so the pure packages may use it.
package ecosystem

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/dotnet"
	"github.com/handoff-gate/handoff/internal/ecosystem/golang"
	"github.com/handoff-gate/handoff/internal/ecosystem/jvm"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/ecosystem/makefile"
	"github.com/handoff-gate/handoff/internal/ecosystem/node"
	"github.com/handoff-gate/handoff/internal/ecosystem/other"
	"github.com/handoff-gate/handoff/internal/ecosystem/python"
	"github.com/handoff-gate/handoff/internal/ecosystem/ruby"
	"github.com/handoff-gate/handoff/internal/ecosystem/rust"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// All lists the languages in the order in which their dependencies are installed and their checks are found.
var All = []lang.Language{
	golang.Language,
	node.Language,
	python.Language,
	rust.Language,
	jvm.Language,
	ruby.Language,
	dotnet.Language,
	other.Language,
	makefile.Language, // last, because its targets wrap the others' checks
}

// Pattern is a regular expression, in one group, that matches what any language has for a topic, or any of more.
func Pattern(topic lang.Topic, more ...string) string {
	patterns := List(func(l lang.Language) []string { return l.Patterns[topic] })
	return `(?:` + strings.Join(slices.Concat(more, patterns), "|") + `)`
}

// Exactly matches a text that is all Pattern(topic, more...).
func Exactly(topic lang.Topic, more ...string) *regexp.Regexp {
	return regexp.MustCompile(`^` + Pattern(topic, more...) + `$`)
}

var sourceFiles = List(func(l lang.Language) []*regexp.Regexp { return []*regexp.Regexp{l.Exactly(lang.SourceFile)} })

// OfSource returns the language of a source file, or nil for any other file.
func OfSource(file string) *lang.Language {
	for i, pattern := range sourceFiles {
		if pattern.MatchString(file) {
			return &All[i]
		}
	}
	return nil
}

// ScannerOf returns what tells a file's code from its comments, or nil if its syntax is not known.
func ScannerOf(file string) func([]byte) lang.Code {
	switch l := OfSource(file); {
	case l != nil && l.Scan != nil:
		return l.Scan
	case lang.OneOf(path.Ext(file), ".sh .bash .bats .yml .yaml .toml .cfg .ini"):
		return lang.HashComments.Scan
	case l != nil:
		return lang.SlashComments.Scan
	}
	return nil
}

// WithTestSide returns one version of a file with the tests, or their settings, of another.
// It reports false for a file that is not made of such parts.
func WithTestSide(file string, code, tests []byte) (mixed []byte, hasParts bool) {
	mixed = code
	if l := OfSource(file); l != nil && l.Examples != nil {
		mixed = l.Examples.Restore(mixed, tests)
	}
	for _, line := range NewSilencers(file, tests, mixed) {
		mixed = bytes.Replace(mixed, line, []byte("\n"), 1)
	}
	for _, l := range All {
		if l.WithTestSide == nil {
			continue
		}
		if whole, ok := l.WithTestSide(file, mixed, tests); ok {
			return whole, true
		}
	}
	return mixed, !bytes.Equal(mixed, code)
}

var silencer = regexp.MustCompile(`(?m)^` + Pattern(lang.SilencesFile) + `.*\n`)

// NewSilencers lists the lines with which an old source file newly switches a checker off for itself.
func NewSilencers(file string, before, after []byte) [][]byte {
	if OfSource(file) == nil || len(before) == 0 {
		return nil
	}
	isOld := func(line []byte) bool { return bytes.Contains(before, line) }
	return slices.DeleteFunc(silencer.FindAll(after, -1), isOld)
}

var testFile = Exactly(lang.TestFile)

// IsTestFile reports whether a file is named like a test. Its folder does not count.
func IsTestFile(file string) bool { return testFile.MatchString(path.Base(file)) }

// List joins one list of every language.
func List[T any](field func(lang.Language) []T) []T {
	var all []T
	for _, l := range All {
		all = append(all, field(l)...)
	}
	return all
}

// Names lists every language's names of one kind, after those in more, which spaces separate.
func Names(kind lang.NameKind, more string) []string {
	names := List(func(l lang.Language) []string { return strings.Fields(l.Names[kind]) })
	return append(strings.Fields(more), names...)
}

// Env returns a new map with every language's variables for a situation.
func Env(when lang.Situation) map[string]string {
	env := map[string]string{}
	for _, l := range All {
		maps.Copy(env, l.Env[when])
	}
	return env
}
