package testrun

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestCases(t *testing.T) {
	record := func(id, name, status string) string {
		return fmt.Sprintf(`{"id":%q,"name":%q,"title":%[2]q,"path":"/tree/dist/a.test.js","status":%q}`+"\n", id, name, status)
	}
	var tooMany strings.Builder
	for i := range maxCases + 1 {
		fmt.Fprintf(&tooMany, `{"id":"%d","name":"a","status":"passed"}`+"\n", i)
	}
	const report = `<testsuite name="s">
		<testcase classname="app.SumTest$Inner" name="adds(int)[1] app.Sum@1b6d3586"/>
		<testcase classname="other" name="a sentence (long)"><skipped/></testcase></testsuite>`
	const javaCase = "passed app.SumTest$Inner.adds(int)[1] app.Sum | adds | b/src/app/SumTest.java"
	for name, c := range map[string]struct {
		records, report string
		want            []string
	}{
		"the last status counts, and an announcement replaces none": {
			records: record("1", "a", "failed") + record("1", "", "passed") + record("1", "a", "not_run"),
			want:    []string{"passed a | a | src/a.test.ts"},
		},
		"a number is never another test's name": {
			records: record("1", "a", "passed") + record("2", "a", "failed") + record("3", "a #2", "passed"),
			want:    []string{"passed a | a | src/a.test.ts", "failed a #3 | a | src/a.test.ts", "passed a #2 | a #2 | src/a.test.ts"},
		},
		"secrets and the tree's path are taken out": {
			records: record("1", "/tree/x hunter2", "passed"),
			want:    []string{"passed <root>/x REDACTED | <root>/x REDACTED | src/a.test.ts"},
		},
		"the last line was cut by a kill": {
			records: record("1", "a", "not_run") + `{"id":"1","sta`,
			want:    []string{"not_run a | a | src/a.test.ts"},
		},
		"a broken record":   {records: record("1", "a", "passed") + "{\n"},
		"an unknown status": {records: record("1", "a", "fine")},
		"too many":          {records: tooMany.String()},
		"reports alone": {
			report: report,
			want:   []string{javaCase, "skipped other.a sentence (long) | a sentence (long) | "},
		},
		"reports beside records": {
			records: record("1", "a", "passed"), report: report,
			want: []string{"passed a | a | src/a.test.ts", javaCase},
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := Input{
				Root: "/tree", Reports: map[string][]byte{"b/build/TEST-s.xml": []byte(c.report)},
				Read:  func(string) []byte { return nil },
				Files: func() []string { return []string{"src/a.test.ts", "a/src/app/SumTest.java", "b/src/app/SumTest.java"} },
			}
			read := func(file string) ([]byte, error) {
				if file == casesFile {
					return []byte(c.records), nil
				}
				return nil, nil
			}
			var got []string
			for _, test := range Cases(in, read, strings.NewReplacer("hunter2", "REDACTED").Replace) {
				got = append(got, fmt.Sprintf("%s %s | %s | %s", test.Status, test.Name, test.Title, test.Path))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %.500q, want %q", got[:min(len(got), 5)], c.want)
			}
		})
	}
}

func TestOneUnreadableLogLeavesNoCases(t *testing.T) {
	read := func(file string) ([]byte, error) {
		if file == casesFile {
			return []byte(`{"id":"1","name":"a","status":"passed"}` + "\n"), nil
		}
		return nil, errors.New("too large")
	}
	if got := Cases(Input{Root: "/tree", Files: func() []string { return nil }}, read, strings.Clone); got != nil {
		t.Errorf("got %v", got)
	}
}
