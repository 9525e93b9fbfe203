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
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/words"
)

// mismatchLevel makes a disagreement a notice where it may be our misreading of Markdown.
func mismatchLevel(revision *Revision) Level {
	if revision.Form != comments.FormBlock {
		return LevelNotice
	}
	return ""
}

// judgeChangedFiles accepts a list of the whole pull request's files, or of the sender's own turn.
func judgeChangedFiles(d *decision, current *Revision) {
	claimed := current.Handoff.ChangedFiles
	if len(claimed) == 0 {
		return
	}
	patch := d.history.writtenAt(current).Patch
	unlisted := patch
	everChanged := patch
	for _, revision := range d.history.validRevisions() {
		unlisted = filter(unlisted, func(c Change) bool { return !listsChange(revision.Handoff.ChangedFiles, c) })
		if then := d.history.writtenAt(revision).Patch; patchDigest(then) != patchDigest(patch) {
			unlisted = changedSince(then, unlisted)
			everChanged = slices.Concat(everChanged, then)
		}
	}
	var untouched []string
	for _, file := range claimed {
		if !slices.ContainsFunc(everChanged, func(c Change) bool { return namesChange(file.Path, c) }) {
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
		d.add(finding{
			code: fileMismatch, level: mismatchLevel(current), subject: digest.Of(paths(unlisted), untouched),
			title: "The handoff's list of changed files is wrong about " +
				firstOf(append(paths(unlisted), untouched...)),
			message: "The handoff's `changed_files` " + strings.Join(parts, "; and ") + ".",
			fix:     "List what `git diff --name-only BASE...HEAD` prints, or revert the changes that were not meant.",
		})
	}
}

var renameArrow = regexp.MustCompile(` (->|=>|→) `)

// namesChange reports whether an entry is the path, a folder or glob that covers it, or a rename such as "a -> b".
func namesChange(entry string, change Change) bool {
	for _, name := range renameArrow.Split(entry, -1) {
		glob := strings.TrimPrefix(path.Clean(strings.ReplaceAll(name, `\`, "/")), "/")
		if name == change.Path || covers(action.Action{Kind: action.Edit, Arg: glob}, change) {
			return true
		}
	}
	return false
}

// listsChange also lets a renamed file's new name stand for its old one, as `git diff --name-only` does.
func listsChange(files []comments.ChangedFile, change Change) bool {
	return slices.ContainsFunc(files, func(file comments.ChangedFile) bool {
		namesNewPath := change.RenamedTo != "" && namesChange(file.Path, Change{Path: change.RenamedTo})
		return namesNewPath || namesChange(file.Path, change)
	})
}

func judgeArtifacts(d *decision, current *Revision) {
	for _, artifact := range current.Handoff.Artifacts {
		found, looked := d.facts.Artifacts[artifact]
		name := cmp.Or(artifact.Path, artifact.Commit)
		var problem string
		switch {
		case !looked:
			continue
		case !found.Exists && artifact.Path == "":
			problem = "is not a commit of this pull request or its base"
		case !found.Exists:
			problem = "is not in git at " + code(words.Short(found.Commit))
		case artifact.SHA256 != "" && !strings.EqualFold(artifact.SHA256, found.SHA256):
			problem = "has another sha256: " + code(cmp.Or(found.SHA256, "none, because it is a folder"))
		default:
			continue
		}
		d.add(finding{
			code: artifactMissing, level: mismatchLevel(current), subject: digest.Of(artifact),
			title:   "The artifact " + brief(name) + " is not as the handoff says",
			message: fmt.Sprintf("The artifact %s %s.", code(name), problem),
			fix:     "Commit and push it, correct the entry, or give a `url` for something that lives outside git.",
		})
	}
}
