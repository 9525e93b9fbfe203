package testrun

import (
	"maps"
	"slices"
	"strings"

	junit "github.com/joshdk/go-junit"
)

func readJUnit(reports map[string][]byte) *tally {
	t := &tally{}
	counted := map[string]bool{} // tests of earlier files: tools write merged copies
	for _, file := range slices.Sorted(maps.Keys(reports)) {
		suites, err := junit.Ingest(reports[file])
		if err != nil {
			continue // other tools write XML too
		}
		found := map[string]bool{}
		for ; len(suites) > 0; suites = suites[1:] {
			t.seen = true
			suite := suites[0]
			suites = append(suites, suite.Suites...)
			for _, test := range suite.Tests {
				key := suite.Name + "\x00" + test.Classname + "\x00" + test.Name
				if found[key] = true; !counted[key] {
					countJUnit(t, test)
				}
			}
		}
		maps.Copy(counted, found)
	}
	return t
}

func countJUnit(t *tally, test junit.Test) {
	switch test.Status {
	case junit.StatusPassed:
		t.count(counts{passed: 1})
	case junit.StatusSkipped:
		t.count(counts{skipped: 1})
	case junit.StatusFailed, junit.StatusError:
		t.count(counts{failed: 1})
		var body []string
		if test.Error != nil {
			body = split(test.Error.Error())
		}
		f := javaFailure(strings.TrimPrefix(test.Classname+"."+test.Name, "."), body)
		if test.Message != "" {
			f.message = split(test.Message)
		}
		f.trace = append(f.trace, test.Properties["file"]+":"+test.Properties["line"])
		f.load = test.Message == "collection failure"
		t.fail(f)
	}
}
