package statement

import (
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// A Class is a part of a repository that a statement can be about.
type Class int

// The classes.
const (
	// Opaque is one that git does not show, such as behaviour.
	Opaque Class = iota
	// Path is a file, a folder or a glob.
	Path
	Documentation
	Tests
	// ExistingTests leaves out those that the change adds.
	ExistingTests
	// Code is the product's source files, and AnyCode the tests too.
	Code
	AnyCode
	// NotCode is all that Code leaves out.
	NotCode
	Dependencies
	RuntimeDependencies
	LockFiles
	Migrations
	CI
	// PublicAPI also counts new names. Of an API, only what callers could lose counts.
	PublicAPI
	API
	// Compatibility is the API as far as "no breaking change" goes.
	Compatibility
)

// A Subject is what a statement is about. Name is set for a Path.
type Subject struct {
	Class Class
	Name  string
}

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)^(?:` + pattern + `)$`) }

// mayNameSubject is a quick test of a clause, since each rule needs a subject that parseSubject understands.
var mayNameSubject = func() *regexp.Regexp {
	// These are parts of a path, of the words for a folder, and of a count of files.
	parts := []string{`[/.]|file|readme|changelog|folder|dir|package|crate|(front|back)end|under `}
	for _, row := range classes {
		unanchored := strings.TrimSuffix(strings.TrimPrefix(row.words.String(), `(?i)^`), `$`)
		parts = append(parts, `\b`+unanchored+`\b`)
	}
	return mentions(strings.Join(parts, "|"))
}()

var classes = []struct {
	class Class
	words *regexp.Regexp
}{
	{Documentation, whole(`docs?|documentation|markdown|comments?|docstrings?`)},
	{ExistingTests, whole(`(pre-)?existing (unit )?tests?( cases)?`)},
	{Tests, whole(`(unit )?tests?( (code|cases?|suite))?`)},
	{Code, whole(`(production|prod|product|source|runtime|application|app|library|non-test)( code| logic)?|` +
		`(functional|executable) code`)},
	{AnyCode, whole(`code`)},
	{RuntimeDependencies, whole(`(runtime|production|prod|required) (dependenc(y|ies)|deps?)`)},
	{Dependencies, whole(`((external|third[- ]party|npm|go|python|package) )?(dependenc(y|ies)|deps?)|` +
		`(external|third[- ]party|npm) (packages|libraries)`)},
	{LockFiles, whole(`lock( ?files?)?`)},
	{Migrations, whole(`((database|db|schema|sql|data) )?migrations?`)},
	{CI, whole(`(ci|ci/cd|github( actions)?)( (config(uration)?|workflows?|pipelines?|setup))?|workflows?`)},
	{Compatibility, whole(`breaking (public )?apis?`)},
	{PublicAPI, whole(`(public|exported)[- ](apis?|interfaces?|surface|symbols|functions|exports)( surface)?|` +
		`(existing )?exports|api surface`)},
	{API, whole(`apis?|(public |exported )?(function |method )?signatures?`)},
	{Opaque, whole(`((runtime|functional|user-(facing|visible)|observable|public|existing) )?` +
		`(behaviou?r(al)?|functional(ity)?|logic|semantics?|breaking|visual|ui|schema|database|db|config(uration)?)`)},
}

var (
	codeSpan = regexp.MustCompile("`[^`]+`")
	// A path has a folder, an extension or a leading dot. `client.Close` and `os.path` are none, as their ends show.
	pathName = regexp.MustCompile(`^(?:[\w@.*+\[\]-]*/)+[\w@.*+\[\]-]*$|^\.[\w.-]+$|` +
		`^(?:Makefile|Dockerfile|README|CHANGELOG)$|` +
		`^[\w*.-]+\.(?:[cm]?[jt]sx?|go|mod|sum|pyi?|rs|java|kts?|rb|php|cs|c|h|cpp|swift|sh|sql|html|s?css|vue|svelte|` +
		`md|rst|txt|json|ya?ml|toml|xml|lock|cfg|ini|proto|gradle)$`)
	// around are the words before and after a subject that add nothing.
	around = regexp.MustCompile(`(?i)^(?:(?:the|its|their|our|any|all|anything|files?|code|folder|directory|in|under|` +
		`inside|within|corresponding|related|associated|accompanying) )+|` +
		` (?:files?|folders?|director(?:y|ies)|dir|package|crate|itself|at all)$`)
	isFolder = regexp.MustCompile(`(?i) (folders?|director(y|ies)|dir|package|crate)$|` +
		`^(the )?(front|back)end$|^(\w+ )?under `)
	listSeparator = regexp.MustCompile(`(?i),? (?:and|or|nor|&|\+|/) |, `)
	wordsWithBar  = whole(`[a-z]+/[a-z]+`)
)

// IsPath reports whether a text names a file or a folder.
func IsPath(text string) bool {
	subject, ok := parseSubject(text)
	return ok && subject.Class == Path
}

// parseSubjects reads a list. It reports false unless it understands every item.
func parseSubjects(list string) (subjects []Subject, ok bool) {
	for _, item := range listSeparator.Split(list, -1) {
		subject, ok := parseSubject(item)
		if !ok {
			return nil, false
		}
		subjects = append(subjects, subject)
	}
	return subjects, true
}

func parseSubject(item string) (Subject, bool) {
	bare := around.ReplaceAllString(item, "")
	name := strings.Trim(bare, "`")
	isCode := codeSpan.FindString(bare) == bare
	for _, row := range classes {
		if row.words.MatchString(bare) && !isFolder.MatchString(item) {
			return Subject{Class: row.class}, true
		}
	}
	isPath := pathName.MatchString(name) && (isCode || !wordsWithBar.MatchString(name))
	isNamedFolder := isFolder.MatchString(item) && !strings.Contains(name, " ")
	if !isPath && !isCode {
		name = strings.ToLower(name)
	}
	return Subject{Class: Path, Name: name}, name != "" && (isPath || isNamedFolder)
}
