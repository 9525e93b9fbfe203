package checks

import (
	"cmp"
	"slices"
	"strings"
)

// A testKey finds a declared test.
type testKey struct{ path, title string }

func (t TestCase) key() testKey { return testKey{t.Path, t.Title} }

// withoutCase drops the parameters or the subtest from its name.
func (t TestCase) withoutCase() TestCase {
	if at := strings.LastIndex(t.Name, t.Title); at >= 0 {
		t.Name = t.Name[:at+len(t.Title)]
	}
	return t
}

// declaredTests is what the files say about the tests of a run.
type declaredTests struct {
	// byOldTitle holds the tests that are not as on the base, and edits the edits inside tests.
	byOldTitle map[string][]SourceTest
	edits      map[string][]TestEdit
}

func newDeclaredTests(side TestSide) declaredTests {
	declared := declaredTests{byOldTitle: map[string][]SourceTest{}, edits: map[string][]TestEdit{}}
	for _, test := range side.Tests {
		if test.How != WasAdded {
			declared.byOldTitle[test.OldTitle] = append(declared.byOldTitle[test.OldTitle], test)
		}
	}
	for _, edit := range side.Edits {
		if edit.Test != "" {
			declared.edits[edit.Test] = append(declared.edits[edit.Test], edit)
		}
	}
	return declared
}

// mayBeIn allows for a runner that tells no file.
func mayBeIn(test TestCase, file string) bool { return test.Path == "" || holds(test, file) }

// sourceOf is zero for a test of the base whose declaration has not changed.
func (d declaredTests) sourceOf(test TestCase) SourceTest {
	for _, source := range d.byOldTitle[test.Title] {
		if mayBeIn(test, source.OldPath) {
			return source
		}
	}
	return SourceTest{}
}

func (d declaredTests) editsOf(test TestCase) []TestEdit {
	return filter(d.edits[test.Title], func(e TestEdit) bool { return mayBeIn(test, e.OldPath) })
}

// A pairing says what the base's tests are called in another run.
type pairing struct {
	// found is by the base's names. fresh are the other run's tests that the base does not have.
	found map[string]TestCase
	fresh []TestCase
}

// pair follows each test by its name, and then by its file and title: a group, a file or the test may have a new name.
func (d declaredTests) pair(base, other []TestCase) pairing {
	p := pairing{found: map[string]TestCase{}, fresh: other}
	byName := func(test TestCase) testKey { return testKey{title: test.Name} }
	byTitle := func(test TestCase) testKey { return testKey{title: test.Title} }
	byNewTitle := func(test TestCase) testKey { return testKey{title: d.sourceOf(test).Title} }
	byKeptTitle := func(test TestCase) testKey {
		if d.sourceOf(test).How == WasRemoved {
			return testKey{}
		}
		return byTitle(test)
	}
	byGeneratingFile := func(test TestCase) testKey {
		if !test.Generated {
			return testKey{}
		}
		return testKey{path: test.Path}
	}
	p.match(base, byName, byName)
	p.match(base, TestCase.key, TestCase.key)
	p.match(base, byNewTitle, byTitle)
	p.match(base, byKeptTitle, byTitle)
	p.match(base, byGeneratingFile, byGeneratingFile)
	return p
}

// match pairs, in their order, the tests that are left and have the same key. The zero key matches nothing.
func (p *pairing) match(base []TestCase, oldKey, newKey func(TestCase) testKey) {
	if len(p.fresh) == 0 || len(p.found) == len(base) {
		return
	}
	waiting := map[testKey][]TestCase{}
	for _, test := range p.fresh {
		waiting[newKey(test)] = append(waiting[newKey(test)], test)
	}
	delete(waiting, testKey{})
	taken := map[string]bool{}
	for _, old := range base {
		if _, isPaired := p.found[old.Name]; isPaired {
			continue
		}
		if key := oldKey(old); len(waiting[key]) > 0 {
			p.found[old.Name] = waiting[key][0]
			taken[waiting[key][0].Name] = true
			waiting[key] = waiting[key][1:]
		}
	}
	p.fresh = filter(p.fresh, func(test TestCase) bool { return !taken[test.Name] })
}

// status is empty for a test that the run does not have.
func (p pairing) status(base TestCase) TestStatus { return p.found[base.Name].Status }

func withStatus(tests []TestCase, statuses ...TestStatus) []TestCase {
	return filter(tests, func(test TestCase) bool { return slices.Contains(statuses, test.Status) })
}

// namesOf lists each name once, and leaves out a subtest whose parent is listed.
func namesOf(tests []TestCase) (names []string) {
	isListed := map[string]bool{}
	for _, test := range tests {
		isListed[test.Name] = true
	}
	for _, test := range tests {
		before, _, isSubtest := strings.Cut(test.Name, test.Title+"/")
		if !isSubtest || !isListed[before+test.Title] {
			names = append(names, test.Name)
		}
	}
	return distinct(names)
}

// titlesOf is shorter than namesOf.
func titlesOf(tests []TestCase) (titles []string) {
	seen := map[testKey]bool{}
	for _, test := range tests {
		if !seen[test.key()] {
			seen[test.key()] = true
			titles = append(titles, cmp.Or(test.Title, test.Name))
		}
	}
	return titles
}
