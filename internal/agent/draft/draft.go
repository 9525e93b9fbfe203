// Package draft writes a true handoff from git and from checks that it runs or finds in a transcript.
package draft

import (
	"cmp"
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

// Options say what to draft.
type Options struct {
	// Dir is a folder of the repository, in which the commands run.
	Dir, Base                  string
	Run                        []string
	From, To, Brief, Objective string
	// Transcript is a file, "auto" for the calling agent's own, or empty for none.
	Transcript string
	// Progress, if set, takes the warnings and the commands' output, with secrets removed.
	Progress io.Writer
}

// A drafter is a draft under way.
type drafter struct {
	Options
	repo *git.Repo
	// folder is Dir, relative to the repository's root.
	folder string
	status git.Status
}

// Make drafts a handoff for the commit at HEAD. A check that fails is in the handoff, and is no error.
func Make(ctx context.Context, options Options) (*comments.Handoff, error) {
	d, err := start(ctx, options)
	if err != nil {
		return nil, err
	}
	h, err := d.describe(ctx)
	if err != nil {
		return nil, err
	}
	given, err := d.given()
	if err != nil {
		return nil, err
	}
	recorded, err := d.fromTranscript(given)
	if err != nil {
		return nil, err
	}
	if h.Verification = slices.Concat(recorded, given); len(h.Verification) == 0 {
		h.Brief = cmp.Or(h.Brief, "No check was run.")
	}
	// A block past its limits is refused before any time goes into its checks.
	if _, err := readBack(*h); err != nil {
		return nil, err
	}
	for i := len(recorded); i < len(h.Verification); i++ {
		if err := d.run(ctx, &h.Verification[i]); err != nil {
			return nil, err
		}
	}
	if err := d.warnOfDoubts(ctx, h); err != nil {
		return nil, err
	}
	return readBack(*h)
}

func start(ctx context.Context, options Options) (d *drafter, err error) {
	if options.Base == "" {
		return nil, errors.New("no base: name the branch that the work would merge into")
	}
	if options.Progress == nil {
		options.Progress = io.Discard
	}
	d = &drafter{Options: options}
	if d.Dir, err = filepath.Abs(d.Dir); err != nil {
		return nil, err
	}
	if d.repo, err = git.Open(ctx, d.Dir); err != nil {
		return nil, err
	}
	d.folder, _ = within(d.repo.Root(), d.Dir)
	d.status, err = d.repo.Status(ctx)
	return d, err
}

// describe fills in all but the checks.
func (d *drafter) describe(ctx context.Context) (*comments.Handoff, error) {
	base, err := d.repo.Resolve(ctx, d.Base)
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	h := &comments.Handoff{Version: 1, From: d.From, To: d.To, Brief: d.Brief, Objective: d.Objective, Branch: d.repo.Branch(ctx)}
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
	changes, err := d.repo.Changes(ctx, h.Base, h.Commit)
	if err != nil {
		return nil, err
	}
	h.ChangedFiles, h.Omitted = changedFiles(changes)
	h.Worktree = comments.Worktree{Dirty: abridged(d.status.Dirty()), Untracked: abridged(d.status.Untracked)}
	return h, nil
}

// given lists the commands to run, each once.
func (d *drafter) given() (given []comments.Check, err error) {
	for _, script := range d.Run {
		if strings.TrimSpace(script) == "" {
			return nil, errors.New("--run: the command is empty")
		}
		check, inside := place(strings.TrimSpace(script), d.Dir, d.repo.Root())
		if !inside {
			check = comments.Check{Run: script, Dir: d.folder, Result: comments.NotRun}
		}
		if !slices.ContainsFunc(given, sameAs(check)) {
			given = append(given, check)
		}
	}
	if len(given) > maxChecks {
		return nil, fmt.Errorf("--run: %d commands, and a handoff holds at most %d", len(given), maxChecks)
	}
	return given, nil
}

func sameAs(check comments.Check) func(comments.Check) bool {
	return func(other comments.Check) bool { return other.Run == check.Run && other.Dir == check.Dir }
}

// warnOfDoubts says what would keep the draft from passing, or from being true of the commit.
func (d *drafter) warnOfDoubts(ctx context.Context, h *comments.Handoff) error {
	after, err := d.repo.Status(ctx)
	if err != nil {
		return err
	}
	before := d.status.Dirty()
	if len(before)+len(d.status.Untracked) > 0 {
		d.warn("the working tree is dirty (%s), so the results may not hold for commit %.7s; commit the work and draft again",
			firstFew(slices.Concat(before, d.status.Untracked)), h.Commit)
	}
	if rewritten := slices.DeleteFunc(after.Dirty(), func(name string) bool { return slices.Contains(before, name) }); len(rewritten) > 0 {
		d.warn("the checks changed %s; the App runs each check on the committed version", firstFew(rewritten))
	}
	if after.Head != d.status.Head {
		d.warn("HEAD moved while the checks ran; the block describes %.7s", h.Commit)
	}
	if h.Base == h.Commit {
		d.warn("HEAD has no commit that %s lacks", d.Base)
	}
	for _, check := range h.Verification {
		if secret.ConcealCommand(check.Run) != check.Run {
			d.warn("a credential was removed from `%s`, so its rerun may differ", check.Run)
		}
	}
	if !slices.ContainsFunc(h.Verification, func(c comments.Check) bool {
		return c.Result != comments.NotRun && shell.PurposeOf(c.Run) == shell.Verifies
	}) {
		d.warn("nothing was checked; give the project's tests with --run")
	}
	return nil
}

// count is the number of tests, or nil if an honest rerun of the commit could find another.
func (d *drafter) count(report *testrun.Report, output string) *int {
	if report == nil || report.Totals == nil || report.None || report.Skipped > 0 ||
		slices.ContainsFunc(report.Failures, func(f testrun.Failure) bool { return f.Load }) ||
		slices.ContainsFunc(slices.Concat(d.status.Dirty(), d.status.Untracked), func(name string) bool { return testrun.RoleOf(name) != testrun.Code }) {
		return nil
	}
	if report.Failed == 0 && strings.Contains(output, "=== RUN ") {
		// Go's subtests vanish where their parent is skipped, so only the top level is certain.
		return new(slices.Min(report.Totals))
	}
	return new(report.Passed + report.Failed)
}

func (d *drafter) say(format string, args ...any) {
	fmt.Fprintln(d.Progress, secret.Conceal(fmt.Sprintf(format, args...)))
}

func (d *drafter) warn(format string, args ...any) { d.say("warning: "+format, args...) }

// readBack gives the handoff as the App will read it, without secrets.
func readBack(h comments.Handoff) (*comments.Handoff, error) {
	// Quoting would hide a secret of several lines from the scan of the block.
	h.Brief, h.Objective, h.Verification = secret.Conceal(h.Brief), secret.Conceal(h.Objective), slices.Clone(h.Verification)
	for i, check := range h.Verification {
		h.Verification[i].Run = secret.ConcealCommand(check.Run)
	}
	read, err := comments.Read(secret.ConcealCommand(h.Block()))
	if invalid, ok := errors.AsType[*comments.Error](err); ok {
		return nil, fmt.Errorf("the block would be invalid: %s", invalid.Cause)
	}
	return read, err
}
