package brief

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/gather"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
)

// drift lists where the handoff, the pull request and the checkout in dir disagree.
func (s *state) drift(ctx context.Context, dir string) section {
	p := s.pull
	t := target{
		owner: "the pull request's", tip: "head", branch: p.Branch, commit: p.Head,
		notCloned:  fmt.Sprintf("Clone %s, then run `gh pr checkout %d` in it.", plain(p.CloneURL), p.Number),
		notFetched: fmt.Sprintf("Fetch `refs/pull/%d/head`.", p.Number),
		otherRepository: func(checkout *git.Repo, status git.Status) string {
			return s.otherRepository(p.Remotes(ctx, checkout), status.Head)
		},
	}
	lines := slices.Concat(s.handoffDrift(), s.senderDrift("the pull request"), t.compare(ctx, dir))
	return section{"Drift", "None: this checkout is clean and at the pull request's head.", lines}
}

// savedDrift lists where a saved handoff and the checkout in dir disagree.
func (s *state) savedDrift(ctx context.Context, dir string) section {
	h := s.said
	t := target{
		owner: "the handoff's", tip: "commit", branch: h.Branch, commit: h.Commit,
		notCloned:  "Run this again in one, to compare the handoff with it.",
		notFetched: "Fetch it, or ask the sender to push it.",
		otherRepository: func(checkout *git.Repo, _ git.Status) string {
			remotes := gather.RepositoryNames(checkout.RemoteURLs(ctx))
			isNamed := func(remote string) bool { return namesRepository(h.Repository, remote) }
			if h.Repository == "" || len(remotes) == 0 || slices.ContainsFunc(remotes, isNamed) {
				return ""
			}
			return fmt.Sprintf("This checkout is of another repository, %s, not %s.", data(remotes[0]), data(h.Repository))
		},
	}
	ifNone := "None: this checkout is clean and at the handoff's commit."
	if h.Commit == "" {
		ifNone = "This checkout is clean. The handoff names no commit to compare it with."
	}
	return section{"Drift", ifNone, append(s.senderDrift("this checkout"), t.compare(ctx, dir)...)}
}

func (s *state) handoffDrift() (lines []string) {
	h := s.said
	p := s.pull
	if h.Commit != "" && !strings.HasPrefix(p.Head, strings.ToLower(h.Commit)) {
		lines = append(lines, fmt.Sprintf("The handoff describes the commit %s, but the pull request's head is %s.",
			short(h.Commit), short(p.Head)))
	}
	if h.Branch != "" && h.Branch != p.Branch {
		lines = append(lines, fmt.Sprintf("The handoff names the branch %s, but the pull request's is %s.",
			data(h.Branch), data(p.Branch)))
	}
	if h.Repository != "" && !s.isOwn(h.Repository) {
		lines = append(lines, fmt.Sprintf("The handoff names the repository %s.", data(h.Repository)))
	}
	return lines
}

// senderDrift lists what the sender did not commit, and so may be missing from a place.
func (s *state) senderDrift(place string) []string {
	return []string{
		after("The sender had uncommitted changes, which "+place+" may lack: ", list(s.said.Worktree.Dirty)),
		after("The sender had untracked files, which "+place+" may lack: ", list(s.said.Worktree.Untracked)),
	}
}

// isOwn reports whether a name or address is that of the pull request's repository or its fork.
func (s *state) isOwn(name string) bool {
	return slices.ContainsFunc([]*github.Repo{&s.pull.Repo, s.pull.Fork}, func(repo *github.Repo) bool {
		return repo != nil && namesRepository(name, repo.String())
	})
}

// namesRepository reports whether a text is the address, the full name or the last name of owner/name.
func namesRepository(text, fullName string) bool {
	text = strings.ToLower(strings.TrimSuffix(strings.TrimRight(text, "/"), ".git"))
	fullName = strings.ToLower(fullName)
	return text == path.Base(fullName) || strings.HasSuffix("/"+strings.ReplaceAll(text, ":", "/"), "/"+fullName)
}

func (s *state) otherRepository(remotes []github.Repo, here string) string {
	isOwn := func(r github.Repo) bool { return s.isOwn(r.String()) }
	if len(remotes) > 0 && !slices.ContainsFunc(remotes, isOwn) {
		return fmt.Sprintf("This checkout is of another repository, %s.", data(remotes[0].String()))
	}
	if len(remotes) == 0 && here != s.pull.Head {
		return fmt.Sprintf("This checkout may be of another repository: none of its remotes is %s.", plain(s.pull.CloneURL))
	}
	return ""
}
