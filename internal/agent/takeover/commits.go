package takeover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/git"
)

const (
	shownCommits  = 50
	latestCommits = 5 // shown when there is no other branch to compare with
)

// printCommits prints the work that is already committed. Without it, a clean tree looks like no work at all.
func printCommits(ctx context.Context, p *pager, repo *git.Repo, status git.Status) {
	branch := repo.BaseBranch(ctx, "")
	base, commits := commitsAhead(ctx, repo, branch, status)
	switch {
	case len(commits) > 0:
		p.quote(fmt.Sprintf("\nCommits that %s does not have (%d, newest first):", oneLine(base), len(commits)),
			subjects(commits))
	case base != "" && status.Branch != branch:
		p.printf("\nThis branch has no commits that %s does not have.", oneLine(base))
	default:
		latest, err := repo.FirstParents(ctx, status.Head, latestCommits)
		if err != nil {
			p.quote("\nThe commits could not be listed:", err.Error())
			return
		}
		p.quote("\nThe latest commits (newest first):", subjects(latest))
	}
}

// commitsAhead compares the head with the nearest copy of the default branch, since any of them may be out of date.
// base is empty if there is none. The commits come newest first.
func commitsAhead(
	ctx context.Context, repo *git.Repo, branch string, status git.Status,
) (base string, commits []git.Commit) {
	for _, name := range []string{branch, "origin/" + branch, "upstream/" + branch} {
		if branch == "" || name == status.Branch {
			continue
		}
		ahead, err := repo.Commits(ctx, name, status.Head)
		if err == nil && (base == "" || len(ahead) < len(commits)) {
			base = name
			commits = ahead
		}
	}
	slices.Reverse(commits)
	return base, commits
}

func subjects(commits []git.Commit) string {
	var lines []string
	for _, commit := range commits[:min(len(commits), shownCommits)] {
		subject, _, _ := strings.Cut(commit.Message, "\n")
		lines = append(lines, fmt.Sprintf("%.7s %s", commit.SHA, excerpt(subject, shortText)))
	}
	if len(commits) > shownCommits {
		lines = append(lines, "…")
	}
	return strings.Join(lines, "\n")
}
