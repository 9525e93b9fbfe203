package testrun

import (
	"maps"
	"path"
	"slices"
	"strings"

	junit "github.com/joshdk/go-junit"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	// methodName matches a name such as adds(int)[2], and not a sentence.
	methodName = regexp.MustCompile(`^([\pL\pN_$]+)[(\[{]`)
	// identityHash is how the JVM prints a parameter that has no text of its own.
	identityHash = regexp.MustCompile(`(\w|;)@[0-9a-f]{5,8}\b|/0x[0-9a-f]{8,}(@[0-9a-f]+)?`)

	junitStatuses = map[junit.Status]tally.Status{
		junit.StatusPassed: tally.Passed, junit.StatusSkipped: tally.Skipped,
		junit.StatusFailed: tally.Failed, junit.StatusError: tally.Failed,
	}
)

// junitCases lists the tests in JUnit reports. If other tests were recorded, it leaves out those that may be the same.
func junitCases(reports map[string][]byte, sources sources, othersRecorded bool) []tally.Case {
	var cases []tally.Case
	earlier := map[string]bool{} // tests of earlier files: tools write merged copies
	for _, file := range slices.Sorted(maps.Keys(reports)) {
		suites, err := junit.Ingest(reports[file])
		if err != nil {
			continue // other tools write XML too
		}
		found := map[string]bool{}
		for ; len(suites) > 0; suites = suites[1:] {
			suites = append(suites, suites[0].Suites...)
			for _, test := range suites[0].Tests {
				c := junitCase(test, file, sources)
				key := suites[0].Name + "\x00" + c.Path + "\x00" + c.Name
				found[key] = true
				isTest := test.Name != "" && test.Message != "collection failure"
				if isTest && !earlier[key] && (!othersRecorded || onlyInReports(c.Path)) {
					cases = append(cases, c)
				}
			}
		}
		maps.Copy(earlier, found)
	}
	return cases
}

func onlyInReports(file string) bool {
	language := ecosystem.OfSource(file)
	return language != nil && language.Recorder.UsesReports
}

func junitCase(test junit.Test, report string, sources sources) tally.Case {
	name := identityHash.ReplaceAllString(test.Name, "$1")
	c := tally.Case{Name: strings.TrimPrefix(test.Classname+"."+name, "."), Title: name}
	c.Status = junitStatuses[test.Status]
	if m := methodName.FindStringSubmatch(name); m != nil {
		c.Title = m[1]
	}
	if file := test.Properties["file"]; file != "" {
		c.Path = sources.find(file, "")
	}
	if c.Path == "" {
		c.Path = sources.ofClass(test.Classname, report)
	}
	return c
}

// ofClass finds the source of a class such as a.b.Outer$Inner. Among several, it prefers the report's own module.
func (s sources) ofClass(class, report string) string {
	class, _, _ = strings.Cut(class, "$")
	pkg, name := path.Split(strings.ReplaceAll(class, ".", "/"))
	named := slices.DeleteFunc(slices.Clone(s.byStem[name]), func(file string) bool {
		return ecosystem.OfSource(file) == nil
	})
	for dir := path.Dir(report); dir != "."; dir = path.Dir(dir) {
		near := slices.DeleteFunc(slices.Clone(named), func(file string) bool { return !strings.HasPrefix(file, dir+"/") })
		if len(near) > 0 {
			named = near
			break
		}
	}
	return inPackage(named, strings.TrimSuffix(pkg, "/"))
}
