package testrun

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// A test may print what looks like a runner's output, as when it tests a parser of such output.
// That must not count as a result. A real result that a script has hidden must, so the tree decides.

// A reading is what one language's readers found.
type reading struct {
	language lang.Language
	failures []tally.Failure
}

// quotedLanguages names the languages whose results were only printed by another language's passing tests.
func quotedLanguages(readings []reading, in Input) (names []string) {
	if len(readings) < 2 {
		return nil
	}
	files := newTree(in)
	for _, r := range readings {
		couldHavePrintedIt := func(other reading) bool {
			return other.language.Name != r.language.Name && files.has(other.language)
		}
		isLocated := func(f tally.Failure) bool {
			file, _ := files.locate(f)
			return file != ""
		}
		if !slices.ContainsFunc(readings, couldHavePrintedIt) || slices.ContainsFunc(r.failures, isLocated) {
			continue
		}
		unknownTestsFailed := in.Passed && len(r.failures) > 0 && !namesKnownTest(r, files, in)
		if unknownTestsFailed || !files.has(r.language) {
			names = append(names, r.language.Name)
		}
	}
	if len(names) == len(readings) {
		return nil
	}
	return names
}

// quotesOwnRunner reports whether a command passed, as its last summary did, and all its failures are in
// files that the tree does not have.
func quotesOwnRunner(t *tally.Tally, in Input) bool {
	if !in.Passed || len(t.Failures) == 0 || t.Last.Passed == 0 || t.Last.Failed > 0 {
		return false
	}
	files := newTree(in)
	return !slices.ContainsFunc(t.Failures, func(f tally.Failure) bool {
		places := place.FindAllStringSubmatch(strings.Join(f.Trace, "\n"), maxPlaces)
		namesFile := func(m []string) bool { return m[1]+m[4] != "" || RoleOf(m[3]) == Test }
		inTree := func(m []string) bool { return len(files.byName[path.Base(m[1]+m[3])]) > 0 }
		return !slices.ContainsFunc(places, namesFile) || slices.ContainsFunc(places, inTree)
	})
}

// ownName is the test's own name in a full one, without its package, class or subtest.
var ownName = regexp.MustCompile(`(\w+)\W*?(?:/\S*)?$`)

// namesKnownTest reports whether one of the language's test files has a failed test's name.
func namesKnownTest(r reading, files tree, in Input) bool {
	var names []string
	for _, f := range r.failures {
		m := ownName.FindStringSubmatch(f.Name)
		if m == nil || in.Read == nil {
			return true
		}
		names = append(names, m[1])
	}
	anyName := regexp.MustCompile(`\b(?:` + strings.Join(names, "|") + `)\b`)
	return slices.ContainsFunc(files.matching(r.language, lang.TestFile), func(file string) bool {
		return anyName.Match(in.Read(file))
	})
}

// has reports whether the tree holds tests or a project in a language.
func (t tree) has(l lang.Language) bool {
	if len(t.matching(l, lang.TestFile)) > 0 {
		return true
	}
	for name := range t.byName {
		for glob := range strings.FieldsSeq(l.Names[lang.Manifests]) {
			if matches, _ := path.Match(glob, strings.ToLower(name)); matches {
				return true
			}
		}
	}
	return false
}

func (t tree) matching(l lang.Language, topic lang.Topic) (files []string) {
	pattern := l.Exactly(topic)
	for name, paths := range t.byName {
		if pattern.MatchString(name) {
			files = append(files, paths...)
		}
	}
	return files
}
