package gather

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/discover"
	"github.com/handoff-gate/handoff/internal/secret"
	"github.com/handoff-gate/handoff/internal/testdiff"
	"github.com/handoff-gate/handoff/internal/testrun"
	"github.com/handoff-gate/handoff/internal/testside"
)

// markTests goes by the paths alone.
func markTests(patch []checks.Change) {
	for i, change := range patch {
		role := testrun.RoleOf(change.Path)
		patch[i].Test = role == testrun.Test
		patch[i].Runner = role == testrun.Config
	}
}

// gatherTestSide finds the changed files that decide what is tested, and compares their two versions.
func (g Git) gatherTestSide(ctx context.Context, facts *checks.Facts) error {
	reader := fileReader{repo: g.Repo}
	before, after, err := reader.trees(ctx, facts.Pull)
	if err != nil {
		return err
	}
	commands := g.listedCommands(facts)
	for _, own := range facts.Repository.Checks {
		commands = append(commands, checks.Step{Script: own.Run, Dir: own.Dir})
	}
	change := testside.Change{
		Before: before, After: after, Patch: facts.Patch,
		Scripts: discover.ChangedScripts(before, commands, facts.Patch),
		Search: func(onBase bool, text string) []string {
			commit := facts.Pull.Head
			if onBase {
				commit = facts.Pull.MergeBase
			}
			files, err := g.Repo.FilesWith(ctx, commit, text)
			reader.err = cmp.Or(reader.err, err)
			return files
		},
	}
	side := testdiff.Compare(testdiff.Change{Before: before, After: after, Patch: facts.Patch}, testside.Find(change))
	side.Unrelated = testside.Unrelated(change, side)
	side.AddsExit = testside.AddsExit(change)
	if reader.err != nil {
		return reader.err
	}
	redactTestSide(&side)
	facts.TestSide = &side
	return nil
}

// redactTestSide makes the lines fit to be shown and stored.
func redactTestSide(side *checks.TestSide) {
	for i := range side.Edits {
		edit := &side.Edits[i]
		edit.Test = printable(edit.Test)
		edit.Old, edit.New = shortened(printable(edit.Old), printable(edit.New))
	}
	// A run is stored, with its renames.
	const maxRenames = 5000
	holdsSecret := func(r checks.Replacement) bool { return printable(r.Text) != r.Text }
	if len(side.Renames) > maxRenames || slices.ContainsFunc(side.Renames, holdsSecret) {
		side.Renames = nil
	}
	for i := range side.Tests {
		side.Tests[i].Title = printable(side.Tests[i].Title)
		side.Tests[i].OldTitle = printable(side.Tests[i].OldTitle)
	}
}

func printable(text string) string {
	return secret.Redact(strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD"))
}

// shortened keeps the part of long lines in which they begin to differ. It comes after the redaction,
// since half a key is not recognised.
func shortened(old, current string) (shortOld, shortNew string) {
	const maxLine, context = 240, 60
	before := []rune(old)
	after := []rune(current)
	same := 0
	for same < min(len(before), len(after)) && before[same] == after[same] && before[same] != '\n' {
		same++
	}
	if same > maxLine-context {
		old = "…" + string(before[same-context:])
		current = "…" + string(after[same-context:])
	}
	return clipLines(old, maxLine), clipLines(current, maxLine)
}

func clipLines(text string, limit int) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if runes := []rune(line); len(runes) > limit {
			lines[i] = string(runes[:limit]) + "…"
		}
	}
	return strings.Join(lines, "\n")
}
