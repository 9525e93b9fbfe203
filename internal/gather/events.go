package gather

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/checks"
	"github.com/handoff-gate/handoff/internal/git"
	"github.com/handoff-gate/handoff/internal/github"
	"github.com/handoff-gate/handoff/internal/words"
)

const (
	// maxEventsOfAKind bounds what is remembered.
	maxEventsOfAKind = 100

	forcePushEvent = "head_ref_force_pushed"

	forcePushed = "The branch was force-pushed"
	retargeted  = "The base branch was changed"
)

// WatchesEvents reports whether a deployment or a release can change the verdict.
func (e *Evidence) WatchesEvents() bool {
	return e.watches("deploy") || e.watches("release")
}

func (e *Evidence) watches(action string) bool { return checks.Watches(e.Policy, e.Facts, action) }

// An eventReader gathers the actions that a diff does not show. It asks GitHub only about those that a rule names.
type eventReader struct {
	*Pull
	evidence *Evidence
	repo     *git.Repo
}

func (r eventReader) read(ctx context.Context) error {
	e := r.evidence
	sources := []struct {
		wanted bool
		name   string
		read   func(context.Context) error
	}{
		{e.watches("force_push"), "the earlier heads", r.readRewrites},
		{e.watches("force_push") || e.watches("retarget"), "the pull request's timeline", r.readTimeline},
		{e.watches("deploy"), "the deployments", r.readDeployments},
		{e.watches("release"), "the releases", r.readReleases},
	}
	for _, source := range sources {
		if !source.wanted {
			continue
		}
		if err := e.gapIfRefused(source.name, source.read(ctx)); err != nil {
			return err
		}
	}
	e.Facts.Events = slices.Concat(r.Memory.Events, r.mergeEvents())
	return nil
}

// gapIfRefused turns GitHub's refusal to show something into a gap. It returns any other error.
func (e *Evidence) gapIfRefused(what string, err error) error {
	if github.Status(err) != http.StatusForbidden {
		return err
	}
	e.Facts.Gaps = append(e.Facts.Gaps, checks.Gap{
		Task:  "read " + what,
		Cause: err.Error(),
		Fix:   cmp.Or(e.RefusalFix, "The App may lack a permission. `handoff doctor` lists those that it needs."),
	})
	return nil
}

// remember keeps an event for good, since a deployment or a release can be deleted.
func (m *EventMemory) remember(event checks.Event) {
	sameKind := 0
	for _, kept := range m.Events {
		if kept.Action == event.Action {
			sameKind++
		}
	}
	if sameKind < maxEventsOfAKind && !slices.Contains(m.Events, event) {
		m.Events = append(m.Events, event)
	}
}

func (m *EventMemory) forget(event checks.Event) {
	m.Events = slices.DeleteFunc(m.Events, func(kept checks.Event) bool { return kept == event })
}

// readRewrites finds the heads that the next head does not descend from.
func (r eventReader) readRewrites(ctx context.Context) error {
	heads := r.Memory.Heads
	for i := 1; i < len(heads); i++ {
		kept, err := r.repo.IsAncestor(ctx, heads[i-1], heads[i])
		switch {
		case errors.Is(err, git.ErrNotFound): // it was never fetched, but the timeline shows the push
		case err != nil:
			return err
		case !kept:
			r.Memory.remember(checks.Event{Action: "force_push", What: forcePushed, Head: heads[i-1]})
		}
	}
	return nil
}

// readTimeline finds what happened between two gatherings.
func (r eventReader) readTimeline(ctx context.Context) error {
	entries, err := r.Client.Timeline(ctx, r.Live.Number)
	if err != nil {
		return err
	}
	listsRetarget := false
	for _, entry := range entries {
		switch entry.Event {
		case forcePushEvent:
			r.Memory.remember(checks.Event{Action: "force_push", What: forcePushed, At: entry.At.Unix()})
		case "base_ref_changed":
			listsRetarget = true
			r.Memory.remember(checks.Event{Action: "retarget", What: retargeted, At: entry.At.Unix()})
		case "automatic_base_change_succeeded":
			// GitHub itself moves a stacked pull request when the one below it is merged.
			listsRetarget = true
		}
	}
	if r.Memory.Retargeted != 0 && !listsRetarget {
		r.Memory.remember(checks.Event{Action: "retarget", What: retargeted, At: r.Memory.Retargeted})
	}
	return nil
}

func (r eventReader) readReleases(ctx context.Context) error {
	releases, err := r.Client.Releases(ctx, r.Live.CreatedAt)
	if err != nil {
		return err
	}
	for _, release := range releases {
		tag := "refs/tags/" + release.Name
		if _, err := r.repo.Resolve(ctx, tag); err != nil {
			if _, err := r.Fetch(ctx, tag); err != nil && !errors.Is(err, git.ErrNotFound) {
				return err
			}
		}
		commit := release.Target
		if tagged, err := r.repo.Resolve(ctx, tag); err == nil {
			commit = tagged
		} else if commit == r.Live.Branch {
			commit = r.Live.Head
		}
		if r.ships(commit, release.By) {
			what := fmt.Sprintf("%s released it as %s", words.Code(release.By.Login), words.Code(release.Name))
			r.Memory.remember(checks.Event{Action: "release", What: what, At: release.At.Unix()})
		}
	}
	return nil
}

// ships reports whether deploying or releasing a commit counts against the pull request.
// After the merge, anyone but the agent may do so.
func (r eventReader) ships(commit string, by github.Account) bool {
	if r.Live.Merged && !r.evidence.ActsAsAgent(by) {
		return false
	}
	isMergeCommit := r.Live.Merged && commit == r.Live.MergeCommit
	isOwnCommit := slices.ContainsFunc(r.evidence.Facts.Commits, func(c checks.Commit) bool { return c.SHA == commit })
	return isMergeCommit || isOwnCommit || slices.Contains(r.Memory.Heads, commit)
}

// mergeEvents are not remembered, so that turning auto-merge off again clears the finding.
func (r eventReader) mergeEvents() []checks.Event {
	by := r.Live.MergedBy
	switch {
	case !r.evidence.ActsAsAgent(by):
		return nil
	case r.Live.Merged:
		return []checks.Event{{Action: "merge", What: words.Code(by.Login) + " merged it", At: r.Live.MergedAt.Unix()}}
	}
	return []checks.Event{{Action: "merge", What: words.Code(by.Login) + " turned on auto-merge", At: time.Now().Unix()}}
}
