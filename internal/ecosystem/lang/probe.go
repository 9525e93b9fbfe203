package lang

import "github.com/handoff-gate/handoff/internal/regexp"

// A Probing says how to find the lines of a language that can run, and how to put a small fault into one.
// Its Recorder must then write a Hit for the Points of a Request.
type Probing struct {
	// Title is what a reader calls the language.
	Title string
	// NotProduct matches the paths of source files that are generated, or that only set tools up.
	NotProduct *regexp.Regexp
	// Simplify turns what the language's Scan cannot read into plain strings of the same length. It may be nil.
	Simplify func(source []byte) []byte
	// Declaration matches a statement that runs nothing worth a test, such as an import.
	// It gets the tokens outside any brackets, and each opening bracket, with spaces between them.
	Declaration *regexp.Regexp
	// Incidental matches a function whose calls and arguments nobody would test, such as time.Sleep.
	Incidental *regexp.Regexp
	// Caches matches the name of a folder in which its tools keep what makes the next run faster. It may be nil.
	Caches *regexp.Regexp
	// ReturnsAnything is true if a function may return a string in place of any value.
	ReturnsAnything bool
	// OnlyFunctionsRun is true if coverage leaves out the statements outside functions.
	OnlyFunctionsRun bool
	// Negated is a format for the opposite of a condition, and Dropped one for a call that is not made.
	Negated, Dropped string
	// IsForOtherBuild reports whether a plain build on this machine leaves a file out. It may be nil.
	IsForOtherBuild func(file string, content []byte) bool
	// DropCompiled is shell code that removes what may be taken for a newer version of a file. It may be nil.
	DropCompiled func(file string) string
	// ReadHits reads HitLog, if the hits are in a tool's own format.
	HitLog   string
	ReadHits func(log string, request Request, tree *Tree) []Hit
}

// A Point is the start of a statement. Line and Column count from 1, and EndLine leaves out its blocks.
type Point struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	EndLine int    `json:"endLine"`
	// Function is the name of its function, if that starts on the same line. The line then also runs to define it.
	Function string `json:"function,omitempty"`
}

// A Hit is one line of hits.jsonl. Even one with no points shows that the language's tests are being watched.
type Hit struct {
	Language string `json:"language"`
	// Points are the places in the request of those that ran, while one of the Tests did. With no test, any may
	// depend on them. A test has an absolute path, and no name.
	Points []int    `json:"points"`
	Tests  []Wanted `json:"tests"`
	// Erased are the points of which a compiler has left nothing.
	Erased []int `json:"erased"`
	// Copied are the points that were loaded from another file than their own, such as a build's.
	Copied []int `json:"copied"`
	// Unmapped is the absolute path of a file that ran, and that does not say which source it was made from.
	Unmapped string `json:"unmapped"`
}
