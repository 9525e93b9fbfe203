package checks

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/action"
	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/words"
)

// exactness makes a disagreement a notice where it may be our misreading of Markdown.
func exactness(revision *Revision) Level {
	if revision.Form != comments.FormBlock {
		return LevelNotice
	}
	return ""
}

// judgeChangedFiles accepts a list of the whole pull request's files, or of the sender's own turn.
func (j *judge) judgeChangedFiles(current *Revision) {
	claimed := current.Handoff.ChangedFiles
	if len(claimed) == 0 {
		return
	}
	patch := j.point(current).Patch
	unlisted, everChanged := patch, patch
	for _, revision := range j.facts.Thread {
		if revision.Handoff == nil {
			continue
		}
		unlisted = filter(unlisted, func(c Change) bool { return !accounts(revision.Handoff.ChangedFiles, c) })
		if then := j.point(&revision).Patch; patchDigest(then) != patchDigest(patch) {
			unlisted, everChanged = changedSince(then, unlisted), slices.Concat(everChanged, then)
		}
	}
	var untouched []string
	for _, file := range claimed {
		if !slices.ContainsFunc(everChanged, func(c Change) bool { return names(file.Path, c) }) {
			untouched = append(untouched, file.Path)
		}
	}
	var parts []string
	if len(unlisted) > 0 {
		parts = append(parts, "leaves out "+listed(paths(unlisted))+", which changed")
	}
	if len(untouched) > 0 {
		parts = append(parts, "lists "+listed(untouched)+", which did not change")
	}
	if len(parts) > 0 {
		j.find(finding{
			code: fileMismatch, level: exactness(current), subject: digest.Of(paths(unlisted), untouched),
			title:   "The handoff's list of changed files is wrong about " + firstOf(append(paths(unlisted), untouched...)),
			message: "The handoff's `changed_files` " + strings.Join(parts, "; and ") + ".",
			fix:     "List what `git diff --name-only BASE...HEAD` prints, or revert the changes that were not meant.",
		})
	}
}

// names reports whether an entry is the path, a folder or glob that covers it, or a rename such as "a -> b".
func names(entry string, change Change) bool {
	for name := range strings.SplitSeq(strings.NewReplacer(" → ", " -> ", " => ", " -> ").Replace(entry), " -> ") {
		if name == change.Path || covers(action.Action{Kind: action.Edit, Arg: strings.TrimPrefix(path.Clean(strings.ReplaceAll(name, `\`, "/")), "/")}, change) {
			return true
		}
	}
	return false
}

// accounts also lets a renamed file's new name stand for its old one, as `git diff --name-only` does.
func accounts(files []comments.ChangedFile, change Change) bool {
	return slices.ContainsFunc(files, func(file comments.ChangedFile) bool {
		return names(file.Path, change) || change.RenamedTo != "" && names(file.Path, Change{Path: change.RenamedTo})
	})
}

func (j *judge) judgeArtifacts(current *Revision) {
	for _, artifact := range current.Handoff.Artifacts {
		found, looked := j.facts.Artifacts[artifact]
		name, problem := cmp.Or(artifact.Path, artifact.Commit), ""
		switch {
		case !looked:
			continue
		case !found.Exists && artifact.Path == "":
			problem = "is no commit of this pull request or its base"
		case !found.Exists:
			problem = "is not in git at " + code(words.Short(found.Commit))
		case artifact.SHA256 != "" && !strings.EqualFold(artifact.SHA256, found.SHA256):
			problem = "has another sha256: " + code(cmp.Or(found.SHA256, "none, being a folder"))
		default:
			continue
		}
		j.find(finding{
			code: artifactMissing, level: exactness(current), subject: digest.Of(artifact),
			title:   "The artifact " + brief(name) + " is not as the handoff says",
			message: fmt.Sprintf("The artifact %s %s.", code(name), problem),
			fix:     "Commit and push it, correct the entry, or give a `url` for something that lives outside git.",
		})
	}
}
