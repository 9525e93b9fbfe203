package testrun

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// Role is what a file is to a test run.
type Role int

const (
	// Code is everything under test.
	Code Role = iota
	// Test is a test, a fixture, a golden file or a snapshot.
	Test
	// Config decides which tests run, and how.
	Config
)

var (
	configFile = regexp.MustCompile(`(^|/)` + ecosystem.Pattern(lang.RunnerConfig) + `$`)
	testFile   = ecosystem.Exactly(lang.TestFile, `.+\.(snap|snapshot|golden)|.+\.golden\.\w+`)
	testPath   = regexp.MustCompile(ecosystem.Pattern(lang.TestPath))
	testFolder = regexp.MustCompile(`(^|/)` + ecosystem.Pattern(lang.TestFolder,
		`[Tt]ests?|test[_-]?data|(test[_-])?fixtures|goldens?|e2e|(unit|integration|functional)[_-]?tests?`) + `/`)
)

// RoleOf classifies a slash-separated path, relative to the tree.
func RoleOf(file string) Role {
	isProductCode := func(l lang.Language) bool { return l.IsProductCode != nil && l.IsProductCode(file) }
	switch {
	case strings.Contains("/"+file, "/testdata/"):
		return Test
	case configFile.MatchString(file):
		return Config
	case testFile.MatchString(path.Base(file)), testPath.MatchString(file):
		return Test
	case testFolder.MatchString(file) && !slices.ContainsFunc(ecosystem.All, isProductCode):
		return Test
	}
	return Code
}

var inlineTests = ecosystem.Exactly(lang.InlineTests)

// MayHoldOwnTests reports whether a file is in a language whose tests can stand beside the code.
func MayHoldOwnTests(file string) bool { return inlineTests.MatchString(file) }

// Declared lists the tests in a source file. It gives none for a language whose tests are not known.
func Declared(file string, content []byte) []lang.DeclaredTest {
	if l := ecosystem.OfSource(file); l != nil && l.FindTests != nil {
		return l.FindTests(l.Scan(content))
	}
	return nil
}
