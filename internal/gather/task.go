package gather

import (
	"net/url"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/regexp"
	"github.com/handoff-gate/handoff/internal/secret"
)

// These bound what one reply can make git look up.
const (
	maxTaskCommits = 5
	maxTaskPaths   = 200
	maxTaskHeads   = 20
)

var (
	taskLink = regexp.MustCompile(`\[View task[^\]\n]*\]\(https://`)
	// A file is cited with a link, or in the form that Codex turns into one. A path may hold a pair of brackets.
	fileLink     = regexp.MustCompile(`/blob/([0-9a-f]{7,64})/((?:[^\s#?()]|\([^\s()]*\))+)`)
	fileCitation = regexp.MustCompile(`【F:([^†】\n]+)`)
	webAddress   = regexp.MustCompile(`https?://\S+`)
	// madeCommit is "Committed the fix as `1a2b3c4`" or "Commit: 1a2b3c4", but not "Reviewed commit 1a2b3c4".
	madeCommit = regexp.MustCompile(`(?im)(?:\bcommitted\b|\b(?:new|created)(?: a)? commit\b|^\W*commit\b)` +
		`.*?\b([0-9a-f]{7,64})\b`)
)

func isCodex(account github.Account) bool {
	return account.IsBot() && strings.Contains(strings.ToLower(account.Login), "codex")
}

// readTask returns what a reply of Codex's shows of its work, or nil if the text is not such a reply.
func readTask(text string) *checks.Task {
	if !taskLink.MatchString(text) {
		return nil
	}
	text = secret.Redact(text)
	task := &checks.Task{}
	for _, m := range madeCommit.FindAllStringSubmatch(webAddress.ReplaceAllString(text, ""), maxTaskCommits) {
		task.Commits = append(task.Commits, strings.ToLower(m[1]))
	}
	for _, m := range fileLink.FindAllStringSubmatch(text, maxTaskPaths) {
		if path, err := url.PathUnescape(m[2]); err == nil {
			task.Linked = m[1]
			task.Paths = append(task.Paths, path)
		}
	}
	for _, m := range fileCitation.FindAllStringSubmatch(text, maxTaskPaths) {
		task.Paths = append(task.Paths, m[1])
	}
	slices.Sort(task.Paths)
	task.Paths = slices.Compact(task.Paths)
	return task
}

// isTaskHandoff reports whether a reply makes a person's pull request an agent's once its work is pushed.
func isTaskHandoff(revision checks.Revision) bool {
	return revision.Task != nil && revision.Form != comments.FormReport
}

// taskCommits lists the commits that show whether a reply's work has been pushed, and when.
func taskCommits(revision checks.Revision, heads []string) []string {
	if revision.Task == nil {
		return nil
	}
	later := heads[slices.Index(heads, revision.Head)+1:]
	return slices.Concat(revision.Task.Commits, []string{revision.Task.Linked}, later[:min(len(later), maxTaskHeads)])
}
