package hook

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/comments"
	"github.com/handoff-gate/handoff/internal/agent/draft"
	"github.com/handoff-gate/handoff/internal/agent/transcript"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/secret"
)

// maxQuoteBytes is how much of the task and of the last message a draft keeps.
const maxQuoteBytes = 2000

// saveDraft keeps a handoff for the branch. It runs no check, since an agent gives its last hook only seconds.
func (c call) saveDraft(ctx context.Context) error {
	s := c.loadSession()
	w, err := c.readWork(ctx, s)
	if err != nil || w.Head == "" {
		return err
	}
	// A session that only looked must not replace the draft of the one that did the work.
	if c.repo.Fingerprint(w.Status) == s.Fingerprint && c.store.has(draftFile(w.Branch)) && !w.isEmpty() {
		return nil
	}
	base := cmp.Or(w.base, w.Head) // a repository's first work has no earlier commit
	options := draft.Options{Dir: c.repo.Root(), Base: base, From: c.agent, Brief: shortened(s.Message)}
	// Only Claude Code's and Codex's can be read, and a session with no request has none.
	t, err := transcript.Read(ctx, c.transcript)
	if err == nil {
		options.Transcript = c.transcript
		options.From = t.Agent
		options.Objective = shortened(t.Task)
		options.Brief = shortened(t.LastMessage)
	}
	if w.isEmpty() && (err != nil || t.State == transcript.Finished) {
		return c.store.remove(draftFile(w.Branch))
	}
	h, err := draft.Make(ctx, options)
	if err != nil {
		return err
	}
	h.Status = comments.StatusInProgress // nobody has said that it is done
	return c.store.write(draftFile(w.Branch), []byte(h.Block()))
}

// shortened removes secrets before it cuts, since half of one would not be recognised.
func shortened(text string) string {
	if text = strings.TrimSpace(secret.Conceal(text)); len(text) > maxQuoteBytes {
		return strings.ToValidUTF8(text[:maxQuoteBytes], "") + "…"
	}
	return text
}

// A Draft is the handoff that a hook last saved for a branch.
type Draft struct {
	Path, Text string
	Saved      time.Time
}

// SavedDraft returns the draft for the branch that is checked out in dir. It is zero if there is none to read.
func SavedDraft(ctx context.Context, dir string) Draft {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return Draft{}
	}
	path := storeOf(repo).path(draftFile(repo.Branch(ctx)))
	info, statErr := os.Stat(path)
	text, readErr := os.ReadFile(path)
	if statErr != nil || readErr != nil {
		return Draft{}
	}
	return Draft{Path: path, Text: string(text), Saved: info.ModTime()}
}
