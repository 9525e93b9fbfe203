// Package comments holds the handoff, and reads it from and writes it to the
// Markdown of a pull request's description and comments. It does no I/O.
//
// Read first keeps only the Markdown that the author wrote (author.go). If that has a handoff block,
// the block is decoded (block.go) and validated (schema.go). Any other text is read in three steps:
//
//  1. It is split into passages: headings, lines, table rows and code fences (passage.go).
//  2. Each passage gets the field that the headings and labels above it name (outline.go, label.go).
//  3. The passages become a Handoff (sections.go). A checkFinder collects the checks and the claims
//     of success (report.go, claim.go), and a builder fills the other fields (fields.go).
//
// With or without a block, the text's statements about the change are collected too (statement.go).
package comments

// A Handoff is what an agent says about its work. It is a claim, never proof.
// Its JSON is the block's shape with every item in object form.
type Handoff struct {
	// Form is how the author wrote it. It is not one of the block's fields.
	Form Form `json:"-"`

	Version       int           `json:"version,omitempty"`
	ID            string        `json:"id,omitempty"`
	From          string        `json:"from,omitempty"`
	To            string        `json:"to,omitempty"`
	Status        Status        `json:"status,omitempty"`
	Objective     string        `json:"objective,omitempty"`
	Acceptance    []string      `json:"acceptance,omitempty"`
	Brief         string        `json:"brief,omitempty"`
	Repository    string        `json:"repository,omitempty"`
	Branch        string        `json:"branch,omitempty"`
	Base          string        `json:"base,omitempty"`
	Commit        string        `json:"commit,omitempty"`
	Worktree      Worktree      `json:"worktree,omitzero"`
	Instructions  []string      `json:"instructions,omitempty"`
	Completed     []string      `json:"completed,omitempty"`
	ChangedFiles  []ChangedFile `json:"changed_files,omitempty"`
	Artifacts     []Reference   `json:"artifacts,omitempty"`
	Decisions     []Decision    `json:"decisions,omitempty"`
	Verification  []Check       `json:"verification,omitempty"`
	Claims        []Claim       `json:"claims,omitempty"`
	Statements    []Statement   `json:"statements,omitempty"`
	Blockers      []Blocker     `json:"blockers,omitempty"`
	Resolved      []string      `json:"resolved,omitempty"`
	Authority     Authority     `json:"authority,omitzero"`
	Performed     []string      `json:"performed,omitempty"`
	Next          Next          `json:"next,omitzero"`
	Assumptions   []string      `json:"assumptions,omitempty"`
	Risks         []string      `json:"risks,omitempty"`
	OpenQuestions []string      `json:"open_questions,omitempty"`
	ToolsUsed     []string      `json:"tools_used,omitempty"`
	Omitted       []string      `json:"omitted,omitempty"`
	Context       []Reference   `json:"context,omitempty"`
	History       []string      `json:"history,omitempty"`
}

// A Form is one of the ways to write a handoff.
type Form string

const (
	// FormBlock is a fence whose info string has the word "handoff".
	FormBlock Form = "block"
	// FormSections is Markdown under a heading or label that says handoff or receipt, or one paragraph of clauses.
	FormSections Form = "sections"
	// FormReport is what agents write unprompted, such as a "Testing" section.
	FormReport Form = "report"
)

// Status says how far the work has come. Reading fills in StatusDone when the author gave none.
type Status string

// The statuses.
const (
	StatusDone       Status = "done"
	StatusInProgress Status = "in_progress"
	StatusBlocked    Status = "blocked"
)

// Worktree is the state of the author's checkout.
type Worktree struct {
	Path      string   `json:"path,omitempty"`
	Dirty     []string `json:"dirty,omitempty"`
	Untracked []string `json:"untracked,omitempty"`
}

// A ChangedFile is a path that the author says the work changed.
type ChangedFile struct {
	Path string `json:"path"`
	Why  string `json:"why,omitempty"`
}

// A Reference points at an artifact, a piece of evidence or context. A URL is never fetched.
type Reference struct {
	Path   string `json:"path,omitempty"`
	SHA256 string `json:"sha256,omitempty"`
	Commit string `json:"commit,omitempty"`
	URL    string `json:"url,omitempty"`
	Note   string `json:"note,omitempty"`
	Date   string `json:"date,omitempty"`
}

// A Decision is a choice made along the way. Standing is agreed, observed or proposed.
type Decision struct {
	Decision string   `json:"decision"`
	Reason   string   `json:"reason,omitempty"`
	Rejected []string `json:"rejected,omitempty"`
	Source   string   `json:"source,omitempty"`
	Standing string   `json:"standing,omitempty"`
}

// A Check is a command and the result that the author claims for it.
type Check struct {
	Name   string `json:"name,omitempty"`
	Run    string `json:"run"`
	Dir    string `json:"dir,omitempty"`
	Result Result `json:"result"`
	// Tests is how many tests ran; nil when the author gave no count.
	Tests *int `json:"tests,omitempty"`
	// Output is text that the command's output is said to contain.
	Output      string      `json:"output,omitempty"`
	FailsOnBase bool        `json:"fails_on_base,omitempty"`
	Evidence    []Reference `json:"evidence,omitempty"`
	// Finds is what a search such as grep is said to find. With none, its exit status counts as usual.
	Finds Finds `json:"finds,omitempty"`
	// Note is what the author says of the run. It is a claim where it names a suite, a project or a platform.
	Note string `json:"note,omitempty"`
}

// Finds is what an author says about the matches of a search.
type Finds string

const (
	// FindsNothing passes when the search has no match, and fails when it has one.
	FindsNothing Finds = "nothing"
	// FindsAnything is a search that is listed with no result. It only shows something.
	FindsAnything Finds = "anything"
)

// A Result is what the author claims for a check.
type Result string

// The results.
const (
	Passed Result = "passed"
	Failed Result = "failed"
	NotRun Result = "not_run"
)

// A Statement describes the change, as in "no new dependencies". It needs no evidence, but git may contradict it.
type Statement struct {
	Statement string `json:"statement"`
}

// A Claim reports verification. By names the check that backs it.
type Claim struct {
	Claim    string      `json:"claim"`
	Kind     ClaimKind   `json:"kind,omitempty"`
	By       string      `json:"by,omitempty"`
	Evidence []Reference `json:"evidence,omitempty"`
}

// ClaimKind says how sure the author is. Reading fills in KindVerified when the author gave none.
type ClaimKind string

// The kinds of claim.
const (
	KindVerified       ClaimKind = "verified"
	KindInference      ClaimKind = "inference"
	KindRecommendation ClaimKind = "recommendation"
	KindUnverified     ClaimKind = "unverified"
)

// A Blocker is something that stands in the way of the work.
type Blocker struct {
	ID         string `json:"id,omitempty"`
	Blocker    string `json:"blocker"`
	NeedsHuman bool   `json:"needs_human,omitempty"`
}

// Rules restrict actions, such as "edit:migrations/**" or "force_push".
type Rules struct {
	Allowed       []string `json:"allowed,omitempty"`
	Forbidden     []string `json:"forbidden,omitempty"`
	NeedsApproval []string `json:"needs_approval,omitempty"`
}

// Authority binds the whole pull request.
type Authority struct {
	Rules
	Network     string `json:"network,omitempty"`
	Credentials string `json:"credentials,omitempty"`
	TimeBudget  string `json:"time_budget,omitempty"`
	Rollback    string `json:"rollback,omitempty"`
	// Owners binds each named writer to its globs.
	Owners           map[string][]string `json:"owners,omitempty"`
	IntegrationOwner string              `json:"integration_owner,omitempty"`
}

// Next binds only the receiver's turn.
type Next struct {
	Action   string `json:"action,omitempty"`
	DoneWhen string `json:"done_when,omitempty"`
	// Gates are commands that must pass once the receiver hands off.
	Gates []string `json:"gates,omitempty"`
	Owner string   `json:"owner,omitempty"`
	Rules
}
