package ecosystem

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// A tool that is named outside its language's package is one that the next language would have to join there.
func TestToolsAreNamedOnlyInTheirLanguage(t *testing.T) {
	const root = "../../"
	tools := map[string]*regexp.Regexp{
		"rust":   regexp.MustCompile(`(?i)cargo|rustup`),
		"golang": regexp.MustCompile(`GOPROXY|GOTOOLCHAIN|GOROOT|gotestsum`),
		"node":   regexp.MustCompile(`npm_config|vitest\.|pnpm-lock`),
		"python": regexp.MustCompile(`PIP_|PYTEST_|pyproject|poetry\.lock`),
		"jvm":    regexp.MustCompile(`JAVA_HOME|pom\.xml|skipTests`),
		"ruby":   regexp.MustCompile(`(?i)rbenv|gemfile|rubocop`),
	}
	found := map[string]bool{}
	err := filepath.WalkDir(root, func(file string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") {
			return err
		}
		source, err := os.ReadFile(file)
		code := withoutComments(source)
		for language, names := range tools {
			name := names.FindString(code)
			if name == "" {
				continue
			}
			found[language] = true
			if filepath.Dir(file) != filepath.Join(root, "internal/ecosystem", language) {
				t.Errorf("%s names %s, which belongs in internal/ecosystem/%s", file, name, language)
			}
		}
		return err
	})
	if err != nil || len(found) != len(tools) {
		t.Fatalf("found the tools of %v: %v", found, err)
	}
}

func withoutComments(source []byte) string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	var code strings.Builder
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		code.WriteString(text + " ")
	}
	return code.String()
}

func TestEveryPackageIsListed(t *testing.T) {
	const shared = 2 // lang and tally
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	folders := 0
	for _, entry := range entries {
		if entry.IsDir() {
			folders++
		}
	}
	names := map[string]bool{}
	for _, l := range All {
		names[l.Name] = true
	}
	if len(names) != folders-shared || names[""] {
		t.Errorf("there are %d language packages, but All has the names %v", folders-shared, names)
	}
}

// The patterns of all languages are joined, so one that matches the empty text would match everywhere.
func TestPatternsAreSound(t *testing.T) {
	for _, l := range All {
		for topic, patterns := range l.Patterns {
			for _, pattern := range patterns {
				compiled, err := regexp.Compile(pattern)
				if err != nil || compiled.MatchString("") {
					t.Errorf("%s: %q is broken or matches the empty text: %v", l.Name, pattern, err)
				} else if topic == lang.Disarmed && compiled.NumSubexp() != 1 {
					t.Errorf("%s: %q must have one group", l.Name, pattern)
				}
			}
		}
		for _, tool := range l.MissingTools {
			if regexp.MustCompile(tool.Pattern).NumSubexp() != 1 || strings.Count(tool.Cause, "%s") != 1 {
				t.Errorf("%s: %q must have one group, and its cause one place for it", l.Name, tool.Pattern)
			}
		}
		if l.Install != nil && len(l.Patterns[lang.OwnProgram]) == 0 {
			t.Errorf("%s installs dependencies, but names no program that needs them", l.Name)
		}
	}
}
