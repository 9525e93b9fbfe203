package tally

// A Case is one test as a recorder saw it.
type Case struct {
	// ID joins the records of one test. A later record needs only what has changed.
	ID    string `json:"id"`
	Name  string `json:"name"`
	Title string `json:"title"`
	// Path is absolute, or relative to the tree.
	Path   string `json:"path"`
	Status Status `json:"status"`
	// Generated is set if its file does not declare it by that title. No recorder writes it.
	Generated bool `json:"-"`
}

// A Status is what became of a test.
type Status string

// The statuses. NotRun announces a test, and never replaces another status.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
	NotRun  Status = "not_run"
)
