package checks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/words"
)

const blockHint = "a fenced `yaml handoff` block that lists under `verification` each command that was run, and its result"

// judgeHandoff finds the latest handoff, and checks that it is valid and meant for this pull request.
func (j *judge) judgeHandoff() {
	latest := Latest(j.facts.Thread)
	switch {
	case latest == nil && j.policy.RequireHandoff != "never":
		j.find(finding{
			code: missingHandoff, subject: "absent",
			title:   "No handoff yet",
			message: "This pull request needs a handoff, and neither its description nor its comments hold one.",
			fix:     "Post a comment with " + blockHint + ".",
		})
	case latest == nil:
	case latest.Problem != nil:
		j.find(finding{
			code: invalidHandoff, subject: latest.Problem.Cause,
			title:   "The handoff is invalid: " + latest.Problem.String(),
			message: fmt.Sprintf("The handoff in %s is invalid: %s.", latest.Source, latest.Problem),
			fix:     "Correct it, or post a new one. `handoff parse FILE` checks a handoff before it is posted, and `handoff schema` lists the fields.",
		})
	default:
		j.verdict.Current = latest
		j.judgeTarget(latest)
		j.judgeState(latest)
		j.judgeChangedFiles(latest)
		j.judgeArtifacts(latest)
	}
}

// Latest returns the revision that is the thread's current state, or nil if none is left.
func Latest(thread []Revision) *Revision {
	var latest *Revision
	for i, revision := range slices.Backward(thread) {
		// The description comes first, unless its sender wrote a new handoff into it after the last comment.
		rewritten := latest != nil && revision.Place == 0 && revision.Form != comments.FormReport && revision.At > latest.At && i > 0
		if !revision.Withdrawn && (latest == nil || rewritten) {
			latest = &thread[i]
		}
	}
	return latest
}

func (j *judge) judgeTarget(revision *Revision) {
	handoff, pull := revision.Handoff, j.facts.Pull
	wrong := func(field, named, actual, fix string) {
		j.find(finding{
			code: wrongTarget, subject: field + " " + named,
			title:   fmt.Sprintf("The handoff is for another %s: %s", field, brief(named)),
			message: fmt.Sprintf("The handoff names the %s %s, but this pull request is %s.", field, code(named), actual),
			fix:     fix,
		})
	}
	if handoff.Repository != "" && len(pull.Repositories) > 0 && !namesRepository(handoff.Repository, pull.Repositories) {
		wrong("repository", handoff.Repository, "in "+code(pull.Repositories[0]), "Post the handoff where it belongs, or correct its `repository`.")
	}
	if handoff.Branch != "" && pull.Branch != "" && !namesBranch(handoff.Branch, pull.Branch) {
		wrong("branch", handoff.Branch, "from "+code(pull.Branch), "Post the handoff where it belongs, or correct its `branch`.")
	}
	if handoff.Commit != "" && !j.facts.Earlier[handoff.Commit].Ours && !j.describesHead(revision) {
		wrong("commit", handoff.Commit, "at "+code(words.Short(pull.Head))+" and has never held that commit",
			"Push that commit, or run the checks at the head and post a handoff that names it.")
	}
}

// describesHead reports whether the revision was written about the content that is now at the head.
func (j *judge) describesHead(revision *Revision) bool {
	name := revision.Handoff.Commit
	if name == "" {
		name = revision.Head
	}
	if name == "" {
		return true
	}
	then, known := j.facts.Earlier[name]
	return known && patchDigest(then.Patch) == patchDigest(j.facts.Patch)
}

// namesRepository accepts owner/name, the name alone, or a URL of either kind that git takes.
func namesRepository(named string, repositories []string) bool {
	named = strings.TrimSuffix(strings.TrimRight(strings.ToLower(named), "/"), ".git")
	return slices.ContainsFunc(repositories, func(full string) bool {
		full = strings.ToLower(full)
		return named == full || named == path.Base(full) || strings.HasSuffix(named, "/"+full) || strings.HasSuffix(named, ":"+full)
	})
}

// namesBranch accepts the branch as git or GitHub print it.
func namesBranch(named, branch string) bool {
	return slices.Contains([]string{branch, "refs/heads/" + branch, "origin/" + branch}, named) || strings.HasSuffix(named, ":"+branch)
}
