package draft

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/agent/brief"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/words"
)

// shownChanges limits each list of commits and of files.
const shownChanges = 20

// noteChanges says what the branch has gained since the thread's last handoff.
func (d *drafter) noteChanges(ctx context.Context, h *comments.Handoff) {
	pull := d.Thread.Pull
	if has, err := d.repo.IsAncestor(ctx, pull.Head, h.Commit); err != nil || !has {
		d.note("warning: HEAD does not contain the pull request's head, %.7s.", pull.Head)
	}
	last := d.Thread.Last
	if last == nil {
		d.note("The thread has no earlier handoff.")
		return
	}
	heading := "Changed since the last handoff, by " + brief.Data(last.Sender)
	then, err := d.commitOf(ctx, last, h)
	if err != nil {
		d.note("%s: not known, because %v.", heading, err)
		return
	}
	heading += " at " + words.Short(then)
	if last.Commit == "" {
		heading += " (going by its date)"
	}
	lines, err := d.changesSince(ctx, then, h)
	if err != nil {
		d.note("%s: not known, because git could not compare them: %v.", heading, err)
		return
	}
	if len(lines) == 0 {
		d.note("%s: nothing.", heading)
		return
	}
	d.noteList(heading, lines)
}

// commitOf finds the commit that a handoff describes. For one that names none, it is the last with an earlier date.
func (d *drafter) commitOf(ctx context.Context, last *brief.LastHandoff, h *comments.Handoff) (string, error) {
	if last.Commit != "" {
		commit, err := d.repo.Resolve(ctx, last.Commit)
		if err != nil {
			return "", fmt.Errorf("this checkout does not have its commit %s", brief.Data(last.Commit))
		}
		return commit, nil
	}
	commits, err := d.repo.Commits(ctx, h.Base, h.Commit)
	if err != nil {
		return "", fmt.Errorf("git could not list the commits: %w", err)
	}
	for _, commit := range slices.Backward(git.FirstParentsAmong(commits, h.Commit)) {
		if commit.CommittedAt > last.PostedAt.Unix() {
			continue
		}
		// What was not pushed cannot be what the handoff describes.
		if isPushed, err := d.repo.IsAncestor(ctx, commit.SHA, d.Thread.Pull.Head); isPushed || err != nil {
			return commit.SHA, nil
		}
	}
	return "", errors.New("it names no commit")
}

// changesSince compares the branch's own changes then and now, so that a rebase or a merge of the base adds no file.
func (d *drafter) changesSince(ctx context.Context, then string, h *comments.Handoff) (lines []string, err error) {
	baseThen, err := d.repo.MergeBase(ctx, h.Base, then)
	if err != nil {
		return nil, err
	}
	before, err := d.repo.Changes(ctx, baseThen, then)
	if err != nil {
		return nil, err
	}
	continues, err := d.repo.IsAncestor(ctx, then, h.Commit)
	if err != nil {
		return nil, err
	}
	if continues {
		commits, err := d.repo.Commits(ctx, then, h.Commit)
		if err != nil {
			return nil, err
		}
		own := git.FirstParentsAmong(commits, h.Commit)
		slices.Reverse(own)
		lines = firstLines(own, "commit", func(c git.Commit) string {
			subject, _, _ := strings.Cut(c.Message, "\n")
			return words.Short(c.SHA) + " " + brief.Data(subject)
		})
	} else {
		lines = []string{"HEAD does not contain that commit, as after a rebase."}
	}
	files := differingPaths(before, d.changes)
	if len(files) == 0 && len(lines) > 0 {
		lines = append(lines, "The branch's own changes are the same.")
	}
	return append(lines, firstLines(files, "file", brief.Data)...), nil
}

// firstLines describes the first items, and counts the rest.
func firstLines[T any](items []T, noun string, describe func(T) string) (lines []string) {
	for _, item := range items[:min(len(items), shownChanges)] {
		lines = append(lines, noun+" "+describe(item))
	}
	if rest := len(items) - shownChanges; rest > 0 {
		lines = append(lines, "and "+words.Count(rest, "more "+noun))
	}
	return lines
}

func differingPaths(before, after []git.Change) (paths []string) {
	count := map[git.Change]int{}
	for _, change := range slices.Concat(before, after) {
		count[change]++
	}
	for change, n := range count {
		if n == 1 {
			paths = append(paths, change.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
