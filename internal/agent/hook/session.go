package hook

import (
	"context"
	"path/filepath"

	"github.com/handoff-gate/handoff/internal/git"
)

// A session is what the hooks remember of one conversation. The zero session is one whose start was not seen.
type session struct {
	// Head and Fingerprint describe the checkout at the start.
	Head        string `json:"head"`
	Fingerprint string `json:"fingerprint"`
	// HasEarlierWork is set if the checkout differed from the base before this turn.
	HasEarlierWork bool `json:"has_earlier_work"`
	// Rounds counts how often the agent was sent back in this turn.
	Rounds int `json:"rounds"`
	// Message is the agent's last, for those whose transcripts cannot be read afterwards.
	Message string `json:"message"`
}

// sessionFile has the agent in its name, since Cursor and Copilot may run Claude Code's hooks beside their own.
func (c call) sessionFile() string {
	return filepath.Join(sessionsFolder, shortDigest(c.agent, c.session)+".json")
}

func (c call) loadSession() session { return load[session](c.store, c.sessionFile()) }

func (c call) saveSession(s session) error { return c.store.save(c.sessionFile(), s) }

// work is what the checkout holds beyond its base.
type work struct {
	git.Status
	// base is a branch or a commit, and forkPoint the last commit that Head shares with it.
	base, forkPoint string
}

func (w work) isEmpty() bool { return w.Head == w.forkPoint && len(w.Uncommitted()) == 0 }

// readWork gives no base if the work began in a repository without commits.
func (c call) readWork(ctx context.Context, s session) (w work, err error) {
	if w.Status, err = c.repo.Status(ctx); err != nil || w.Head == "" {
		return w, err
	}
	w.base = w.Head
	w.forkPoint = w.Head
	branches, err := c.repo.DefaultBranches(ctx)
	if err != nil {
		return w, err
	}
	if len(branches) > 0 {
		// A shallow clone may not show where the two part.
		if forkPoint, err := c.repo.MergeBase(ctx, branches[0].Commit, w.Head); err == nil {
			w.base = branches[0].Name
			w.forkPoint = forkPoint
		}
	}
	// Work on the default branch itself began where the session did.
	if beganEmpty := s.Fingerprint != "" && s.Head == ""; beganEmpty && w.forkPoint == w.Head {
		return work{Status: w.Status}, nil
	}
	if w.forkPoint == w.Head && s.Head != "" && s.Head != w.Head {
		if isEarlier, _ := c.repo.IsAncestor(ctx, s.Head, w.Head); isEarlier { // a commit that is gone is not
			w.base = s.Head
			w.forkPoint = s.Head
		}
	}
	return w, nil
}
