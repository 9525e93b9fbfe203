// Package checks judges a pull request. Decide is pure: the same facts give
// the same verdict, in the App and on the command line.
package checks

import (
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/config"
)

// Facts is everything that a verdict depends on, apart from the policy.
type Facts struct {
	Pull Pull
	// KnownAgent is set once the pull request has been seen to be an agent's: it stays one.
	KnownAgent bool
	// BrokenPolicy is set when the policy does not parse; the defaults stand in for it.
	BrokenPolicy *BrokenPolicy
	// Caps lists what the policy asks for beyond the operator's limits. The policy already has the lower values.
	Caps []config.Cap
	// Thread holds every revision seen, from permitted senders, in the order of the conversation.
	Thread []Revision
	// Commits are the pull request's own, oldest first.
	Commits []Commit
	// Unreadable says why the changed paths, or the thread, could not be read. Such a pull request never passes.
	Unreadable string
	// Outage is set when the cause may go away by itself. No approval counts meanwhile.
	Outage bool
	// Gaps are the parts that could not be read. Everything else is still judged.
	Gaps []Gap
	// Patch is what the pull request changes: the diff from the merge base to the head.
	Patch []Change
	// Aliases maps a changed path to the other paths that lead to it through symbolic links.
	Aliases map[string][]string
	// Earlier holds the commits that the thread names or was first seen at,
	// under the name as written. One that git does not know is absent.
	Earlier map[string]Snapshot
	// TestSide may be nil. The changes that are marked Test or Runner then stand for it, and TestDiff shows them.
	TestSide *TestSide
	TestDiff string
	// Artifacts holds what git has for each of the thread's latest artifacts that names a path or commit.
	Artifacts map[comments.Reference]Artifact
	// Secrets are in the lines that the commits add.
	Secrets []Secret
	// Heads are the heads seen, oldest first.
	Heads []string
	// Amendments do not make a handoff stale. They come oldest first.
	Amendments []Amendment
	// Events are what GitHub's records show, as far as a rule Watches for them.
	Events    []Event
	Edits     []Edit
	Approvals []Approval
	Permits   []Permit
	// Remembered are the App's findings that rest on texts which GitHub no longer shows. The App leaves it empty.
	Remembered []Finding
	// Repository is how the default branch checks its code.
	Repository Repository
	// Commands describes the handoff's and the policy's checks at the head. Tests and Comparison are what
	// the claims and the statements are compared with. Each is gathered only if the thread needs it.
	Commands   []Command
	Tests      []TestFile
	Comparison Comparison
	// Titles lists the tests that each test file declares at the head. It is set where the base's results are
	// not kept from one pull request to the next. The base then runs only the files that the head leaves in doubt.
	Titles map[string][]string
	// CI holds other Apps' check runs on the head, the newest first. It is nil until a verdict NeedsCI,
	// and where they cannot be seen. BaseCI holds those on the merge base, if one on the head has failed.
	CI, BaseCI []CIRun
	// CIOverdue is set once they have been waited for long enough.
	CIOverdue bool
	// Group is set for a merge group, whose commit is Pull.Head. It has no thread or patch of its own.
	Group []Member
	// Platform is the system on which the runs take place, such as "macOS". Empty stands for Linux.
	Platform string
	// InJob is set if they take place in a CI job's own environment, and not in a sandbox.
	InJob bool
	// Results holds the finished runs by Run.Key, with one result for each step.
	Results map[string][]Result
}

// A Gap is a part of the facts that could not be gathered, as when it is over a limit.
type Gap struct {
	// Task completes the sentence "Could not …", and Cause says why.
	Task, Cause string
	// Fix is empty if the pull request is too large.
	Fix string
}

// Pull identifies the pull request and its commits.
type Pull struct {
	RepositoryID int64
	// Repositories are the owner/name forms that a handoff may use: the base's, then the fork's.
	// With none, as in a repository with no remote, a handoff may name any.
	Repositories []string
	Number       int
	Author       Account
	// Branch is empty when it is not known, as on a detached head.
	Branch     string
	Head       string
	BaseBranch string
	MergeBase  string
	// Untrusted is set when the pull request comes from someone without write access, from a fork or not.
	Untrusted bool
	Merged    bool
	Draft     bool
	// Empty is set for a pull request on GitHub that changes nothing yet. A local branch is judged all the same.
	Empty bool
	// Finishing is set while a merged pull request's checks may still run. Without it, nothing runs after a merge.
	Finishing bool
}

// isOver reports whether it is too late to start a run, or to wait for one.
func (p Pull) isOver() bool { return p.Merged && !p.Finishing }

// An Account is a GitHub user or bot.
type Account struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
}

// A Problem is why a handoff or a policy is invalid.
type Problem struct {
	Line  int    `json:"line"`
	Cause string `json:"cause"`
}

// BrokenPolicy is a policy file that does not parse.
type BrokenPolicy struct {
	Problem
	// Path is the file's path. Empty stands for config.PolicyPath.
	Path string `json:"Path,omitempty"`
	Text string `json:"Text"`
	// Repaired is set when the pull request replaces it with a valid one, or removes it.
	Repaired bool `json:"Repaired"`
}

// A Revision is one state of a description or comment that held a handoff.
type Revision struct {
	// Place is the same for all revisions of one comment, and grows along the conversation. The description's is 0.
	Place int64 `json:"place"`
	// At is when it was written, in Unix seconds.
	At int64 `json:"at,omitempty"`
	// Source names the place for a reader, such as "the description".
	Source string  `json:"source"`
	URL    string  `json:"url,omitempty"`
	Sender Account `json:"sender"`
	// Head is the commit at which the revision was first seen.
	Head string `json:"head,omitempty"`
	// Follows is the last head at which it was seen not to exist yet.
	Follows string        `json:"follows,omitempty"`
	Form    comments.Form `json:"form"`
	// Handoff is nil when there is a Problem.
	Handoff *comments.Handoff `json:"handoff,omitempty"`
	Problem *Problem          `json:"problem,omitempty"`
	// Secrets were in the text. Handoff has them removed.
	Secrets []Secret `json:"secrets,omitempty"`
	// Task is set for a reply about work that may not have been pushed.
	Task *Task `json:"task,omitempty"`
	// AddedLater is set for a handoff in the description that was not there from the start.
	AddedLater bool `json:"added_later,omitempty"`
	// Withdrawn is set once the text has been edited or deleted. Its restrictions still bind.
	Withdrawn bool `json:"-"`
}

// A Commit is one of the pull request's commits.
type Commit struct {
	SHA         string
	AuthorName  string
	AuthorEmail string
	Message     string
}

// A Change is one path of a patch. A rename is a deletion and an addition.
type Change struct {
	Path    string
	Added   bool
	Deleted bool
	// RenamedTo is where git thinks that a deleted file went.
	RenamedTo string
	// Test is set for a test or its data, and Runner for what decides which tests run and how.
	Test, Runner bool
	// Permissions is set for a workflow whose permissions changed.
	Permissions bool
	// Digest covers the modes and the exact added and removed bytes, so it survives a clean rebase.
	Digest string
}

// A Snapshot is the pull request's patch as of an earlier commit.
type Snapshot struct {
	Commit string
	// Ours is set when the commit is, or once was, part of this pull request.
	Ours  bool
	Patch []Change
}

// An Artifact is what git has of a handoff's artifact.
type Artifact struct {
	// Commit is where it was looked for.
	Commit string
	Exists bool
	SHA256 string
}

// An Event is an action that git's diff does not show, such as a force-push or a deployment.
type Event struct {
	// Action is its name in a rule.
	Action string `json:"action"`
	// What says what happened, as the start of a sentence.
	What string `json:"what"`
	// Head is the head that a push replaced. Other events have At, in Unix seconds.
	Head string `json:"head,omitempty"`
	At   int64  `json:"at,omitempty"`
}

// An Edit is a change to what a handoff says, made by another account than its sender's.
// For the description, the sender's own changes are listed too, since they make it the sender's word again.
type Edit struct {
	Place  int64  `json:"place"`
	Editor string `json:"editor"`
	At     int64  `json:"at"`
}
