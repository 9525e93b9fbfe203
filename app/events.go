package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
)

// watchAfterMerge is how long deployments and releases still wake a merged pull request.
const watchAfterMerge = 7 * 24 * time.Hour

// ciPatience is how long the gate waits for CI. It is the longest that GitHub Actions lets a job run.
const ciPatience = 6 * time.Hour

// readEvents gathers the actions that a diff does not show. It asks GitHub only about those that a rule names.
func (r *reconciliation) readEvents(ctx context.Context, repo *git.Repo) error {
	watches := func(action string) bool { return checks.Watches(r.policy, r.facts, action) }
	r.record.WatchUntil = 0
	if watches("deploy") || watches("release") || len(r.policy.CI) > 0 {
		r.record.WatchUntil = r.live.MergedAt.Add(watchAfterMerge).Unix()
		if !r.live.Merged {
			r.record.WatchUntil = 1<<63 - 1
		}
	}
	for _, source := range []struct {
		wanted bool
		read   func(context.Context, *git.Repo) error
	}{
		{watches("force_push"), r.readRewrites},
		{watches("force_push") || watches("retarget"), r.readTimeline},
		{len(r.policy.CI) > 0, r.readCI},
		{watches("deploy"), r.readDeployments},
		{watches("release"), r.readReleases},
	} {
		if !source.wanted {
			continue
		}
		if err := source.read(ctx, repo); github.Status(err) == http.StatusForbidden {
			r.facts.Unreadable = "the App may lack a permission to " + err.Error()
		} else if err != nil {
			return err
		}
	}
	r.facts.Events = append(slices.Clone(r.record.Events), r.mergeEvents()...)
	return nil
}

func (r *reconciliation) readCI(ctx context.Context, _ *git.Repo) error {
	runs, err := r.client.ForeignRuns(ctx, r.live.Head)
	r.facts.CIOverdue = time.Since(time.Unix(r.record.HeadSeenAt, 0)) > ciPatience
	r.facts.CI = make([]checks.CIRun, len(runs))
	for i, run := range runs {
		r.facts.CI[i] = checks.CIRun(run)
	}
	return err
}

// note keeps an event for good: a deployment or release can be deleted.
func (r *reconciliation) note(event checks.Event) {
	const mostOfAKind = 100
	same := 0
	for _, kept := range r.record.Events {
		if kept == event {
			return
		} else if kept.Action == event.Action {
			same++
		}
	}
	if same < mostOfAKind {
		r.record.Events = append(r.record.Events, event)
	}
}

const (
	forcePushed = "The branch was force-pushed"
	retargeted  = "The base branch was changed"
)

// readRewrites finds the heads that the next one does not descend from.
func (r *reconciliation) readRewrites(ctx context.Context, repo *git.Repo) error {
	heads := r.record.Heads
	for i := 1; i < len(heads); i++ {
		switch kept, err := repo.IsAncestor(ctx, heads[i-1], heads[i]); {
		case errors.Is(err, git.ErrNotFound): // it was never fetched; the timeline still tells
		case err != nil:
			return err
		case !kept:
			r.note(checks.Event{Action: "force_push", What: forcePushed, Head: heads[i-1]})
		}
	}
	return nil
}

// readTimeline finds what happened between two of our looks.
func (r *reconciliation) readTimeline(ctx context.Context, _ *git.Repo) error {
	entries, err := r.client.Timeline(ctx, r.live.Number)
	byHand, automatic := false, false
	for _, entry := range entries {
		switch entry.Event {
		case "head_ref_force_pushed":
			r.note(checks.Event{Action: "force_push", What: forcePushed, At: entry.At.Unix()})
		case "base_ref_changed":
			byHand = true
			r.note(checks.Event{Action: "retarget", What: retargeted, At: entry.At.Unix()})
		case "automatic_base_change_succeeded":
			automatic = true
		}
	}
	// GitHub itself moves a stacked pull request when the one below it merges.
	if at := r.record.Retargeted; at != 0 && !byHand && !automatic && err == nil {
		r.note(checks.Event{Action: "retarget", What: retargeted, At: at})
	}
	return err
}

func (r *reconciliation) readDeployments(ctx context.Context, _ *git.Repo) error {
	deployments, err := r.client.Deployments(ctx, r.live.CreatedAt)
	for _, d := range deployments {
		// A hosting service previews every push without anyone asking.
		preview := d.By.IsBot() && !r.actsAsAgent(d.By) && strings.Contains(strings.ToLower(d.Name), "preview")
		if r.ships(d.Target, d.By) && !preview {
			r.note(checks.Event{Action: "deploy", What: fmt.Sprintf("%s deployed it to %s", span(d.By.Login), span(d.Name)), At: d.At.Unix()})
		}
	}
	return err
}

func (r *reconciliation) readReleases(ctx context.Context, repo *git.Repo) error {
	releases, err := r.client.Releases(ctx, r.live.CreatedAt)
	if err != nil {
		return err
	}
	for _, release := range releases {
		commit, tag := release.Target, "refs/tags/"+release.Name
		if _, err := repo.Resolve(ctx, tag); err != nil {
			if _, err := r.mirror(ctx, r.record, tag); err != nil && !errors.Is(err, git.ErrNotFound) {
				return err
			}
		}
		if tagged, err := repo.Resolve(ctx, tag); err == nil {
			commit = tagged
		} else if commit == r.live.Branch {
			commit = r.live.Head
		}
		if r.ships(commit, release.By) {
			r.note(checks.Event{Action: "release", What: fmt.Sprintf("%s released it as %s", span(release.By.Login), span(release.Name)), At: release.At.Unix()})
		}
	}
	return nil
}

// ships reports whether the commit is the pull request's. Once merged, shipping it is anyone's right but the agent's.
func (r *reconciliation) ships(commit string, by github.Account) bool {
	if r.live.Merged && !r.actsAsAgent(by) {
		return false
	}
	return slices.Contains(r.record.Heads, commit) || r.live.Merged && commit == r.live.MergeCommit ||
		slices.ContainsFunc(r.facts.Commits, func(c checks.Commit) bool { return c.SHA == commit })
}

// mergeEvents are not kept, so that turning auto-merge off again mends it.
func (r *reconciliation) mergeEvents() []checks.Event {
	switch by := r.live.MergedBy; {
	case !r.actsAsAgent(by):
		return nil
	case r.live.Merged:
		return []checks.Event{{Action: "merge", What: span(by.Login) + " merged it", At: r.live.MergedAt.Unix()}}
	default:
		return []checks.Event{{Action: "merge", What: span(by.Login) + " turned on auto-merge", At: time.Now().Unix()}}
	}
}

// actsAsAgent reports whether an agent may be behind the account: a known one, the author, or a handoff's sender.
func (r *reconciliation) actsAsAgent(account github.Account) bool {
	return account.ID != 0 && (account.ID == r.live.Description.Author.ID || checks.IsAgentAccount(r.policy, accountOf(account)) ||
		slices.ContainsFunc(r.facts.Thread, func(revision checks.Revision) bool { return revision.Sender.ID == account.ID }))
}

func accountOf(a github.Account) checks.Account { return checks.Account{ID: a.ID, Login: a.Login} }

// span sets a name between backticks, as findings do.
func span(name string) string { return "`" + strings.ReplaceAll(name, "`", "'") + "`" }
