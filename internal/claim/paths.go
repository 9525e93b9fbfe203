package claim

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var notLetters = regexp.MustCompile(`[^\pL\d]+`)

// stems puts a space round each word of a text, and drops the endings that differ between a sentence and a name.
func stems(text string) string {
	words := notLetters.Split(strings.ToLower(camelCase.ReplaceAllString(text, "$1 $2")), -1)
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	for i, word := range words {
		words[i] = stem(word)
	}
	return " " + strings.Join(words, " ") + " "
}

var ending = regexp.MustCompile(`^(\pL{3,}?)(ing|ers?|ed|es|s|e)$`)

// stem is the start that "parse", "parser" and "parsing" share.
func stem(word string) string { return ending.ReplaceAllString(word, "$1") }

// SearchWord is what a test's text has if a name is about it. Of `Suite::test_a[1]`, that is the test's own name.
func SearchWord(name string) string {
	name = name[strings.LastIndex(name, ":")+1:]
	if subtest.MatchString(name) {
		name = path.Base(name)
	}
	return stem(name[:strings.IndexAny(name+"[", "[{(")])
}

var subtest = regexp.MustCompile(`^test\w{2,}/[^.]+$`)

// Mentions reports whether a path or a command has a name as whole words, in any spelling.
func Mentions(text, name string) bool {
	// A name in lower case no longer shows where the words of TestAbs begin.
	found := strings.Contains(stems(text), stems(name)) || strings.Contains(stems(strings.ToLower(text)), stems(name))
	return found && strings.TrimSpace(stems(name)) != ""
}

// saysNoPlace matches the words of a glob or an expression that every test file could have.
var saysNoPlace = regexp.MustCompile(`(?i)\b(tests?|specs?|src|not|and|or|rootDir|[cm]?[jt]sx?|py|go|rb)\b`)

// Excludes reports whether one of a list of paths, globs or marks names a file.
func Excludes(list, file string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(entry string) bool {
		return Mentions(saysNoPlace.ReplaceAllString(file, ""), saysNoPlace.ReplaceAllString(entry, ""))
	})
}

// SlowSuiteOf names the slower suite that a test file belongs to, or is empty.
// A word such as "load" or "system" only counts as a folder's name: a unit test may well be about loading.
func SlowSuiteOf(file string) string {
	inName := slices.DeleteFunc(SuitesIn(path.Base(file)), func(suite string) bool {
		return !lang.OneOf(suite, "integration e2e smoke acceptance")
	})
	suites := append(SuitesIn(path.Dir(file)), inName...)
	suites = slices.DeleteFunc(suites, func(s string) bool { return !IsSlowSuite(s) })
	return append(suites, "")[0]
}

var (
	languageNames = ecosystem.List(func(l lang.Language) []*regexp.Regexp {
		return []*regexp.Regexp{l.Exactly(lang.NamedLanguage)}
	})
	layerNames = ecosystem.List(func(l lang.Language) []*regexp.Regexp {
		return []*regexp.Regexp{l.Exactly(lang.NamedLayer)}
	})
)

// NamesLanguage reports whether a word of a claim is a language's name.
func NamesLanguage(word, language string) bool { return matchesFor(languageNames, word, language) }

// IsLayerOf reports whether a word such as "frontend" names what is usually written in a language.
func IsLayerOf(word, language string) bool { return matchesFor(layerNames, word, language) }

func matchesFor(patterns []*regexp.Regexp, word, language string) bool {
	i := slices.IndexFunc(ecosystem.All, func(l lang.Language) bool { return l.Name == language })
	return i >= 0 && patterns[i].MatchString(word)
}

// FoldersFor lists what else the folder of an area such as "frontend" may be called.
func FoldersFor(word string) []string {
	switch strings.ReplaceAll(word, "-", "") {
	case "frontend", "ui":
		return []string{"frontend", "web", "webapp", "ui", "client", "www"}
	case "backend":
		return []string{"backend", "server", "api"}
	}
	return nil
}
