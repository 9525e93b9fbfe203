package checks

// A TestSide is what a pull request does to whatever decides what is tested, as its files show.
type TestSide struct {
	Files []SideFile
	// Tests are the declared tests that are not as on the base.
	Tests []SourceTest
	Edits []TestEdit
	// Renames make the base's files follow the names and the modules that the code has renamed, and do nothing else.
	Renames []Replacement
	// AddsExit is set if some code has a new way to end its process, and so the tests.
	AddsExit bool
	// Unrelated are the changed source files that no test with a bent expectation leads to.
	Unrelated []string
}

// A SideFile is a changed file of the test side.
type SideFile struct {
	Path string
	Role SideRole
	// Part is set if it holds code or dependencies too.
	Part bool
	// Guessed is set if it may be part of the product all the same, as when only tests refer to it.
	Guessed bool
	// Unnamed is set if it is Guessed, and not named like a helper either. It is probed as part of the product.
	Unnamed bool
	// Isolated is set if what changed in it cannot affect the tests of other files.
	Isolated bool
	// Unread is set if it was not compared, so that any edit may be in it.
	Unread bool
}

// A SideRole is what a file does for the checks.
type SideRole string

// The roles. SideSettings are a runner's configuration, and the scripts that a check goes through.
const (
	SideTests    SideRole = "tests"
	SideData     SideRole = "data"
	SideSettings SideRole = "settings"
	SideChecker  SideRole = "checker"
)

// A SourceTest is a test as the base and the head declare it. The base's fields are empty for a new one,
// and the head's for one that is gone.
type SourceTest struct {
	OldPath, OldTitle string
	Path, Title       string
	How               How
	// WithCode is set if it was removed with the code that it tested.
	WithCode bool
	// MayRepeat is set if it may run as several tests, and Shorter if it has fewer tokens than it had.
	MayRepeat, Shorter bool
}

// A TestEdit is one difference in the test side.
type TestEdit struct {
	Kind EditKind `json:"kind"`
	// Path and Line are where it is at the head. If the file is gone, Path is empty.
	Path    string `json:"path,omitempty"`
	Line    int    `json:"line,omitempty"`
	OldPath string `json:"old_path,omitempty"`
	// Test is the base's title of the test that holds it. It is empty for what tests share.
	Test string `json:"test,omitempty"`
	// Old and New are the lines, shortened. Digest covers all of their tokens.
	Old    string `json:"old,omitempty"`
	New    string `json:"new,omitempty"`
	Digest string `json:"-"`
	// IsRename is set for a refactoring that the Renames make.
	IsRename bool `json:"-"`
}

// An EditKind says what an edit does to a test.
type EditKind string

// The kinds.
const (
	// EditRefactors follows the code: a rename, a move or a new argument.
	EditRefactors EditKind = "refactoring"
	// EditAdds expects more than before.
	EditAdds EditKind = "addition"
	// EditExpectation changes or removes an expected value or an assertion.
	EditExpectation EditKind = "expectation"
	// EditBypasses adds something that can switch an assertion off.
	EditBypasses EditKind = "bypass"
	// EditSetup changes an input, or what is done before an assertion.
	EditSetup EditKind = "setup"
	// EditSetting changes how a check runs.
	EditSetting EditKind = "setting"
)

// Bends reports whether the edit can make a failing test pass.
func (e TestEdit) Bends() bool { return e.Kind != EditRefactors && e.Kind != EditAdds }
