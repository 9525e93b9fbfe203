package testrun

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/ecosystem/tally"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	maxCases = 100_000
	// rootMark stands for the tree's path in a name, since that path may differ from run to run.
	rootMark = "<root>"
	// badCharacter stands for what JSON or a database cannot hold.
	badCharacter = "\uFFFD"
)

var (
	duplicateNumber = regexp.MustCompile(` #\d+$`)
	statuses        = []tally.Status{tally.Passed, tally.Failed, tally.Skipped, tally.NotRun}
)

// WithoutNumber removes what tells a test from earlier ones of the same name.
func WithoutNumber(name string) string { return duplicateNumber.ReplaceAllString(name, "") }

// IsVerbatim reports whether Cases has left a title as the runner gave it, apart from secrets.
func IsVerbatim(title string) bool {
	return !strings.Contains(title, rootMark) && !strings.Contains(title, badCharacter)
}

// Cases lists a step's tests. read gives a file of the recorders' folder.
// The list is empty, and never cut, if there are too many or a record cannot be read.
func Cases(in Input, read func(name string) ([]byte, error), redact func(string) string) []tally.Case {
	records, err := read(casesFile)
	if err != nil {
		return nil
	}
	cases, err := joinRecords(records)
	if err != nil {
		return nil
	}
	for _, l := range ecosystem.All {
		if l.Recorder.Log == "" {
			continue
		}
		log, err := read(l.Recorder.Log)
		if err != nil {
			return nil
		}
		if len(log) > 0 {
			cases = append(cases, l.Recorder.ReadLog(string(log), lang.NewTree(in.Files(), in.Read))...)
		}
	}
	if len(cases) == 0 && len(in.Reports) == 0 {
		return nil
	}
	sources := newSources(in)
	cases = append(cases, junitCases(in.Reports, sources, len(cases) > 0)...)
	if len(cases) > maxCases {
		return nil
	}
	stable := strings.NewReplacer(in.Root, rootMark, "\x00", badCharacter)
	for i, c := range cases {
		name := stable.Replace(c.Name)
		title := stable.Replace(c.Title)
		cases[i] = tally.Case{Name: redact(name), Title: title, Path: sources.tracked(c.Path), Status: c.Status}
		if cases[i].Name != name || !strings.Contains(name, title) {
			cases[i].Title = redact(title)
		}
		cases[i].Generated = !sources.declares(cases[i].Path, c.Title)
	}
	numberDuplicates(cases)
	return cases
}

// joinRecords makes one case of each test's records, in the order in which the tests first appear.
func joinRecords(records []byte) ([]tally.Case, error) {
	var cases []tally.Case
	index := map[string]int{}
	for line := range bytes.Lines(records) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // its writer was killed
		}
		var record tally.Case
		if err := json.Unmarshal(line, &record); err != nil {
			return nil, err
		}
		if !slices.Contains(statuses, record.Status) {
			return nil, fmt.Errorf("unknown status %q", record.Status)
		}
		i, known := index[record.ID]
		if !known && record.Name != "" {
			index[record.ID] = len(cases)
			cases = append(cases, record)
		} else if known && record.Status != tally.NotRun {
			cases[i].Status = record.Status
			cases[i].Name = cmp.Or(record.Name, cases[i].Name)
			cases[i].Title = cmp.Or(record.Title, cases[i].Title)
		}
	}
	return cases, nil
}

// numberDuplicates passes over a number that another test has in its own name.
func numberDuplicates(cases []tally.Case) {
	taken := map[string]bool{}
	for _, c := range cases {
		taken[c.Name] = true
	}
	last := map[string]int{}
	for i, c := range cases {
		last[c.Name]++
		if last[c.Name] == 1 {
			continue
		}
		for taken[fmt.Sprint(c.Name, " #", last[c.Name])] {
			last[c.Name]++
		}
		cases[i].Name = fmt.Sprint(c.Name, " #", last[c.Name])
	}
}

// sources finds the tracked file or folder that holds a test.
type sources struct {
	tree
	paths  map[string]bool     // files and their folders
	byStem map[string][]string // files, by their names without the extension
	read   func(file string) []byte
	// declared holds the text in which a file's titles stand, once it has been read.
	declared map[string]string
}

func newSources(in Input) sources {
	s := sources{tree: newTree(in), paths: map[string]bool{".": true}, byStem: map[string][]string{}}
	s.read = in.Read
	s.declared = map[string]string{}
	for _, file := range in.Files() {
		for name := file; !s.paths[name]; name = path.Dir(name) {
			s.paths[name] = true
		}
		s.byStem[stem(file)] = append(s.byStem[stem(file)], file)
	}
	return s
}

// declares is true for a folder, and for a file that is not known. In product code, a title that no test
// has is that of an example in its documentation.
func (s sources) declares(file, title string) bool {
	if ecosystem.OfSource(file) == nil {
		return !lang.OneOf(path.Ext(file), ".md .rst .txt")
	}
	if _, known := s.declared[file]; !known {
		content := s.read(file)
		s.declared[file] = string(content)
		if RoleOf(file) == Code {
			s.declared[file] = ""
			for _, test := range Declared(file, content) {
				s.declared[file] += test.Name + "\n"
			}
		}
	}
	return strings.Contains(s.declared[file], title)
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// tracked takes a compiled file in the tree for the one source file that has its name and another extension.
func (s sources) tracked(file string) string {
	file = s.relative(file)
	if s.paths[file] {
		return file
	}
	named := s.byStem[stem(file)]
	if len(named) != 1 || path.IsAbs(file) || path.Ext(named[0]) == path.Ext(file) {
		return ""
	}
	if language := ecosystem.OfSource(file); language == nil || language != ecosystem.OfSource(named[0]) {
		return ""
	}
	return named[0]
}
