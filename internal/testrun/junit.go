package testrun

import (
	"maps"
	"slices"
	"strings"

	junit "github.com/joshdk/go-junit"

	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
)

func readJUnit(reports map[string][]byte) *tally.Tally {
	t := &tally.Tally{}
	counted := map[string]bool{} // tests of earlier files: tools write merged copies
	for _, file := range slices.Sorted(maps.Keys(reports)) {
		suites, err := junit.Ingest(reports[file])
		if err != nil {
			continue // other tools write XML too
		}
		found := map[string]bool{}
		for ; len(suites) > 0; suites = suites[1:] {
			t.Seen = true
			suite := suites[0]
			suites = append(suites, suite.Suites...)
			for _, test := range suite.Tests {
				key := suite.Name + "\x00" + test.Classname + "\x00" + test.Name
				found[key] = true
				if !counted[key] {
					countJUnit(t, test)
				}
			}
		}
		maps.Copy(counted, found)
	}
	return t
}

func countJUnit(t *tally.Tally, test junit.Test) {
	switch test.Status {
	case junit.StatusPassed:
		t.Count(tally.Counts{Passed: 1})
	case junit.StatusSkipped:
		t.Count(tally.Counts{Skipped: 1})
	case junit.StatusFailed, junit.StatusError:
		t.Count(tally.Counts{Failed: 1})
		var body []string
		if test.Error != nil {
			body = tally.Lines(test.Error.Error())
		}
		f := tally.ClassFailure(strings.TrimPrefix(test.Classname+"."+test.Name, "."), body)
		if test.Message != "" {
			f.Message = tally.Lines(test.Message)
		}
		f.Trace = append(f.Trace, test.Properties["file"]+":"+test.Properties["line"])
		f.Load = test.Message == "collection failure"
		t.Fail(f)
	}
}
