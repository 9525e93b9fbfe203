// Package draft writes a true handoff from git and from checks that it runs or finds in a transcript.
package draft

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/shell"
	"github.com/handoff-gate/handoff/internal/testrun"
)

// maxChecks is a block's limit.
const maxChecks = 20

// NotesHeading starts the last part of the progress, which the sender must see however long the checks' output was.
const NotesHeading = "Notes on this handoff:"

// Options say what to draft.
type Options struct {
	// Dir is a folder of the repository, in which the commands run.
	Dir, Base                  string
	Run                        []string
	From, To, Brief, Objective string
	// Status is empty to work it out from Blockers and the transcript.
	Status                                   comments.Status
	Next                                     string
	Decisions, Blockers, Resolved, Forbidden []string
	// Thread is nil if no pull request was read. Make itself never uses the network.
	Thread *Thread
	// Transcript is a file, "auto" for the calling agent's own, or empty for none.
	Transcript string
	// Progress, if set, takes the warnings and the commands' output, with secrets removed.
	Progress io.Writer
}

// A drafter holds the state of one draft.
type drafter struct {
	Options
	repo *git.Repo
	// folder is Dir, relative to the repository's root.
	folder  string
	status  git.Status
	changes []git.Change
	// cutShort is set if the transcript's session was interrupted or never finished.
	cutShort bool
	notes    []string
}

// Make drafts a handoff for the commit at HEAD. A failed check is recorded, and is not an error.
func Make(ctx context.Context, options Options) (*comments.Handoff, error) {
	d, err := newDrafter(ctx, options)
	if err != nil {
		return nil, err
	}
	h, err := d.describeCommit(ctx)
	if err != nil {
		return nil, err
	}
	if err := d.checkResolved(); err != nil {
		return nil, err
	}
	given, err := d.commandsToRun()
	if err != nil {
		return nil, err
	}
	recorded, err := d.fromTranscript(ctx, given)
	if err != nil {
		return nil, err
	}
	h.Verification = slices.Concat(recorded, given)
	d.addWords(h)
	// Refuse an invalid block now, before time is spent on its checks.
	if _, err := sanitize(*h); err != nil {
		return nil, err
	}
	for i := len(recorded); i < len(h.Verification); i++ {
		if err := d.run(ctx, &h.Verification[i]); err != nil {
			return nil, err
		}
	}
	if err := d.printWarnings(ctx, h); err != nil {
		return nil, err
	}
	d.noteThread(ctx, h)
	if len(d.notes) > 0 {
		fmt.Fprintf(d.Progress, "\n%s\n%s\n", NotesHeading, strings.Join(d.notes, "\n"))
	}
	return sanitize(*h)
}

func newDrafter(ctx context.Context, options Options) (d *drafter, err error) {
	if options.Base == "" {
		return nil, errors.New("--base is missing: name the branch that the work will merge into, or pass --pr")
	}
	if err := options.validateWords(); err != nil {
		return nil, err
	}
	if options.Progress == nil {
		options.Progress = io.Discard
	}
	d = &drafter{Options: options}
	if d.Dir, err = filepath.Abs(d.Dir); err != nil {
		return nil, err
	}
	d.repo, err = git.Open(ctx, d.Dir)
	if errors.Is(err, git.ErrNotFound) {
		return nil, fmt.Errorf("%s is not in a git repository", d.Dir)
	} else if err != nil {
		return nil, err
	}
	d.folder, _ = relativeTo(d.repo.Root(), d.Dir)
	d.status, err = d.repo.Status(ctx)
	return d, err
}

// describeCommit fills in what git knows.
func (d *drafter) describeCommit(ctx context.Context) (*comments.Handoff, error) {
	base, err := d.repo.Resolve(ctx, d.Base)
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	h := &comments.Handoff{Version: 1}
	h.Branch = d.repo.Branch(ctx)
	if h.Commit, err = d.repo.Resolve(ctx, "HEAD"); err != nil {
		return nil, err
	}
	if h.Base, err = d.repo.MergeBase(ctx, base, h.Commit); err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	// The first remote is the one that was cloned. A fork's name stands for its pull request too.
	if names := gather.RepositoryNames(d.repo.RemoteURLs(ctx)); len(names) > 0 {
		h.Repository = names[0]
	}
	if d.changes, err = d.repo.Changes(ctx, h.Base, h.Commit); err != nil {
		return nil, err
	}
	h.ChangedFiles, h.Omitted = changedFiles(d.changes)
	h.Worktree.Dirty = truncateList(d.status.Dirty())
	h.Worktree.Untracked = truncateList(d.status.Untracked)
	return h, nil
}

// commandsToRun lists the commands to run, each once.
func (d *drafter) commandsToRun() (given []comments.Check, err error) {
	for _, script := range d.Run {
		if strings.TrimSpace(script) == "" {
			return nil, errors.New("--run: the command is empty")
		}
		check, inside := relativeCheck(strings.TrimSpace(script), d.Dir, d.repo.Root())
		if !inside {
			check = comments.Check{Run: script, Dir: d.folder, Result: comments.NotRun}
		}
		if !slices.ContainsFunc(given, sameAs(check)) {
			given = append(given, check)
		}
	}
	if len(given) > maxChecks {
		return nil, fmt.Errorf("--run was given %d commands, but a handoff holds at most %d", len(given), maxChecks)
	}
	return given, nil
}

func sameAs(check comments.Check) func(comments.Check) bool {
	return func(other comments.Check) bool { return other.Run == check.Run && other.Dir == check.Dir }
}

// printWarnings names whatever could make the draft fail, or be untrue for the commit.
func (d *drafter) printWarnings(ctx context.Context, h *comments.Handoff) error {
	after, err := d.repo.Status(ctx)
	if err != nil {
		return fmt.Errorf("read git's status after the checks: %w", err)
	}
	if names := d.status.Uncommitted(); len(names) > 0 {
		d.warn("the working tree is dirty (%s), so the results may not be true for commit %.7s. "+
			"Commit your work and draft again.", firstFew(names), h.Commit)
	}
	dirtyBefore := d.status.Dirty()
	changed := slices.DeleteFunc(after.Dirty(), func(name string) bool { return slices.Contains(dirtyBefore, name) })
	if len(changed) > 0 {
		d.warn("the checks changed %s. The App runs each check on the committed files.", firstFew(changed))
	}
	if after.Head != d.status.Head {
		d.warn("HEAD moved while the checks ran. The block describes commit %.7s.", h.Commit)
	}
	if h.Base == h.Commit {
		d.warn("HEAD has no new commits compared with %s.", d.Base)
	}
	for _, check := range h.Verification {
		if secret.ConcealCommand(check.Run) != check.Run {
			d.warn("a credential was removed from `%s`, so the App may get a different result.", check.Run)
		}
	}
	isEvidence := func(c comments.Check) bool {
		return c.Result != comments.NotRun && shell.PurposeOf(c.Run) == shell.Verifies
	}
	if !slices.ContainsFunc(h.Verification, isEvidence) {
		d.warn("nothing was checked. Pass the project's test command with --run.")
	}
	return nil
}

// testCount is the number of tests, or nil if a rerun of the commit could count differently.
func (d *drafter) testCount(report *testrun.Report, output string) *int {
	if report == nil || report.Totals == nil || report.None || report.Skipped > 0 {
		return nil
	}
	failedToLoad := func(f testrun.Failure) bool { return f.Load }
	affectsTests := func(name string) bool { return testrun.RoleOf(name) != testrun.Code }
	if slices.ContainsFunc(report.Failures, failedToLoad) || slices.ContainsFunc(d.status.Uncommitted(), affectsTests) {
		return nil
	}
	if report.Failed == 0 && strings.Contains(output, "=== RUN ") {
		// Go's subtests vanish where their parent is skipped, so only the top level is certain.
		return new(slices.Min(report.Totals))
	}
	return new(report.Passed + report.Failed)
}

func (o *Options) printf(format string, args ...any) {
	if o.Progress != nil {
		fmt.Fprintln(o.Progress, secret.Conceal(fmt.Sprintf(format, args...)))
	}
}

// note keeps a line for the end of the progress.
func (d *drafter) note(format string, args ...any) {
	d.notes = append(d.notes, secret.Conceal(fmt.Sprintf(format, args...)))
}

func (d *drafter) warn(format string, args ...any) { d.printf("warning: "+format, args...) }

// sanitize gives the handoff as the App will read it, without secrets.
func sanitize(h comments.Handoff) (*comments.Handoff, error) {
	// Quoting would hide a secret of several lines from the scan of the block.
	h.Verification = slices.Clone(h.Verification)
	for i, check := range h.Verification {
		h.Verification[i].Run = secret.ConcealCommand(check.Run)
	}
	read, err := comments.Read(secret.ConcealCommand(h.Block()))
	if invalid, ok := errors.AsType[*comments.Error](err); ok {
		return nil, fmt.Errorf("the block would be invalid: %s", invalid.Cause)
	}
	return read, err
}
