package lang

import "github.com/handoff-gate/handoff/internal/ecosystem/tally"

// A Recorder makes a language's test runners write down each test, without changing what a command does.
//
// Each step gets a fresh folder, which the variable HANDOFF_TESTS names. A recorder does nothing without that
// variable, and takes it away from the tests, so that a runner which a test starts is left alone. The folder holds
// request.json, which is a Request. A recorder appends a tally.Case to cases.jsonl, as one line, whenever it learns
// something.
type Recorder struct {
	// Files are written to the folder, by their relative paths.
	Files map[string]string
	// Hook makes the language's programs load those files.
	Hook Hook
	// Shims holds bash code that runs in place of a program. It gets $real, which is the program itself, $folder,
	// $keep_going, which is empty for false, and the functions of testrun/shim.sh. If the code does not exit, the
	// program runs with "$@".
	Shims map[string]string
	// Prepare returns more Files, which depend on the request.
	Prepare func(Request) map[string]string
	// KeepGoing is shell code that runs ahead of a step whose runners must not stop at a failure.
	KeepGoing string
	// Log names a file in the folder that has a runner's own format, and ReadLog lists the tests in it.
	Log     string
	ReadLog func(log string, tree *Tree) []tally.Case
	// UsesReports is true if its tests are named only by the JUnit reports that a step writes.
	UsesReports bool
}

// A Hook is an entry at the start of a variable, such as a search path.
type Hook struct {
	// Entry has a %s for the folder.
	Variable, Entry, Separator string
	// Programs, which spaces separate, get a shim that puts the entry back if a script has replaced the variable.
	Programs string
}

// A Request says what a step wants of its test runners.
type Request struct {
	// Root is the tree and Dir is the step's folder, as absolute paths. The files in names are relative to Dir.
	Root      string `json:"root"`
	Dir       string `json:"dir"`
	KeepGoing bool   `json:"keepGoing"`
	// Only lists the tests to run, or is empty for all of them.
	Only []Wanted `json:"only"`
	// IsProbe is set if only the tests' results matter, so that a runner may leave out its other work.
	IsProbe bool `json:"isProbe"`
	// Points ask for coverage, which is appended to hits.jsonl. HANDOFF_COVERAGE then names the folder too,
	// and stays set for the programs that tests start.
	Points []Point `json:"points"`
	// SpareSeconds is how long after its start a step may go on finding out which test reaches a point.
	SpareSeconds int `json:"-"`
}

// Wanted selects the tests of one title at one path. An empty Path or Title matches any.
type Wanted struct {
	Path  string `json:"path"`
	Title string `json:"title"`
	// Name lets a runner tell the tests of one title apart. It has no number for a duplicate.
	Name string `json:"name"`
}
