package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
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

// judgeAfter judges once git has been read, or has failed too often.
func (r *reconciliation) judgeAfter(ctx context.Context, gitErr error) error {
	switch {
	case gitErr == nil:
		r.record.GitFailures = 0
	case ctx.Err() != nil || r.paused():
		return gitErr
	case r.record.GitFailures+1 < fetchTries:
		r.record.GitFailures++
		return r.holdAfter(ctx, errors.Join(gitErr, r.store.Save(ctx, r.record)))
	default:
		// Say so, rather than stay in progress for ever; returning the error keeps us trying.
		r.facts.Unreadable, r.facts.Outage = gitErr.Error(), true
	}
	return errors.Join(gitErr, r.judge(ctx))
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

// prepare takes down a pass that may no longer be true, and drops the results that may not be reused.
func (r *reconciliation) prepare(ctx context.Context) error {
	record := r.record
	inputs := digest(r.live.Head, r.live.BaseBranch, r.policy, r.facts.BrokenPolicy, r.facts.Pull.Untrusted, r.threadDigest(), r.facts.Edits)
	recheck := r.recheck()
	if record.Gate == nil || inputs != record.Inputs && r.mayShowPass(ctx) {
		if err := r.hold(ctx); err != nil {
			return err
		}
	}
	var err error
	latest := digest(record.Head, r.threadDigest())
	switch {
	case recheck != 0:
		record.RecheckWake = recheck
		err = r.startOver(ctx)
	case latest != record.Latest:
		err = r.store.KeepOnlyPasses(ctx, record.Key, r.runner.Toolchains())
	}
	if err != nil {
		return err
	}
	record.Inputs, record.Latest = inputs, latest
	return r.store.Save(ctx, record)
}

// startOver serves a recheck, which reuses nothing.
func (r *reconciliation) startOver(ctx context.Context) error {
	// First, since hold saves the record, in which the recheck counts as served.
	if err := r.store.ForgetRuns(ctx, r.record.Key); err != nil {
		return err
	}
	r.record.Rechecked, r.record.HeadSeenAt = r.record.Head, time.Now().Unix()
	return r.hold(ctx)
}

// recheck returns the newest request to run everything again that has not been served, or 0.
func (r *reconciliation) recheck() (wake int64) {
	for _, note := range r.notes {
		if note.Recheck == r.record.Head && note.Wake > r.record.RecheckWake {
			wake = note.Wake
		}
	}
	return wake
}

// holdAfter keeps an old pass from standing while we cannot read what a webhook told us has changed.
func (r *reconciliation) holdAfter(ctx context.Context, cause error) error {
	if r.record.Head != "" && ctx.Err() == nil && !r.paused() && (r.record.Gate == nil || len(r.notes) > 0 && r.mayShowPass(ctx)) {
		if err := r.hold(ctx); err != nil {
			r.log.Warn("gate not put on hold", "error", err)
		}
	}
	return cause
}

// paused reports whether a rate limit keeps us from GitHub. That is no fault of the pull request, and says nothing about it.
func (r *reconciliation) paused() bool {
	return time.Now().Before(r.github.PausedUntil(r.record.Installation))
}

func (r *reconciliation) decide(ctx context.Context) (_ checks.Verdict, err error) {
	r.applyRequests()
	r.facts.Results, err = r.store.Results(ctx, r.record, r.record.Head, r.runner.Toolchains())
	return checks.Decide(r.policy, r.facts), err
}

func (r *reconciliation) judge(ctx context.Context) error {
	verdict, err := r.decide(ctx)
	if err != nil {
		return err
	}
	// Commands speak of findings, so they are settled between two decisions.
	changed, err := r.settleRequests(ctx, verdict)
	if changed && err == nil {
		verdict, err = r.decide(ctx)
	}
	if err != nil {
		return err
	}
	if err := r.store.WantRuns(ctx, r.record.Key, r.record.Head, r.wantedRuns(verdict)); err != nil {
		return err
	}
	if verdict.Outcome != checks.Running {
		if current, err := r.stillCurrent(ctx, verdict); err != nil || !current {
			return cmp.Or(err, r.store.Wake(ctx, r.record.Key))
		}
	}
	return r.publish(ctx, verdict)
}

// stillCurrent reads the head again before a new conclusion, so that an old result never overwrites a newer one.
func (r *reconciliation) stillCurrent(ctx context.Context, verdict checks.Verdict) (bool, error) {
	if gate := r.record.Gate; r.record.Group != nil || gate != nil && gate.Conclusion != "" && r.record.Attested == digest(r.receiptOf(verdict)) {
		return true, nil
	}
	now, err := r.client.Pull(ctx, r.record.Number)
	if err != nil {
		return false, err
	}
	outdated, err := r.store.Outdated(ctx, r.record)
	return now.Head == r.live.Head && now.BaseBranch == r.live.BaseBranch && !outdated, err
}

// digest hashes plain data, whose JSON is unambiguous and cannot fail.
func digest(parts ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(parts)
	return hex.EncodeToString(hash.Sum(nil))
}
