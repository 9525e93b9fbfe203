package checks

// A ProbeRecord is the probes as `verify --json` and receipts give them. Fields may be added, never changed.
// No list is null.
type ProbeRecord struct {
	// Summary is the reports' line.
	Summary  string          `json:"summary"`
	NewTests []NewTestRecord `json:"new_tests"`
	Lines    LinesRecord     `json:"lines"`
	Mutants  MutantsRecord   `json:"mutants"`
	// Notes say what could not be done.
	Notes []string `json:"notes"`
	// Omitted counts the new tests and the missed lines that the lists have no room for.
	Omitted int `json:"omitted,omitempty"`
}

// A NewTestRecord has FailsOnBase set for a test that does not load there too. OnBase tells which it is.
type NewTestRecord struct {
	Name        string      `json:"name"`
	FailsOnBase bool        `json:"fails_on_base"`
	OnBase      BaseOutcome `json:"on_base"`
}

// A LinesRecord counts the changed lines that can run.
type LinesRecord struct {
	Changed  int          `json:"changed"`
	Executed int          `json:"executed"`
	Missed   []LineRecord `json:"missed"`
}

// A LineRecord has a Change if it is a mutant's.
type LineRecord struct {
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Change string `json:"change,omitempty"`
}

// A MutantsRecord counts the small faults. Untried are those that the budget had no room for.
type MutantsRecord struct {
	Tried    int          `json:"tried"`
	Caught   int          `json:"caught"`
	Survived []LineRecord `json:"survived"`
	Untried  int          `json:"untried"`
}

// Record is nil unless the probes have ended. Its lists of tests and of lines each take about maxBytes at most.
func (p *Probes) Record(maxBytes int) *ProbeRecord {
	if p == nil || p.Running {
		return nil
	}
	const entryBytes = 50
	r := &ProbeRecord{Summary: p.String(), NewTests: []NewTestRecord{}, Notes: append([]string{}, p.Notes...)}
	room := maxBytes
	fits := func(text string) bool {
		if room -= len(text) + entryBytes; room < 0 {
			r.Omitted++
		}
		return room >= 0
	}
	for _, test := range p.NewTests {
		if fits(test.Name) {
			r.NewTests = append(r.NewTests, NewTestRecord{test.Name, test.OnBase != BasePasses, test.OnBase})
		}
	}
	room = maxBytes
	r.Lines.Changed, r.Lines.Executed = p.Lines()
	r.Lines.Missed = []LineRecord{}
	for _, file := range p.Files {
		for _, line := range file.Lines {
			if line.State == LineMissed && fits(file.Path) {
				r.Lines.Missed = append(r.Lines.Missed, LineRecord{Path: file.Path, Line: line.Number})
			}
		}
	}
	r.Mutants = MutantsRecord{Tried: len(p.Mutants), Survived: []LineRecord{}, Untried: p.Untried}
	for _, m := range p.Survivors() {
		r.Mutants.Survived = append(r.Mutants.Survived, LineRecord{m.Path, m.Line, m.Change()})
	}
	r.Mutants.Caught = r.Mutants.Tried - len(r.Mutants.Survived)
	return r
}
