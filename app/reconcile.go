package app

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/config"
	"github.com/handoff-gate/handoff/internal/github"
)

// refusalsToGiveUp is how often GitHub must say that a pull request is gone before we believe it.
const refusalsToGiveUp = 8

// A reconciliation is one look at one pull request. It is the only writer to GitHub.
type reconciliation struct {
	*Server
	client *github.Client
	log    *slog.Logger
	// record is what we remember, live what GitHub says now, and notes what webhooks said since the last look.
	record *store.Pull
	live   github.Pull
	notes  []store.Note

	policy   config.Policy
	facts    checks.Facts
	roles    map[string]github.Role
	requests []request
	// report is our report, if there is one, and own our other comments.
	report *github.Comment
	own    []github.Comment
}

func (s *Server) reconcile(ctx context.Context, record *store.Pull, notes []store.Note) error {
	if !s.settings.Serves(record.Repo.Owner) {
		return nil
	}
	r := &reconciliation{
		Server: s, client: s.github.Repository(record.Installation, record.Repo),
		log: record.Log(s.log), record: record, notes: notes, roles: map[string]github.Role{},
	}
	err := r.look(ctx)
	switch status := github.Status(err); {
	case status == http.StatusUnauthorized:
		r.client.ForgetTokens()
	case (status == http.StatusNotFound || status == http.StatusGone) && record.Failures >= refusalsToGiveUp:
		r.log.Warn("giving up on a pull request that GitHub no longer shows", "error", err)
		record.Head = ""
		return errors.Join(s.store.WantRuns(ctx, record.Key, "", nil), s.store.Save(ctx, record))
	}
	return err
}

func (r *reconciliation) look(ctx context.Context) (err error) {
	if r.record.Number < 0 {
		return r.lookAtGroup(ctx)
	}
	if r.live, err = r.client.Pull(ctx, r.record.Number); err != nil {
		return r.holdAfter(ctx, err)
	}
	switch err := r.follow(ctx); {
	case err == nil && r.live.Merged && r.record.Agent:
		return r.lookAfterMerge(ctx)
	case err != nil || !r.live.Open:
		return err
	}
	if err := r.readGitHub(ctx); err != nil {
		return r.holdAfter(ctx, err)
	}
	applies := checks.Applies(r.policy, r.facts)
	if applies || r.recheck() != 0 {
		if err := r.prepare(ctx); err != nil {
			return err
		}
	}
	if !applies {
		return r.judge(ctx)
	}
	return r.judgeAfter(ctx, r.readGit(ctx))
}

// follow moves our record to the pull request's present head, and ends the work on the one it left.
func (r *reconciliation) follow(ctx context.Context) error {
	record, head := r.record, r.live.Head
	if !r.live.Open {
		head = ""
	}
	if left := record.Head; left != head && left != "" {
		if err := r.store.WantRuns(ctx, record.Key, head, nil); err != nil {
			return err
		}
		if err := r.leave(ctx, left); err != nil {
			return err
		}
	}
	if n := len(record.Heads); r.live.Head != "" && (n == 0 || record.Heads[n-1] != r.live.Head) {
		record.Heads, record.HeadSeenAt = append(record.Heads, r.live.Head), time.Now().Unix()
	}
	if record.BaseBranch != "" && record.BaseBranch != r.live.BaseBranch {
		record.Retargeted = r.live.Description.UpdatedAt.Unix()
	}
	for _, note := range r.notes {
		record.Retargeted = max(record.Retargeted, note.Retargeted)
	}
	if !r.live.Open && !r.live.Merged {
		record.WatchUntil = 0
	}
	record.Head, record.BaseBranch, record.CloneURL, record.Merged = head, r.live.BaseBranch, r.live.CloneURL, r.live.Merged
	return r.store.Save(ctx, record)
}

// paused reports whether a rate limit keeps us from GitHub. That is no fault of the pull request, and says nothing about it.
func (r *reconciliation) paused() bool {
	return time.Now().Before(r.github.PausedUntil(r.record.Installation))
}
