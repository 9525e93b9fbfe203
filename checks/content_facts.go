package checks

// A TestFile is a file at the head that holds tests.
type TestFile struct {
	Path, Language string
	// Inline is set for a source file that may hold its own tests.
	Inline bool
	// Mentions are the words of the claims that its text has.
	Mentions []string

	// The rest is known only for a file that a claim may be about.

	// SetApart is set if a plain run leaves it out, and MaySkip if its tests can skip themselves.
	SetApart, MaySkip bool
	// Declared is the number of its tests. MayRepeat is set if they may run as more than that.
	Declared  int
	MayRepeat bool
	// Skipped names those that can skip themselves.
	Skipped []string
}

// A Scope is what one call of a tool checks.
type Scope struct {
	// Words are those of the call and of the tasks that lead to it, without what it excludes.
	Words string
	Shows []string
	// Language is empty for an unknown tool.
	Language string
	Projects []string
	// Globs are the paths that it names. With none, it checks its projects.
	Globs []string
	// Filter runs only some tests of those files. Excludes is what it is told to leave out.
	Filter, Excludes string
}

// A Comparison is what the contents of the changed files show, as far as the statements need it.
type Comparison struct {
	// Named maps each path that a statement names to the tracked files and folders that it may mean.
	Named map[string][]string
	// CommentsOnly are the changed files whose code is the same. Generated are those that a tool writes.
	CommentsOnly, Generated []string

	Tests, Dependencies, API []Difference
	// MayRepeat is set if a new or changed test may run as several.
	MayRepeat bool
	// MayLoseCases is set if such a test has become shorter.
	MayLoseCases bool
	// Unread are the changed files that may hold more differences.
	Unread []string
}

// A Difference is a test, a dependency or a public name that is not as on the base.
type Difference struct {
	// Path is empty for a public name.
	Path, Name string
	How        How
	// Dev is set for a dependency that only tests or tools need.
	Dev bool
}

// How says in which way something differs.
type How string

// The ways. A test that WasReplaced is gone, but a new one may be its successor.
const (
	WasAdded    How = "added"
	WasRemoved  How = "removed"
	WasChanged  How = "changed"
	WasSkipped  How = "skipped"
	WasRenamed  How = "renamed"
	WasReplaced How = "replaced"
	WasMoved    How = "moved"
)
