package checks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/words"
)

// judgeHandoff finds the latest handoff, and checks that it is valid and meant for this pull request.
func judgeHandoff(d *decision) {
	latest := Latest(d.facts.Thread)
	switch {
	case d.lacksHandoff() && d.insistsOnHandoff():
		d.add(d.absentHandoff())
	case latest == nil:
	case latest.Problem != nil:
		d.add(finding{
			code: invalidHandoff, subject: latest.Problem.Cause,
			title:   "The handoff is invalid: " + latest.Problem.String(),
			message: fmt.Sprintf("The handoff in %s is invalid: %s.", latest.Source, latest.Problem),
			fix: "Correct it, or write a new one. `handoff parse FILE` checks a handoff beforehand, " +
				"and `handoff schema` lists the fields.",
		})
	default:
		d.verdict.Current = latest
		if d.history.describesHead(latest) {
			d.verdict.ClaimedContent = patchDigest(d.facts.Patch)
		}
		judgeTarget(d, latest)
		judgeState(d, latest)
		judgeChangedFiles(d, latest)
		judgeArtifacts(d, latest)
	}
}

// Latest returns the revision that is the thread's current state, or nil if none is left.
func Latest(thread []Revision) *Revision {
	var latest *Revision
	for i, revision := range slices.Backward(thread) {
		// The description comes first, unless its sender wrote a new handoff into it after the last comment.
		if !revision.Withdrawn && (latest == nil || rewrittenAfter(thread, i, latest)) {
			latest = &thread[i]
		}
	}
	return latest
}

// rewrittenAfter reports whether thread[i] is a handoff that was written into the description after another one.
// GitHub does not say when a description was edited, so its time counts only if we saw that it was.
func rewrittenAfter(thread []Revision, i int, other *Revision) bool {
	revision := thread[i]
	wasEdited := i > 0 || revision.AddedLater
	return revision.Place == 0 && wasEdited && revision.Form != comments.FormReport && revision.At > other.At
}

func judgeTarget(d *decision, revision *Revision) {
	handoff := revision.Handoff
	pull := d.facts.Pull
	wrong := func(field, named, actual, fix string) {
		d.add(finding{
			code: wrongTarget, subject: field + " " + named,
			title: fmt.Sprintf("The handoff is for another %s: %s", field, brief(named)),
			message: fmt.Sprintf("The handoff names the %s %s, but this pull request is %s.",
				field, code(named), actual),
			fix: fix,
		})
	}
	if handoff.Repository != "" && !namesRepository(handoff.Repository, pull.Repositories) {
		wrong("repository", handoff.Repository, "in "+code(pull.Repositories[0]),
			"Correct its `repository`, or replace it with a handoff for this pull request.")
	}
	if handoff.Branch != "" && pull.Branch != "" && !namesBranch(handoff.Branch, pull.Branch) {
		wrong("branch", handoff.Branch, "from "+code(pull.Branch),
			"Correct its `branch`, or replace it with a handoff for this pull request.")
	}
	if handoff.Commit != "" && !d.facts.Earlier[handoff.Commit].Ours && !d.history.describesHead(revision) {
		wrong("commit", handoff.Commit, "at "+code(words.Short(pull.Head))+" and has never held that commit",
			"Push that commit, or run the checks at the head and write a handoff that names it, or has no `commit`.")
	}
}

// namesRepository accepts owner/name, the name alone, or a URL of either kind that git takes.
// With no repositories to compare with, it accepts any name.
func namesRepository(named string, repositories []string) bool {
	named = strings.TrimSuffix(strings.TrimRight(strings.ToLower(named), "/"), ".git")
	return len(repositories) == 0 || slices.ContainsFunc(repositories, func(full string) bool {
		full = strings.ToLower(full)
		isURL := strings.HasSuffix(named, "/"+full) || strings.HasSuffix(named, ":"+full)
		return isURL || named == full || named == path.Base(full)
	})
}

// namesBranch accepts the branch as git or GitHub print it.
func namesBranch(named, branch string) bool {
	spellings := []string{branch, "refs/heads/" + branch, "origin/" + branch}
	return slices.Contains(spellings, named) || strings.HasSuffix(named, ":"+branch)
}
