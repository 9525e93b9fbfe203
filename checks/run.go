package checks

import (
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/digest"
)

// A Run is a list of commands to run in order in one throwaway copy of a commit.
type Run struct {
	Commit string `json:"commit"`
	Graft  Graft  `json:"graft,omitzero"`
	Steps  []Step `json:"steps"`
	// Attempt is 0 for a first try, and counts the retries.
	Attempt int            `json:"attempt,omitempty"`
	Sandbox config.Sandbox `json:"sandbox"`
	// KeepGoing asks the test runners not to stop at a failure. A run with a graft, or on the base, never does.
	KeepGoing bool `json:"keep_going,omitempty"`
	// Only asks them to leave out all other tests. An entry with no name stands for every test at its path.
	// A runner that cannot select tests runs them all.
	Only []TestCase `json:"only,omitempty"`
	// Probe is set for a run that probes the tests of its steps. Only its last result says anything.
	Probe *Probe `json:"probe,omitempty"`
	// Refs is no part of the key, so that the same commit on another branch needs no new run.
	Refs Refs `json:"refs,omitzero"`
}

// Refs are the branches that a run's commands see. HEAD is on Branch, and BaseBranch is at the commit Base.
type Refs struct {
	Branch     string `json:"branch,omitempty"`
	BaseBranch string `json:"base_branch,omitempty"`
	Base       string `json:"base,omitempty"`
}

// A Graft takes some paths from another commit, and removes those that it lacks.
type Graft struct {
	From  string   `json:"from"`
	Paths []string `json:"paths"`
	// Parts are files that hold both code and tests, or their settings. Only the latter are taken.
	Parts []string `json:"parts,omitempty"`
	// Renames are then made in those files.
	Renames []Replacement `json:"renames,omitempty"`
}

// A Replacement puts a text in the place of some bytes of a file. They count from after any byte order mark.
type Replacement struct {
	Path  string `json:"path"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  string `json:"text"`
}

// A Step is one command of a run. Dir is relative to the tree.
type Step struct {
	Script string `json:"script"`
	Dir    string `json:"dir,omitempty"`
	// BaseBranch and Base are set if the script names that branch, which makes them part of the key.
	BaseBranch string `json:"base_branch,omitempty"`
	Base       string `json:"base,omitempty"`
	// CountTests asks for a runner that can count its tests to do so.
	CountTests bool `json:"count_tests,omitempty"`
	// Expect is text to look for in all of the output, of which only a part is kept.
	Expect string `json:"expect,omitempty"`
}

// A Result is what happened to one step. Use Passed and Cause to read it.
type Result struct {
	ExitCode int    `json:"exit_code"`
	TimedOut bool   `json:"timed_out,omitempty"`
	Output   string `json:"output"`
	// Searched is set if the step's Expect was looked for. Missing is the first part of it that was not printed.
	Searched bool   `json:"searched,omitempty"`
	Missing  string `json:"missing,omitempty"`
	// Seconds is how long the step took.
	Seconds float64 `json:"seconds"`
	// Trouble is set when the fault is ours, such as a checkout that could not be made.
	Trouble string `json:"trouble,omitempty"`
	// Setup says how a setup command that a failed step may have needed went wrong.
	Setup string `json:"setup,omitempty"`
	// SetupLogBytes is how much of the end of Output is that command's log, and not the step's own.
	SetupLogBytes int `json:"setup_log_bytes,omitempty"`
	// Unmet identifies those setup commands, with their manifests, whether or not the step passed.
	Unmet string `json:"unmet,omitempty"`
	// NoSubmodules names, for a failed step, the submodules that were not checked out, each with its cause.
	NoSubmodules []string `json:"no_submodules,omitempty"`
	// NoLFS does the same for the Git LFS files that stayed pointers.
	NoLFS []string `json:"no_lfs,omitempty"`
	// NoImage says why the policy's image could not be used, and Unready which service did not start.
	// The step was then not run.
	NoImage string `json:"no_image,omitempty"`
	Unready string `json:"unready,omitempty"`
	// Limit is the limit that the step hit: "memory", "processes" or "disk".
	Limit string `json:"limit,omitempty"`
	// Refused lists hosts that the step was not allowed to reach.
	Refused []string `json:"refused,omitempty"`
	// RefusedCalls lists system calls that the step made, and that the sandbox refused.
	// "io_uring" stands for a runtime that only tried at its start whether the kernel has it.
	RefusedCalls []string `json:"refused_calls,omitempty"`
	// Lacks is a program or system file that the end of Output says is missing, and that really is.
	Lacks string `json:"lacks,omitempty"`
	// Tests is nil when no test runner was understood.
	Tests *Tests `json:"tests,omitempty"`
	// Cases lists each test by name. It is empty if the runner's names could not be had.
	Cases []TestCase `json:"cases,omitempty"`
	// Rewrote lists the tracked files that the step changed.
	Rewrote []string `json:"rewrote,omitempty"`
	// Probe is set in the last result of a probe that could start.
	Probe *ProbeResult `json:"probe,omitempty"`
}

// ProbeKeyPrefix starts the key of a probe's run.
const ProbeKeyPrefix = "probe-"

// Key identifies the run by its commit, commands and environment.
func (r Run) Key() string {
	r.Refs = Refs{}
	if r.Probe != nil {
		return ProbeKeyPrefix + digest.Of(r)
	}
	return digest.Of(r)
}

// IsBaseline reports whether the run is of the merge base as it stands. No pull request has a say in its results.
func (r Run) IsBaseline() bool {
	return r.Commit == r.Refs.Base && r.Graft.From == "" && len(r.Only) == 0 && r.Probe == nil
}

// A TestCase is one test as its runner reported it.
type TestCase struct {
	// Name is unique in its step, and the same from one run or commit to the next.
	Name string `json:"name,omitempty"`
	// Path is the tracked file that holds it, or its folder if the runner tells no more. It may be empty.
	Path string `json:"path,omitempty"`
	// Title is the name of its function, or its own title, without its groups, parameters or subtest.
	Title  string     `json:"title,omitempty"`
	Status TestStatus `json:"status,omitempty"`
	// Generated is set if its file does not hold that title, as with a test in a loop or in documentation.
	Generated bool `json:"generated,omitempty"`
}

// A TestStatus is what became of a test in one run.
type TestStatus string

// The statuses. An expected failure counts as skipped. TestNotRun was announced or started, and never ended.
const (
	TestPassed  TestStatus = "passed"
	TestFailed  TestStatus = "failed"
	TestSkipped TestStatus = "skipped"
	TestNotRun  TestStatus = "not_run"
)
