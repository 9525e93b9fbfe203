package checks

// A Probe asks whether the tests of a run's steps prove a change.
type Probe struct {
	// Base is the merge base, and Files the changed source files that are no part of the test side.
	Base  string      `json:"base"`
	Files []ProbeFile `json:"files"`
	// Steps has one entry for each of the run's.
	Steps []ProbeStep `json:"steps"`
	// NewTests are added or changed. Graft brings them onto the base's code.
	NewTests []TestCase `json:"new_tests,omitempty"`
	Graft    Graft      `json:"graft,omitzero"`
	// Unreliable names the tests that have failed with no fault put in.
	Unreliable []string `json:"unreliable,omitempty"`
	// Seconds is the budget for its commands.
	Seconds float64 `json:"seconds"`
	// NewTestsAlone asks which lines the new tests run without the others.
	NewTestsAlone bool `json:"new_tests_alone,omitempty"`
	// Awaited is set if the outcome depends on it.
	Awaited bool `json:"awaited,omitempty"`
}

// A ProbeFile has an OldPath if it was moved.
type ProbeFile struct {
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitempty"`
}

// A ProbeStep says what a step is for. One that neither tests nor builds prepares the others, and runs once.
type ProbeStep struct {
	Tests  bool `json:"tests,omitempty"`
	Builds bool `json:"builds,omitempty"`
	// Ran is how many tests gave a verdict at the head, or 0 if that is not known.
	Ran int `json:"ran,omitempty"`
}

// A ProbeResult is what a probe saw.
type ProbeResult struct {
	// OnBase is nil if the new tests were not run on the base's code.
	OnBase *BaseRun `json:"on_base,omitempty"`
	// Files are those whose coverage is known. Unmeasured are the others that hold product code.
	Files      []ProbedFile `json:"files,omitempty"`
	Unmeasured []string     `json:"unmeasured,omitempty"`
	// NewTestsAlone is set if their lines have ByNewTests.
	NewTestsAlone bool `json:"new_tests_alone,omitempty"`
	// Mutants were caught, or survived. Untried counts those that the budget had no room for.
	Mutants []Mutant `json:"mutants,omitempty"`
	Untried int      `json:"untried,omitempty"`
	// Notes are sentences on what could not be done. Users' text stands between backticks.
	Notes []string `json:"notes,omitempty"`
}

// A BaseRun holds the results of the new tests on the base's code.
type BaseRun struct {
	Cases    []TestCase    `json:"cases,omitempty"`
	Failures []TestFailure `json:"failures,omitempty"`
	// Failed is set if a step failed, and not for lack of anything in the sandbox.
	Failed bool `json:"failed,omitempty"`
}

// Add takes in one step's result.
func (r *BaseRun) Add(result Result) {
	r.Cases = append(r.Cases, result.Cases...)
	r.Failures = append(r.Failures, result.failures()...)
	r.Failed = r.Failed || (!result.Passed() && result.Cause() == Cause{})
}

// A ProbedFile is a file's diff.
type ProbedFile struct {
	Path  string       `json:"path"`
	Lines []ProbedLine `json:"lines"`
}

// A ProbedLine is a line of a diff.
type ProbedLine struct {
	// Number is its place at the head. For a removed line it is that of the next.
	Number int       `json:"number"`
	State  LineState `json:"state"`
	Text   string    `json:"text,omitempty"`
	// Function names the definitions that a line which can run is in, such as "Cart.total".
	Function string `json:"function,omitempty"`
	// IsMinor is set if it only handles an error, reports one or logs.
	IsMinor bool `json:"is_minor,omitempty"`
	// ByNewTests is set if the new tests ran it without the others.
	ByNewTests bool `json:"by_new_tests,omitempty"`
}

// A LineState says what a change did to a line, and whether the tests ran it.
type LineState string

// The states. LineAdded holds nothing that can run, such as a comment.
const (
	LineUnchanged LineState = "unchanged"
	LineRemoved   LineState = "removed"
	LineAdded     LineState = "added"
	LineRan       LineState = "ran"
	LineMissed    LineState = "missed"
)

// A Mutant is a small fault that was put into a changed line.
type Mutant struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	// New is empty if Old is a call that was dropped.
	Old string `json:"old"`
	New string `json:"new,omitempty"`
	// IsBoundary is set if it differs for one value only, as `>=` does from `>`.
	IsBoundary bool `json:"is_boundary,omitempty"`
	Caught     bool `json:"caught,omitempty"`
}
